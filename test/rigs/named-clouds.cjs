// Sends every HTTPS request to the simulator on SIMULATOR_PORT. The Host header says whom it was meant for.
const https = require('node:https');

const { request } = https;

https.request = (options, ...rest) => {
  const port = process.env.SIMULATOR_PORT;
  if (!port || options.hostname === '127.0.0.1') return request(options, ...rest);
  const headers = { ...options.headers, host: options.hostname };
  return request(
    Object.assign({}, options, { headers, hostname: '127.0.0.1', port, servername: 'localhost' }),
    ...rest,
  );
};

require('node:module').syncBuiltinESMExports();
