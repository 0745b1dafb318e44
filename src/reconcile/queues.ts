/** Serves a plan's resources side by side, in queues, for as long as one pass should last. */
import pLimit from 'p-limit';
import { keyOf, rootOf } from '../azure/ids.ts';
import type { Finding } from './change.ts';
import { groupBy } from './group-by.ts';
import type { ReadyStep, Round } from './kind.ts';

/** Enough to use a subscription's whole burst. Shared out among subscriptions, which bounds open connections. */
const RESOURCES_AT_ONCE = 500;
const PER_SUBSCRIPTION = { least: 4, most: 250 };

/** After this no further resource is begun, so that no plan grows stale and no activity runs long. */
export const BUDGET_MS = 60_000;

function givenUp({ change }: ReadyStep): Finding {
  return {
    level: 'failed',
    resource: change.resource,
    code: 'NotRetried',
    message: `${change.what} on ${change.scope} failed earlier in this run, and was not tried again, as nothing else succeeds.`,
    remedy: "Mend what this run's other failures name, then apply again.",
  };
}

/**
 * `serve` takes one resource's steps, and says whether it made them all. Those that it could not make lead the
 * next pass's plan too, so that pass starts behind them. Otherwise enough failures would fill every pass for ever.
 */
export async function serveInQueues(
  { memos }: Round,
  steps: ReadyStep[],
  deadline: number,
  serve: (own: ReadyStep[]) => Promise<boolean>,
): Promise<{ unfinished: boolean; findings: Finding[] }> {
  const queues = groupBy(
    [...groupBy(steps, ({ successor, change }) => keyOf(successor ?? change.resource)).values()],
    (own) => `${rootOf(own[0].change.scope)} ${own.some(({ stage }) => stage === 'revoke')}`,
  );
  const share = Math.floor(RESOURCES_AT_ONCE / queues.size);
  const width = Math.min(Math.max(share, PER_SUBSCRIPTION.least), PER_SUBSCRIPTION.most);

  async function serveQueue(name: string, queue: ReadyStep[][]): Promise<Finding[] | 'unfinished'> {
    const memo = `stuck ${name}`;
    const stuckBefore = Number(memos.get(memo) ?? 0);
    const start = stuckBefore % queue.length;
    const inTurn = [...queue.slice(start), ...queue.slice(0, start)];
    const outcomes = await pLimit(width).map(inTurn, (own) => (Date.now() > deadline ? undefined : serve(own)));
    const unserved = inTurn.filter((_, index) => outcomes[index] === undefined);
    if (unserved.length === 0) return [];
    const stuck = stuckBefore + outcomes.filter((madeAll) => madeAll === false).length;
    memos.set(memo, String(stuck));
    return outcomes.includes(true) || stuck < queue.length ? 'unfinished' : unserved.flat().map(givenUp);
  }

  const ends = await Promise.all(Array.from(queues, ([name, queue]) => serveQueue(name, queue)));
  return { unfinished: ends.includes('unfinished'), findings: ends.filter((end) => end !== 'unfinished').flat() };
}
