/**
 * The two orchestrations. The order of what they yield is replayed from stored histories: to change it,
 * raise `defaultVersion` in host.json and keep the old order for runs of the old `context.df.version`.
 */
import { EntityId, RetryOptions, type OrchestrationContext, type Task } from 'durable-functions';
import type { PassOutput } from '../reconcile/pass.ts';
import { failure, LISTED, type RunResult } from '../reconcile/report.ts';
import type { PassInput, RunRequest } from '../reconcile/request.ts';
import type { Admission } from './gate.ts';
import { run, type Driver } from './run.ts';

const BRAKE = new EntityId('brake', 'shared');
const GATE = new EntityId('gate', 'sweep');
const LONGEST_GATE_POLL_MS = 10_000;

/** A pass reports Azure's faults itself, so this is for the loss of the worker. */
const RETRY = Object.assign(new RetryOptions(5000, 5), { backoffCoefficient: 2 });

/** The result of a sweep that was asked for while another already waited its turn. */
export interface Joined {
  joined: string;
}

type Flow<T> = Generator<Task, T, unknown>;

function driverFor({ df }: OrchestrationContext): Driver<Task> {
  return {
    listed: LISTED,
    *pass(input: PassInput): Flow<PassOutput> {
      try {
        return (yield df.callActivityWithRetry('pass', RETRY, input)) as PassOutput;
      } catch (error) {
        const cause = (error as Error).message.split('\n', 1).join('').slice(0, 500);
        return { report: failure('run', 'PassFailed', cause, "See the app's logs. The next sweep tries again.") };
      }
    },
    *sleep(ms: number): Flow<void> {
      // A timer is a queue message, hidden for whole seconds only, so it fires up to a second early.
      yield df.createTimer(new Date(df.currentUtcDateTime.getTime() + ms + 999));
    },
    *clear(keys: string[], max: number): Flow<boolean> {
      const answer = (yield df.callEntity(BRAKE, 'clear', { keys, max })) as { cleared: boolean };
      return answer.cleared;
    },
  };
}

export function* reconcile(context: OrchestrationContext): Flow<RunResult> {
  return yield* run(context.df.getInput<RunRequest>(), driverFor(context));
}

export function* sweep(context: OrchestrationContext): Flow<RunResult | Joined> {
  const { df } = context;
  const driver = driverFor(context);
  const gate = (operation: 'enter' | 'renew' | 'leave'): Task => df.callEntity(GATE, operation, { id: df.instanceId });

  for (let pause = 500; ; pause = Math.min(pause * 2, LONGEST_GATE_POLL_MS)) {
    const admission = (yield gate('enter')) as Admission;
    if (admission.turn === 'now') break;
    if (admission.turn === 'join') return { joined: admission.id };
    yield* driver.sleep(pause);
  }

  function* pass(input: PassInput): Flow<PassOutput> {
    const output = yield* driver.pass(input);
    if (output.backlogWithinLimit) yield df.callEntity(BRAKE, 'release', {});
    // Once only a few resources are left to wait for, the next sweep need not wait for them too.
    if (!input.resourceIds) yield gate(output.next && !output.next.input.resourceIds ? 'renew' : 'leave');
    return output;
  }
  return yield* run(df.getInput<RunRequest>(), { ...driver, pass });
}
