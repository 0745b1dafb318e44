/** How long a run waits, and when it looks again. Pure. */
import { OUT_OF_TIME } from '../azure/fault.ts';
import type { Finding } from './change.ts';
import { isSweep, type PassInput, type RunRequest } from './request.ts';

const SHORTEST_DELAY_MS = 1000;
const LONGEST_DELAY_MS = 120_000;

/** The sovereign clouds count requests by the hour. */
const LONGEST_THROTTLE_MS = 65 * 60_000;

/** A sweep that is superseded sooner than this leaves its waits open, since the later one takes them up. */
const FAIR_WAIT_MS = 5 * 60_000;

export const isAppSweep = (request: RunRequest): boolean => isSweep(request) && request.source !== 'cli';

function limitFor({ wait, retryAfterMs }: Finding, request: RunRequest): number {
  const { patienceMs, dryRun, source } = request;
  // A durable timer costs nothing, and Azure has said when the wait will end.
  if (wait === 'recovery' && retryAfterMs && source !== 'cli' && request.resourceIds) return LONGEST_THROTTLE_MS;
  if (wait === 'recovery') return patienceMs.long;
  if (dryRun) return 0;
  return wait === 'appearance' ? patienceMs.brief : patienceMs.long;
}

/** Whether the pass gave up on a read only so as not to hold up others. */
export const wasCutShort = ({ code }: Finding, { state }: PassInput): boolean =>
  state.hurried && code === OUT_OF_TIME.code;

/** Returns the finding as it is while there is time for another look, and otherwise what it finally comes to. */
export function endWait(finding: Finding, input: PassInput, stalledMs: number): Finding {
  const { wait, resource, code, message, remedy, retryAfterMs = 0 } = finding;
  if (!wait || wasCutShort(finding, input)) return finding;
  const inTime = stalledMs + retryAfterMs < limitFor(finding, input) && !input.state.inspect;
  if (inTime && (!input.state.superseded || wait === 'operation')) return finding;
  if (code === 'NotFound') return { level: 'skipped', resource, code, message };
  if (code === 'ListingDisagrees') return { level: 'note', resource, code, message };
  // A plan shows what `apply` would wait for.
  const open = (inTime && stalledMs < FAIR_WAIT_MS) || (input.dryRun && (wait === 'arrival' || wait === 'operation'));
  return { level: open ? 'waiting' : 'failed', resource, code, message, remedy };
}

/** Looks again after a third of the time waited so far, so that it is never more than that late. */
export function delayBefore(waiting: Finding[], request: RunRequest, stalledMs: number): number {
  const backOff = Math.min(Math.max(stalledMs / 3, SHORTEST_DELAY_MS), LONGEST_DELAY_MS);
  const soonest = waiting.reduce((least, finding) => {
    const delay = Math.min(Math.max(backOff, finding.retryAfterMs ?? 0), limitFor(finding, request) - stalledMs);
    return Math.min(least, delay);
  }, Infinity);
  return Math.ceil(Math.max(soonest, 0));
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
