/** The simulated Resource Manager's speed, and what follows from it for any client. */
import type { Limit } from './row.ts';

export const AZURE = { readMs: 100, writeMs: 2000, pageSize: 1000, throttle: 'public' } as const;
export const ROLES_EACH = 2;
export const HOURLY_WRITES = 1200;

const BURST = 200;
const WRITES_A_SECOND = 10;

/** One read, then each write or delete as soon as one subscription's bucket allows. */
export function writeLimit(machines: number): Limit {
  const writes = machines * ROLES_EACH;
  const queued = Math.max(0, writes - BURST) / WRITES_A_SECOND;
  return { seconds: (AZURE.readMs + AZURE.writeMs) / 1000 + queued, requests: writes + 2 };
}

/** Lists side by side, each of these lengths. A list's pages can only be read in turn. */
export function listLimit(lengths: number[]): Limit {
  const pages = lengths.map((length) => Math.max(1, Math.ceil(length / AZURE.pageSize)));
  return { seconds: (Math.max(...pages) * AZURE.readMs) / 1000, requests: pages.reduce((sum, each) => sum + each) };
}

/** Listing the machines and the assignments of subscriptions with this many machines each. */
export const sweepLimit = (layout: number[]) => listLimit(layout.flatMap((count) => [count, count * ROLES_EACH]));
