/** When losses are too many to go ahead unasked. Pure. */
import { distinct } from '../../distinct.ts';
import { groupBy } from '../../group-by.ts';
import { newcomersAmong } from './cohorts.ts';
import type { Census, Clearance, Losses, RuleCount } from './losses.ts';

/** A `lasting` hold stays until it is undone or approved. Any other is for this run only. */
export type Decision = { is: 'go' | 'wait' } | { is: 'hold'; reason: string; lasting: boolean };

const GO: Decision = { is: 'go' };
const hold = (reason: string, lasting = true): Decision => ({ is: 'hold', reason, lasting });

/** The name of the allowance that rules without a `maxRevoke` of their own share. No rule can have it. */
export const SHARED = '';

const allowanceOf = ({ own, rule }: Losses): string => (own ? rule : SHARED);

/** What missing resources draw counts only against others of their kind, since most of them were simply deleted. */
const ofMissing = (allowance: string): string => `${allowance}?`;

export const drawsOn = (losses: Losses): string =>
  losses.cause === 'missing' ? ofMissing(allowanceOf(losses)) : allowanceOf(losses);

function countOf(group: Losses[], earlier: string[]): number {
  const named = distinct([...earlier, ...group.flatMap(({ keys }) => keys)]).length;
  return group.reduce((most, { resources }) => Math.max(most, resources), named);
}

function countWith(group: Losses[], recent: string[]): number {
  // The first release remembered ids, and its run may ask again for those that it was granted.
  const ids = new Set(group.flatMap(({ keys }) => keys));
  return countOf(
    group.map((each) => ({ ...each, keys: each.identities ?? each.keys })),
    recent.filter((earlier) => !ids.has(earlier)),
  );
}

/**
 * Losses from changed resources, and then from missing ones, which get what those leave of the allowance.
 * `recent` gives the identities of those that drew on an allowance in the last hour.
 */
export function decideChanged(losses: Losses[], recent: (allowance: string) => string[]): Map<Losses, Decision> {
  const decisions = new Map(losses.map((each) => [each, GO]));
  for (const [allowance, group] of groupBy(
    losses.filter(({ free }) => !free),
    allowanceOf,
  )) {
    const [{ limit }] = group;
    const changed = group.filter(({ cause }) => cause !== 'missing');
    const decide = (counted: Losses[], allowances: string[], held: Decision): Decision =>
      countWith(counted, allowances.flatMap(recent)) > limit ? held : GO;
    const tooMany = `more than ${limit} resources (maxRevoke) would lose access within an hour`;
    const unsearched = `they may have moved to a subscription that could not be searched, and then ${tooMany}`;
    const onChanged = decide(changed, [allowance], hold(tooMany));
    const onMissing = decide(group, [allowance, ofMissing(allowance)], hold(unsearched, false));
    for (const each of group) decisions.set(each, each.cause === 'missing' ? onMissing : onChanged);
  }
  return decisions;
}

const NONE: RuleCount = { rule: '', present: false, holders: 0, unmatched: 0, unread: 0 };

function decideRule(losses: Losses, census: Census | undefined, seen: number, unread: number): Decision {
  const { rule, limit, needsApproval } = losses;
  const tooMany = `more than ${limit} resources (maxRevoke) would lose access`;
  if (needsApproval) return hold(needsApproval);
  if (seen > limit) return hold(tooMany);
  if (!census) return { is: 'wait' };
  const count = census.rules.find((each) => each.rule === rule) ?? NONE;
  const holders = count.holders + count.unread - newcomersAmong(count.recent ?? [], count.losing ?? []);
  const overHalf = `it would stop matching ${count.unmatched} of its ${holders} holders`;
  if (census.blind.length > 0) return hold(`its holders in ${census.blind.join(', ')} could not be counted`, false);
  if (count.unmatched * 2 > holders) return hold(overHalf);
  if (seen + unread > limit) return hold(`${tooMany}, counting ${unread} that could not be judged yet`, false);
  if (count.unmatched > 0 && (count.unmatched + count.unread) * 2 > holders)
    return hold(`${overHalf}, and ${count.unread} more could not be judged yet`, false);
  return GO;
}

/** Losses from an edit of the policy. `census` is absent while subscriptions are still to be counted. */
export function decideEdited(
  losses: Losses[],
  census: Census | undefined,
  cleared: Clearance[],
): Map<Losses, Decision> {
  const decisions = new Map<Losses, Decision>();
  for (const [allowance, group] of groupBy(losses, allowanceOf)) {
    const rules = new Set(group.map(({ rule }) => rule));
    const shared = allowance === SHARED;
    const earlier = cleared.filter(({ cause, rule }) => cause === 'policy' && (shared || rules.has(rule)));
    const seen = countOf(
      group,
      earlier.map(({ key }) => key),
    );
    // Every holder of a rule that has been removed loses, whether or not any was seen.
    const touched = census?.rules.filter(({ rule, present }) => rules.has(rule) || (shared && !present)) ?? [];
    const unread = touched.reduce((total, count) => total + count.unread, 0);
    for (const each of group) decisions.set(each, decideRule(each, census, seen, unread));
    // What the same resources would lose under another rule is most likely the same slip.
    for (const caught of group.filter((each) => decisions.get(each)?.is === 'hold')) {
      const { lasting } = decisions.get(caught) as Extract<Decision, { is: 'hold' }>;
      const keys = new Set(caught.keys);
      for (const each of group.filter(
        (other) => decisions.get(other)?.is !== 'hold' && other.keys.some((key) => keys.has(key)),
      ))
        decisions.set(each, hold(`the same resources are held under rule ${caught.rule}`, lasting));
    }
  }
  return decisions;
}
