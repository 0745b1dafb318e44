/** The run, written once. A driver says how to call and how to sleep: Durable's or the CLI's. */
import { afterRuling, appealOf, finalReport, inspectionOf, withInspection } from '../reconcile/appeal.ts';
import type { Finding } from '../reconcile/change.ts';
import { appealTo, type Appeal, type Brake, type Ruling } from '../reconcile/guard/brake.ts';
import { afterPasses, next, type Next, type Run } from '../reconcile/next.ts';
import { resultOf, type RunResult } from '../reconcile/report.ts';
import type { PassInput, PassOutput } from '../reconcile/request.ts';

type Flow<Task, T> = Generator<Task, T, unknown>;

/** `Task` is whatever the driver's engine wants yielded to it. */
export interface Driver<Task> {
  /** Runs them side by side. */
  passes: (inputs: PassInput[]) => Flow<Task, PassOutput[]>;
  sleep: (ms: number, waitingFor?: string) => Flow<Task, void>;
  now: () => number;
  /** The brake that all the app's runs share. Without it, or in a dry run, the run has one of its own. */
  appeal?: (appeal: Appeal) => Flow<Task, Ruling>;
  /** What a brake of the run's own starts from. `loser` is one of the resources that would lose. */
  firstBrake?: (loser: string) => Flow<Task, Brake>;
  /** Told of a hold at once, as the run may go on for long. */
  onHeld?: (findings: Finding[]) => void;
  /** Sleeps, if it must, before each wave but the first. Returns whether a later sweep has taken over. */
  between?: (run: Run, next: Next) => Flow<Task, boolean>;
}

export function* run<Task>(start: Run, driver: Driver<Task>): Flow<Task, { result: RunResult; run: Run }> {
  let own: Brake | undefined;
  function* put(appeal: Appeal, dryRun: boolean): Flow<Task, Ruling> {
    if (driver.appeal && !dryRun) return yield* driver.appeal(appeal);
    const loser = appeal.open[0]?.keys[0];
    if (!own && !loser) return { decisions: [] };
    own ??= loser && driver.firstBrake ? yield* driver.firstBrake(loser) : { recent: [] };
    const { brake, ruling } = appealTo(own, appeal, driver.now());
    own = brake;
    return ruling;
  }

  function* decide(before: Run): Flow<Task, Run> {
    let appeal = appealOf(before);
    for (let number = 1; appeal; number += 1) {
      const ruling: Ruling = yield* put(appeal, before.report.dryRun);
      if ('decisions' in ruling) {
        const { run: after, news } = afterRuling(before, appeal, ruling);
        driver.onHeld?.(news);
        return after;
      }
      for (const output of yield* driver.passes([inspectionOf(before, ruling.inspect, number)]))
        appeal = withInspection(appeal, ruling.inspect.resourceIds, output);
    }
    return before;
  }

  let [state, superseded] = [yield* decide(start), false];
  for (let wave = 0; ; wave += 1) {
    const { run: ready, next: step } = next(state, driver.now());
    if (step.is === 'done') return { result: resultOf(ready.request.runId, finalReport(ready)), run: ready };
    if (wave > 0 && driver.between) superseded = yield* driver.between(ready, step);
    else if (step.is === 'wait') yield* driver.sleep(step.ms, step.waitingFor);
    const inputs = step.inputs.map((input) =>
      superseded ? { ...input, state: { ...input.state, superseded } } : input,
    );
    state = yield* decide(afterPasses(ready, yield* driver.passes(inputs)));
  }
}
