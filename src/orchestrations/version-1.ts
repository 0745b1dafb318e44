/**
 * Runs that orchestration 1 left in flight. Their recorded steps are replayed in the old order. The first pass that
 * this release makes for one hands it over, with what it had done and begun, to the present run.
 */
import type { OrchestrationContext, Task } from 'durable-functions';
import { afterPasses, startRun, type Run } from '../reconcile/next.ts';
import type { Entries, Progress } from '../reconcile/progress.ts';
import { LISTED, mergeAll, reportOf, resultOf, written, type Report, type RunResult } from '../reconcile/report.ts';
import { firstState, type PassInput, type PassOutput, type RunRequest } from '../reconcile/request.ts';
import { brakeId, callPasses, sleep, type Flow } from './driver.ts';

export interface RequestV1 extends Pick<
  RunRequest,
  'runId' | 'source' | 'resourceIds' | 'deleted' | 'eventAt' | 'dryRun' | 'patienceMs'
> {
  alsoIn?: string[];
  memos?: Record<string, string>;
  stalledSince?: number;
}

interface OutputV1 {
  report: Report;
  next?: { input: RequestV1; afterMs: number; clear?: { keys: string[]; max: number } };
  backlogWithinLimit?: boolean;
}

function progressIn(memos: Record<string, string>): { progress: Progress; made: string[] } {
  const progress: Progress = {};
  const made: string[] = [];
  for (const [name, value] of Object.entries(memos)) {
    const [kind, key = ''] = name.split(' ');
    if (kind === 'sql') (progress.sql ??= {})[key] = JSON.parse(value);
    if (kind === 'connection') (progress.connections ??= {})[key] = JSON.parse(value);
    if (kind !== 'role') continue;
    const [as, policy] = value.split(' ') as [Entries['roles']['as'], string];
    (progress.roles ??= {})[key] = { as, policy };
    if (as !== 'deleted') made.push(name);
  }
  return { progress, made };
}

/** What the brake had cleared is not carried over: its losses are judged afresh. */
export function upgraded({
  runId,
  source,
  resourceIds,
  deleted,
  eventAt,
  dryRun,
  patienceMs,
  alsoIn = [],
  memos = {},
  stalledSince,
}: RequestV1): PassInput {
  const request: RunRequest = { version: 2, runId, source, resourceIds, deleted, eventAt, dryRun, patienceMs };
  return { ...request, state: { ...firstState(request), ...progressIn(memos), alsoIn, stalledSince } };
}

/** Each pass of version 1 counted everything again. */
function added(before: Report, later: Report): Report {
  const { counts, ...merged } = mergeAll([before, later], LISTED);
  const unchanged = Math.max(before.counts.unchanged, later.counts.unchanged - written(before.counts));
  return {
    ...merged,
    counts: { ...counts, unchanged, resources: Math.max(before.counts.resources, later.counts.resources) },
  };
}

/** Returns the result if the run had ended, and otherwise the run as it now stands. `gate` is given for a sweep. */
export function* replayVersion1(
  context: OrchestrationContext,
  request: RequestV1,
  gate?: (operation: 'renew' | 'leave') => Task,
): Flow<RunResult | Run> {
  const { df } = context;
  let [input, report] = [request, reportOf({ dryRun: true }, 0)];
  for (;;) {
    const [output] = (yield* callPasses(context, [input])) as [PassOutput | OutputV1];
    // A pass that failed for good is reported in the present form, but its sweep left the gate in the old order.
    const failedPass = output.report.findings.some(({ code }) => code === 'PassFailed');
    if ('version' in output && !failedPass) {
      const { state, ...present } = upgraded(input);
      const done = { ...report, counts: { ...report.counts, resources: 0, unchanged: 0 } };
      return afterPasses({ ...startRun(present, LISTED), state, report: done }, [output]);
    }
    const { next, backlogWithinLimit } = output as OutputV1;
    if (gate && backlogWithinLimit) yield df.callEntity(brakeId(), 'release', {});
    if (gate && !input.resourceIds) yield gate(next && !next.input.resourceIds ? 'renew' : 'leave');
    report = added(report, output.report);
    if (!next) return resultOf(request.runId, report);
    input = next.input;
    if (next.clear) yield df.callEntity(brakeId(), 'clear', next.clear);
    if (next.afterMs > 0) yield* sleep(context, next.afterMs);
  }
}
