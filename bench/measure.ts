/** Takes figures at the simulator, so that every client is measured in the same way. */
import { setTimeout as sleep } from 'node:timers/promises';
import { SAMPLES } from './options.ts';
import type { Measured } from './row.ts';
import type { Machine, Tenant } from './tenant.ts';

const GIVE_UP_MS = 300_000;

type Work = () => Promise<Measured | void>;

export const inSeconds = (seconds: number) => `${seconds.toFixed(seconds < 10 ? 2 : 1)} s`;

export const withNotes = (measured: Measured, ...notes: string[]): Measured => ({
  ...measured,
  notes: [...(measured.notes ?? []), ...notes],
});

/** From the start of the work to its end. */
export async function toEnd({ sim }: Tenant, work: Work): Promise<Measured> {
  sim.clearRequests();
  const started = performance.now();
  const extra = await work();
  const { total, writes, deletes, throttled } = sim.counts;
  const traffic = { requests: total, writes: writes + deletes, throttled };
  return { seconds: (performance.now() - started) / 1000, traffic, ...extra };
}

/** When the last write that took effect was answered, among those that `concerning` picks. */
export function lastWriteAt({ sim }: Tenant, concerning?: (request: { path: string; body: string }) => boolean) {
  const writes = sim.requests.filter(
    (request) => request.method !== 'GET' && [200, 201].includes(request.status) && concerning?.(request) !== false,
  );
  if (writes.length === 0) throw new Error('nothing was written');
  return Math.max(...writes.map(({ answeredAt }) => answeredAt));
}

export const grantsTo =
  ({ principalId }: Machine) =>
  ({ body }) =>
    body.includes(principalId);

/** From the start of the work to the answer to its last write. */
export async function toLastWrite(tenant: Tenant, work: Work): Promise<Measured> {
  const started = Date.now();
  const measured = await toEnd(tenant, work);
  const seconds = (lastWriteAt(tenant) - started) / 1000;
  return withNotes({ ...measured, seconds }, `ended at ${inSeconds(measured.seconds)}`);
}

export async function median(sample: () => Promise<Measured>): Promise<Measured> {
  const samples = [];
  while (samples.length < SAMPLES) samples.push(await sample());
  const first = samples[0].seconds;
  samples.sort((a, b) => a.seconds - b.seconds);
  const spread = `first ${inSeconds(first)}, worst ${inSeconds(samples.at(-1).seconds)}`;
  return withNotes(samples[Math.floor(SAMPLES / 2)], `median of ${SAMPLES} (${spread})`);
}

export async function until(done: () => boolean, what: string) {
  const deadline = Date.now() + GIVE_UP_MS;
  while (!done()) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(20, undefined, { ref: false });
  }
}
