import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppHost, LogEntry } from '../../src/local/host/app-host.ts';
import { startAzurite, startForwarder, startWorker } from './processes.ts';

type Settings = Record<string, string | undefined>;

export interface EngineHostOptions {
  root: string;
  /** The app's settings, on top of `process.env`. */
  env?: Settings;
  /** Overrides for `extensions.durableTask` in the app's `host.json`. */
  durableTask?: { storageProvider?: object; [setting: string]: unknown };
  onLog?: (entry: LogEntry) => void;
}

export interface EngineHost extends AppHost {
  /** SIGKILL for the engine and the Node worker. Storage stays. */
  kill(): Promise<void>;
  /** Kills both if they are running, and starts them at the same `url`, reading bundle and `host.json` afresh. */
  restart(env?: Settings): Promise<void>;
  /** Requests to storage so far, less those of `settled`. `queuePolls` is the part that looked for messages. */
  storageOperations(): { all: number; queuePolls: number };
}

/** Work that a killed process held comes back sooner than the default five minutes. The control queue allows no less. */
export const QUICK_RECOVERY = {
  storageProvider: { controlQueueVisibilityTimeout: '00:01:00', workItemQueueVisibilityTimeout: '00:00:15' },
};

/** The rig's own queries ask for instances since this day, which tells them apart in the access log. */
const LONG_AGO = '2001-02-03';

/** Runs a built Functions app in a Node process, on Microsoft's Durable Task extension with Azurite as storage. */
export async function startEngineHost(options: EngineHostOptions): Promise<EngineHost> {
  const { root, onLog } = options;
  const logs = [];
  const log = (entry) => {
    logs.push(entry);
    onLog?.(entry);
  };
  const operations = { all: 0, queuePolls: 0 };
  const azurite = await startAzurite((request) => {
    if (!request.includes(LONG_AGO)) operations.all++;
    if (/"GET \S+\/messages/.test(request)) operations.queuePolls++;
  });
  const env = { ...process.env, ...options.env };
  let worker, forwarder, url, engine;

  async function kill() {
    // The engine goes first: it would record a lost worker as a failed activity.
    await Promise.all([forwarder?.kill(), worker?.kill()]);
  }

  async function restart(changedEnv = {}) {
    await kill();
    worker = startWorker({ root, env: Object.assign(env, changedEnv), port: url ? new URL(url).port : 0, onLog: log });
    const app = await worker.send('describe');
    forwarder = startForwarder({
      storage: azurite.connection,
      settings: { ...app, durableTask: durableSettings(options) },
      onLine: (message) => log({ level: message.startsWith('warn') ? 'warning' : 'error', source: 'host', message }),
    });
    engine = await forwarder.ready;
    url = app.url;
    await worker.send('bind', JSON.stringify(engine.client));
  }

  async function stop() {
    await forwarder?.kill();
    await worker?.send('terminate').catch(() => undefined);
    await Promise.all([kill(), azurite.kill()]);
  }

  const list = (filter) => listInstances(`${engine.client.rpcBaseUrl}instances?createdTimeFrom=${LONG_AGO}&${filter}`);

  await restart().catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    url,
    logs,
    sendServiceBus: (...args) => worker.send('sendServiceBus', ...args),
    sendEventGrid: (...args) => worker.send('sendEventGrid', ...args),
    fireTimer: (...args) => worker.send('fireTimer', ...args),
    async settled() {
      while ((await list('runtimeStatus=Pending,Running&showInput=false')).length > 0) {
        await Promise.race([sleep(100), worker.ended, forwarder.ended]);
      }
    },
    advance: (ms) => sleep(ms),
    async instances() {
      const instances = [];
      for (const { instanceId: id, name, runtimeStatus: status, input, output } of await list('showInput=true')) {
        const history = await (await get(`${engine.historyUrl}/${encodeURIComponent(id)}`)).json();
        instances.push({ id, name, status, input, output, history });
      }
      // The status gives times in whole seconds. An instance that is pending has no history yet.
      const startOf = ({ history }) => Date.parse(history[1]?.Timestamp) || Number.MAX_SAFE_INTEGER;
      return instances.sort((a, b) => startOf(a) - startOf(b));
    },
    storageOperations: () => ({ ...operations }),
    kill,
    restart,
    stop,
  };
}

function durableSettings({ root, durableTask: overrides = {} }) {
  const { durableTask = {} } = JSON.parse(readFileSync(join(root, 'host.json'), 'utf8')).extensions;
  const storageProvider = { ...durableTask.storageProvider, ...overrides.storageProvider };
  return { hubName: 'Rig', ...durableTask, ...overrides, storageProvider };
}

async function get(url, headers = {}) {
  const response = await fetch(url, { headers });
  if (!response.ok) throw new Error(`${url} answered ${response.status}: ${await response.text()}`);
  return response;
}

/** Every page, without the entities that the engine lists among the orchestrations. */
async function listInstances(url) {
  const found = [];
  let token = '';
  do {
    const response = await get(url, token ? { 'x-ms-continuation-token': token } : {});
    found.push(...(await response.json()));
    token = response.headers.get('x-ms-continuation-token');
  } while (token);
  return found.filter(({ instanceId }) => !instanceId.startsWith('@'));
}
