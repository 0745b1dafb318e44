import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { startEngineHost } from '../../test/engine/host.ts';
import { until } from '../measure.ts';
import { options } from '../options.ts';
import type { Measured } from '../row.ts';
import type { Tenant } from '../tenant.ts';
import { examineRuns } from './app.ts';

const DEFAULT_POLLING = '00:00:30';

let built = false;

export const missingEngine = () => (spawnSync('dotnet', ['--list-sdks']).stdout?.length ? undefined : 'no dotnet SDK');

function longestPollMs(): number {
  const { storageProvider } = JSON.parse(readFileSync('host.json', 'utf8')).extensions.durableTask;
  const { maxQueuePollingInterval = DEFAULT_POLLING } = { ...storageProvider, ...options.durableTask.storageProvider };
  return 1000 * maxQueuePollingInterval.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0);
}

/** Lets the queues' polling back off fully, and ends at a random point between two polls. */
export const idle = () => sleep(3000 + (3 + Math.random()) * longestPollMs());

/** Gives `measure` the app on the real engine, idle after one sweep, as a deployed app is. */
export async function onEngine(tenant: Tenant, measure: (app) => Promise<Measured>): Promise<Measured> {
  // In a process of its own, so that what the compilers print goes to stderr and not into the table.
  if (!built) execFileSync(process.execPath, ['dist/bench/subjects/build-engine.js'], { stdio: ['ignore', 2, 2] });
  built = true;
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const env = { ...unset, ...tenant.env() };
  const host = await startEngineHost({ root: process.cwd(), env, durableTask: options.durableTask });
  tenant.onClose(() => host.stop());
  const app = {
    ...host,
    // Asking the engine ten times a second would slow the work that is being timed.
    async settled() {
      await until(() => tenant.assigned === tenant.wanted.size, 'the assignments');
      await host.settled();
    },
  };
  await app.fireTimer();
  await app.settled();
  await idle();
  return { ...(await measure(app)), ...(await examineRuns(app)) };
}
