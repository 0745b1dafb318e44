import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

export const RIG = resolve('test/engine');

// Azurite's published development account.
const ACCOUNT = 'devstoreaccount1';
const KEY = 'Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==';

function forkOnLoopback(script, args, options) {
  const preloads = [resolve('test/rigs/loopback-only.cjs'), resolve(RIG, 'exit-with-parent.cjs')];
  return fork(resolve(RIG, script), args, { execArgv: preloads.map((path) => `--require=${path}`), ...options });
}

/** Adds `ended`, which rejects with the end of the child's error output once it has gone, and `kill`. */
function supervise(name, child) {
  let errors = '';
  child.stderr.on('data', (chunk) => (errors = (errors + chunk).slice(-20_000)));
  const ended = once(child, 'close').then(([code, signal]) => {
    throw new Error(`${name} ended (${signal ?? code}). ${errors.replace(/^\s+at .*\n/gm, '')}`);
  });
  const gone = ended.catch(() => undefined);
  return {
    ended,
    async kill() {
      child.kill('SIGKILL');
      await gone;
    },
  };
}

/** In memory, on free ports. `onRequest` hears each line of the access log. */
export async function startAzurite(onRequest) {
  const flags = ['--inMemoryPersistence', '--disableTelemetry', '--skipApiVersionCheck'];
  const services = ['blob', 'queue', 'table'].flatMap((name) => [`--${name}Host=127.0.0.1`, `--${name}Port=0`]);
  const child = forkOnLoopback('node_modules/azurite/dist/src/azurite.js', [...flags, ...services], { silent: true });
  const azurite = supervise('Azurite', child);
  const endpoints = [];
  const listening = new Promise((ready) => {
    createInterface(child.stdout).on('line', (line) => {
      const [, service, url] = /^Azurite (\w+) service is successfully listening at (\S+)/.exec(line) ?? [];
      if (service && endpoints.push(`${service}Endpoint=${url}/${ACCOUNT}`) === 3) ready();
      if (line.includes(`/${ACCOUNT}/`)) onRequest(line);
    });
  });
  await Promise.race([listening, azurite.ended]);
  const connection = `DefaultEndpointsProtocol=http;AccountName=${ACCOUNT};AccountKey=${KEY};${endpoints.join(';')}`;
  return { ...azurite, connection };
}

/** `send` runs one of the commands in `worker.ts`. */
export function startWorker({ root, env, port, onLog }) {
  const stdio = ['ignore', 'inherit', 'pipe', 'ipc'];
  const child = forkOnLoopback('bin/worker.mjs', [port], { cwd: root, env, stdio, serialization: 'advanced' });
  const worker = supervise('The Node worker', child);
  child.on('message', (message) => (message.log ? onLog(message.log) : child.emit(`reply ${message.id}`, message)));
  let lastId = 0;
  async function send(command, ...args) {
    const id = ++lastId;
    // If the worker has gone, `ended` says so.
    child.send({ id, command, args }, () => undefined);
    const reply = new Promise((answered) => child.once(`reply ${id}`, answered));
    const { result, error } = await Promise.race([reply, worker.ended]);
    if (error !== undefined) throw new Error(error);
    return result;
  }
  return { ...worker, send };
}

/** `ready` gives the durable client binding, and where to read histories. */
export function startForwarder({ storage, settings, onLine }) {
  const { PATH, DOTNET_ROOT } = process.env;
  // Nothing else is inherited: proxy and hosting variables change what the extension does.
  const env = { PATH, DOTNET_ROOT, AzureWebJobsStorage: storage, FUNCTIONS_WORKER_RUNTIME: 'node' };
  const cwd = resolve(RIG, 'bin/forwarder');
  const child = spawn('dotnet', ['Forwarder.dll'], { cwd, env: { ...env, DOTNET_EnableDiagnostics: '0' } });
  const forwarder = supervise('The Durable engine', child);
  createInterface(child.stderr).on('line', onLine);
  child.stdin.write(`${JSON.stringify(settings)}\n`);
  // The extension's own web server prints a banner there too.
  const announcement = new Promise((announced) => {
    createInterface(child.stdout).on('line', (line) => line.startsWith('{') && announced(JSON.parse(line)));
  });
  return { ...forwarder, ready: Promise.race([announcement, forwarder.ended]) };
}
