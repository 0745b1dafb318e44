/** The run, written once. A driver says how to call and how to sleep: Durable's or the CLI's. */
import type { PassOutput } from '../reconcile/pass.ts';
import { merge, reportOf, resultOf, type RunResult } from '../reconcile/report.ts';
import type { PassInput, RunRequest } from '../reconcile/request.ts';

/** `Task` is whatever the driver's engine wants yielded to it. */
export interface Driver<Task> {
  pass: (input: PassInput) => Generator<Task, PassOutput, unknown>;
  sleep: (ms: number, waitingFor?: string) => Generator<Task, void, unknown>;
  /** Asks the shared brake to let these resources lose access. Without it, they keep it. */
  clear?: (keys: string[], max: number) => Generator<Task, boolean, unknown>;
  /** How long each list in the result may be. */
  listed: number;
}

export function* run<Task>(request: RunRequest, driver: Driver<Task>): Generator<Task, RunResult, unknown> {
  let report = reportOf({ dryRun: true }, 0);
  let input: PassInput = request;
  for (;;) {
    const { report: latest, next } = yield* driver.pass(input);
    report = merge(report, latest, driver.listed);
    if (!next) return resultOf(request.runId, report);
    input = next.input;
    if (next.clear) {
      const { keys, max } = next.clear;
      const cleared = driver.clear && (yield* driver.clear(keys, max));
      input = cleared ? { ...input, cleared: [...(input.cleared ?? []), ...keys] } : { ...input, brake: 'held' };
    }
    if (next.afterMs > 0) yield* driver.sleep(next.afterMs, next.waitingFor);
  }
}
