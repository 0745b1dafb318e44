/** Counts one partition's losses and holders, for the brake. Pure. */
import { keyOf } from '../../azure/ids.ts';
import { groupBy } from '../../group-by.ts';
import { ruleNamed } from '../../policy/match.ts';
import type { Policy } from '../../policy/model.ts';
import type { Plan, Step } from '../kinds/kind.ts';
import { matchDigest } from '../mark.ts';
import type { Snapshot } from '../observe/snapshot.ts';
import { joinCohorts, losingCohort } from './cohorts.ts';
import type { Guarded } from './guard.ts';
import { mergeLosses, type Losses, type RuleCount } from './losses.ts';

export function lossesOf(policy: Policy, held: Guarded<Step>['held'], listed: number): Losses[] {
  const singly = held.map((loss): Losses => {
    const { rule, cause, needsApproval, newNames, grantedAt, cutShort, free } = loss;
    const { holder, identity, place, formerKey, match, changes } = loss;
    const present = ruleNamed(policy, rule);
    const marked = loss.limit !== undefined && loss.limit < policy.maxRevoke ? loss.limit : undefined;
    // Rules that are removed together must not each have an allowance.
    const removed = !present && cause === 'policy';
    const own = present || removed ? present?.maxRevoke : marked;
    return {
      rule,
      cause,
      needsApproval,
      newNames,
      grantedAt,
      cutShort,
      limit: own ?? policy.maxRevoke,
      own: own !== undefined,
      formerLimit: removed ? marked : undefined,
      match: present && matchDigest(present),
      free,
      edited: !present || match !== matchDigest(present),
      keys: [holder.key],
      formerKeys: formerKey ? [formerKey] : [],
      witnesses: changes
        .slice(0, 1)
        .filter(({ roleId }) => roleId)
        .map(({ resource, scope, principal, roleId }) => ({ resource, scope, principal, roleId })),
      identities: cause === 'policy' ? undefined : [identity ?? holder.key],
      resources: 1,
      places: place ? [place] : [],
      changes,
      total: changes.length,
    };
  });
  return mergeLosses(singly, listed, true);
}

/** A holder is counted by the partition that it lies in or, if that does not see it, by the one that finds its loss. */
export function censusOf(
  { policy, partition, now }: Snapshot,
  holders: NonNullable<Plan['holders']>,
  { held, unread }: Pick<Guarded<Step>, 'held' | 'unread'>,
): RuleCount[] {
  const unmatched = groupBy(
    held.filter((loss) => loss.cause === 'policy' && loss.unmatched),
    ({ rule }) => rule,
  );
  const heldBy = groupBy(held, ({ rule }) => rule);
  const unreadBy = groupBy(unread, ({ rule }) => rule);
  return Array.from(new Set([...holders.keys(), ...unmatched.keys(), ...unreadBy.keys()]), (rule) => {
    const { cohorts, peers = [] } = holders.get(rule) ?? {};
    const present = ruleNamed(policy, rule);
    const latestFirst = unmatched.get(rule)?.toSorted((a, b) => (b.grantedAt ?? 0) - (a.grantedAt ?? 0));
    const losing = new Map(
      latestFirst?.map(({ holder, match = '', grantedAt = 0 }) => [
        holder.key,
        losingCohort(match, present && matchDigest(present), grantedAt, now),
      ]),
    );
    const counted = new Set(heldBy.get(rule)?.map(({ holder }) => holder.key));
    const unsure = new Set(
      unreadBy
        .get(rule)
        ?.map(({ resource }) => keyOf(resource))
        .filter((key) => !counted.has(key)),
    );
    const staying = [...(cohorts?.keys() ?? [])].filter(
      (key) => key.startsWith(partition.root) && !unsure.has(key) && !losing.has(key),
    );
    return {
      rule,
      present: present !== undefined,
      holders: staying.length + losing.size,
      unmatched: losing.size,
      unread: unsure.size,
      recent: joinCohorts(
        staying.flatMap((key) => cohorts?.get(key) ?? []),
        'staying',
      ),
      losing: joinCohorts([...losing.values()], 'losing'),
      peers,
    };
  });
}
