// Fails any connection that would leave the machine. Child processes load it with --require.
const { Socket } = require('node:net');

const LOOPBACK = /^(localhost|127(\.\d+){3}|::1)$/;
const connect = Reflect.get(Socket.prototype, 'connect');

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = typeof first === 'object' ? first.host : second;
  if (typeof host === 'string' && !LOOPBACK.test(host)) throw new Error(`Tests may not connect to ${host}`);
  return connect.apply(this, args);
};
