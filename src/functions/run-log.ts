/** Logs, traces and counts what a run came to, once. */
import type { OrchestrationContext, OrchestrationHandler, Task } from 'durable-functions';
import type { Joined } from '../orchestrations/durable.ts';
import type { RunResult } from '../reconcile/report.ts';
import type { RunRequest } from '../reconcile/request.ts';
import { countRun } from '../telemetry/metrics.ts';
import { traceRun } from '../telemetry/spans.ts';
import { log } from './log.ts';
import { telemetry } from './process.ts';

/** True of the same resources in every run, and in the result for those who ask. */
const ROUTINE = new Set(['HeldByOthers', 'NoRule']);

function logResult(context: OrchestrationContext, { source, resourceIds }: RunRequest, result: RunResult): void {
  const { id: run, status, policy, dryRun, counts } = result;
  if (dryRun) for (const change of result.changes) log(context, 'info', 'planned', { run, policy, ...change });
  for (const finding of result.findings) {
    if (!ROUTINE.has(finding.code))
      log(context, finding.level === 'failed' ? 'error' : 'info', 'finding', { run, ...finding });
  }
  log(context, status === 'failed' ? 'error' : 'info', 'run', {
    run,
    status,
    source,
    sweep: !resourceIds,
    policy,
    dryRun,
    counts,
  });
}

async function measure(context: OrchestrationContext, result: RunResult, started: Date): Promise<void> {
  const { source, resourceIds } = context.df.getInput<RunRequest>();
  const { id, status, policy, dryRun, counts } = result;
  const ended = new Date();
  await telemetry(context);
  traceRun(id, [started, ended], status === 'failed', { source, sweep: !resourceIds, policy, dryRun });
  countRun(source, status, counts.failed);
}

export function reported(
  orchestration: (context: OrchestrationContext) => Generator<Task, RunResult | Joined, unknown>,
): OrchestrationHandler {
  return function* (context) {
    const started = context.df.currentUtcDateTime;
    const result = yield* orchestration(context);
    if (context.df.isReplaying || 'joined' in result) return result;
    logResult(context, context.df.getInput<RunRequest>(), result);
    // An orchestrator may not await, and nothing in the run depends on this.
    void measure(context, result, started);
    return result;
  };
}
