// The Node process of the engine rig. It runs the app for the forwarder (HTTP) and for the test (IPC).
import { findFunction, loadApp } from '../../src/local/host/app.ts';
import { answerRoute } from '../../src/local/host/routes.ts';
import { serve } from '../../src/local/host/server.ts';
import { triggersOf } from '../../src/local/host/triggers.ts';
import { jsonOf, messageOf } from '../../src/local/host/worker-api.ts';

// The engine starts after this process, and may call before its client binding has arrived here.
let binding, announceBinding;
const bound = new Promise((resolve) => (announceBinding = resolve));

const app = await loadApp({ root: process.cwd(), log: (log) => process.send({ log }), durableClient: () => binding });

const front = await serve(Number(process.argv[2]), (call) => bound.then(() => answerRoute(app, call)));

const back = await serve(0, async ({ url, body }) => {
  await bound;
  const [, trigger, name] = url.pathname.split('/');
  try {
    const data = body.length > 0 ? { string: body.toString() } : {};
    return { status: 200, body: jsonOf(await findFunction(app, trigger, name).invoke(data)) };
  } catch (error) {
    return { status: 500, body: messageOf(error) };
  }
});

const commands = {
  ...triggersOf(() => app),
  describe: () => ({
    url: front.url,
    workerUrl: back.url,
    functions: Object.fromEntries(app.functions.map(({ name, trigger }) => [name, trigger.type])),
  }),
  bind(json) {
    binding = json;
    announceBinding();
  },
  terminate: () => app.terminate(),
};

process.on('message', async ({ id, command, args }) => {
  try {
    process.send({ id, result: await commands[command](...args) });
  } catch (error) {
    process.send({ id, error: messageOf(error) });
  }
});
