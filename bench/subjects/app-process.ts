// The built app on the local host, alone in its process. The benchmark calls the host's methods over IPC.
import { startLocalHost } from '../../src/local/host/host.ts';

const started = performance.now();
const host = await startLocalHost({ root: process.cwd() });
const loadSeconds = (performance.now() - started) / 1000;
// The real host does not keep the app's log in the app's memory.
host.logs.push = () => 0;

const commands = { ...host, loadSeconds: () => loadSeconds };

process.on('message', async ({ id, command, args }) => {
  try {
    process.send({ id, result: await commands[command](...args) });
  } catch (error) {
    process.send({ id, error: String(error) });
  }
});
process.on('disconnect', () => process.exit());
