/** Makes a server's writes one at a time. A long one is left running, and a later pass goes on from it. */
import { Fault } from '../../azure/fault.ts';
import { pollOperation, startWrite, type Operation } from '../../azure/sql.ts';
import { findingOf, type Outcome, type Step } from '../change.ts';
import type { Round } from '../kind.ts';
import type { Detail } from './plan.ts';
import { recall, remember, writeName } from './progress.ts';
import type { Observed } from './read.ts';

async function advance({ arm }: Round, { change, detail }: Step<Detail>): Promise<'done' | Operation | Fault> {
  if (!detail.begun) return startWrite(arm, change.resource, detail.write);
  const { url, shows } = detail.begun;
  const state = url ? await pollOperation(arm, url) : 'unknown';
  if (state !== 'unknown') return state;
  return shows ? 'done' : { url };
}

async function write(round: Round, step: Step<Detail>): Promise<Outcome> {
  const { resource, what, why } = step.change;
  const { write, rule } = step.detail;
  const state = await advance(round, step);
  const { done } = recall(round.memos, resource);
  if (state === 'done') {
    remember(round.memos, resource, { done: [...done, writeName(write)] });
    return state;
  }
  if (state instanceof Fault) {
    remember(round.memos, resource, { done });
    return findingOf(state, resource, `Could not set ${what}`);
  }
  remember(round.memos, resource, { done, running: { write, rule, why, url: state.url } });
  return {
    level: 'waiting',
    wait: 'arrival',
    retryAfterMs: state.retryAfterMs,
    resource,
    code: 'OperationRunning',
    message: `Azure has not finished setting ${what}.`,
    remedy: "Check the server's activity log. The next sweep carries on.",
  };
}

/** Entra-only under the wrong administrator would lock the right one out. Tags depend on nothing. */
function holdsUp(before: Outcome, { detail }: Step<Detail>): boolean {
  return typeof before === 'object' && (before.level === 'waiting' || detail.write.part === 'entraOnly');
}

/** The run starts a server's steps together, in the plan's order. One that is held up shares the finding that holds it. */
export function apply(round: Round, step: Step<Detail>, { queues }: Observed): Promise<Outcome> {
  const queue = queues.get(step.change.resource) ?? Promise.resolve<Outcome>('done');
  const outcome = queue.then((before) => (holdsUp(before, step) ? before : write(round, step)));
  queues.set(step.change.resource, outcome);
  return outcome;
}
