/** What one pass leaves to the next: the whole request again, or only the resources that wait. */
import { keyOf, tryResourceId } from '../azure/ids.ts';
import type { Brake } from './brake.ts';
import type { Finding } from './change.ts';
import type { PassInput } from './request.ts';
import type { Tally } from './rounds.ts';

/** With more than this waiting, repeating the request is cheaper than naming them. */
const MOST_TO_NAME = 200;

/** By key. `all` when the next pass must cover everything that this one did. */
export type Pending = Map<string, string> | 'all';

export function pendingAfter({ dryRun, intent }: PassInput, waiting: Finding[]): Pending {
  const named = new Map(waiting.map(({ resource }) => [keyOf(resource), resource]));
  const nameable =
    named.size <= MOST_TO_NAME && [...named.values()].every((id) => typeof tryResourceId(id) !== 'string');
  return named.size === 0 || (nameable && !dryRun && intent !== 'destroy') ? named : 'all';
}

export function nextInput(
  given: PassInput,
  pending: Pending,
  tally: Tally,
  brake: Brake,
  stalledSince: number,
): PassInput {
  const next: PassInput = {
    ...given,
    brake: brake.mode === 'held' ? 'held' : given.brake,
    cleared: [...brake.cleared],
    memos: Object.fromEntries(tally.memos),
    stalledSince,
  };
  if (pending !== 'all') {
    next.resourceIds = [...pending.values()];
    next.deleted = given.deleted?.filter((key) => pending.has(key));
  } else if (given.resourceIds) {
    const asked = new Set(given.resourceIds.map(keyOf));
    next.resourceIds = [...given.resourceIds, ...[...tally.followed.values()].filter((id) => !asked.has(keyOf(id)))];
  }
  if (next.resourceIds) next.alsoIn = tally.rootsOf(next.resourceIds);
  return next;
}
