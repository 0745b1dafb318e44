/** How long a run waits, and when it looks again. */
import type { Finding } from './change.ts';
import type { RunRequest } from './request.ts';

const SHORTEST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 120_000;

function patienceFor({ wait }: Finding, { patienceMs, dryRun }: RunRequest): number {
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
  // A sweep holds up the next one, so one subscription's long throttle must not put it to sleep for all.
  return Math.ceil(request.resourceIds || request.source === 'cli' ? soonest : Math.min(soonest, LONGEST_DELAY_MS));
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
