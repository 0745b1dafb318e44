/** How long a run waits, and when it looks again. */
import type { Finding } from './change.ts';
import type { PassInput, RunRequest } from './request.ts';
import type { Tally } from './rounds.ts';

const SHORTEST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 120_000;

/** The sovereign clouds count requests by the hour. */
const LONGEST_THROTTLE_MS = 65 * 60_000;

/** It holds up the next sweep, which would carry on with whatever it leaves. */
const isAppSweep = ({ resourceIds, source }: RunRequest): boolean => !resourceIds && source !== 'cli';

/** When the run last made progress. In a busy estate a sweep always finds some, so there only a backlog counts. */
export function stalledSinceAfter(input: PassInput, { changes, unfinished }: Tally, startedAt: number): number {
  const progressed = changes.length > 0 && !input.dryRun && (unfinished || !isAppSweep(input));
  return progressed ? Date.now() : (input.stalledSince ?? startedAt);
}

function patienceFor({ wait, retryAfterMs }: Finding, request: RunRequest): number {
  const { patienceMs, dryRun, source } = request;
  // A durable timer costs nothing, and Azure has said when the wait will end.
  if (wait === 'recovery' && retryAfterMs && source !== 'cli' && !isAppSweep(request)) return LONGEST_THROTTLE_MS;
  if (wait === 'recovery') return patienceMs.long;
  if (dryRun) return 0;
  return wait === 'glimpse' ? patienceMs.brief : patienceMs.long;
}

/** Returns the finding as it is while there is time for another look, and otherwise what it finally comes to. */
export function endWait(finding: Finding, request: RunRequest, stalledMs: number): Finding {
  if (!finding.wait || stalledMs + (finding.retryAfterMs ?? 0) < patienceFor(finding, request)) return finding;
  const { resource, code, message, remedy } = finding;
  if (code === 'NotFound') return { level: 'skipped', resource, code, message };
  // A plan shows what `apply` would wait for.
  if (request.dryRun && finding.wait === 'arrival') return { level: 'waiting', resource, code, message, remedy };
  return { level: 'failed', resource, code, message, remedy };
}

/** Looks again after a third of the time waited so far, so that it is never more than that late. */
export function delayBefore(waiting: Finding[], request: RunRequest, stalledMs: number): number {
  const backOff = Math.min(Math.max(stalledMs / 3, SHORTEST_DELAY_MS), LONGEST_DELAY_MS);
  const soonest = waiting.reduce((least, finding) => {
    const delay = Math.min(Math.max(backOff, finding.retryAfterMs ?? 0), patienceFor(finding, request) - stalledMs);
    return Math.min(least, delay);
  }, Infinity);
  // One subscription's long throttle must not put a sweep to sleep for all.
  return Math.ceil(isAppSweep(request) ? Math.min(soonest, LONGEST_DELAY_MS) : soonest);
}

/** For a command that reads once and does not wait. */
export function endWaits(findings: Finding[]): Finding[] {
  return findings.map(({ wait, level, resource, code, message, remedy }) => ({
    level: wait ? 'failed' : level,
    resource,
    code,
    message,
    remedy,
  }));
}
