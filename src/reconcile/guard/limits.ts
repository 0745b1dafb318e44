/** When losses are too many to go ahead unasked. Pure. */
import { distinct } from '../../distinct.ts';
import { groupBy } from '../../group-by.ts';
import { nameDigest } from '../mark.ts';
import { newcomersAfter } from './cohorts.ts';
import { ANY_RULE, type Census, type Clearance, type Losses, type RuleCount } from './losses.ts';

/** A `lasting` hold stays until it is undone or approved. Any other is for this run only. */
export type Decision = { is: 'go' | 'wait' } | { is: 'hold'; reason: string; lasting: boolean };

const GO: Decision = { is: 'go' };
const hold = (reason: string, lasting = true): Decision => ({ is: 'hold', reason, lasting });

const moreThan = (limit: number): string => `more than ${limit} resources (maxRevoke) would lose access`;

/** The name of the allowance that rules without a `maxRevoke` of their own share. No rule can have it. */
export const SHARED = '';

const allowanceOf = ({ own, rule }: Losses): string => (own ? rule : SHARED);

/** What missing resources draw is kept apart. Most were simply deleted, so it only makes a changed one wait. */
const ofMissing = (allowance: string): string => `${allowance}?`;

/** How much of an allowance missing resources may use without waiting for a slow subscription. Retags need the rest. */
const HASTY_SHARE = 1 / 4;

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
    const [surely, perhaps] = [recent(allowance), [allowance, ofMissing(allowance)].flatMap(recent)];
    const over = (counted: Losses[], earlier: string[]): boolean => countWith(counted, earlier) > limit;
    const tooMany = `${moreThan(limit)} within an hour`;
    const unsearched = `they may have moved to a subscription that could not be searched, and then ${tooMany}`;
    const waits = hold(`${tooMany} if the missing ones have moved, so they wait out the hour`, false);
    const onChanged = over(changed, surely) ? hold(tooMany) : over(changed, perhaps) ? waits : GO;
    const missing = group.filter(({ cause }) => cause === 'missing');
    const hasty = missing.some(({ cutShort }) => cutShort);
    const tooHasty = hasty && countWith(missing, recent(ofMissing(allowance))) > Math.ceil(limit * HASTY_SHARE);
    const onMissing = tooHasty || over(group, perhaps) ? hold(unsearched, !hasty) : GO;
    for (const each of group) decisions.set(each, each.cause === 'missing' ? onMissing : onChanged);
  }
  return decisions;
}

export interface Counted {
  /** Absent while subscriptions are still to be counted. */
  census?: Census;
  cleared: Clearance[];
  /** A sweep has since judged every holder that was granted before this. */
  countedAt?: number;
}

const NONE: RuleCount = { rule: '', present: false, holders: 0, unmatched: 0, unread: 0 };

/**
 * Of the rules that may be this one renamed, the first that is not known to have stood beside it. One did if a mark of
 * either names the other, or if it granted before this one did, or before a sweep that found nothing amiss.
 */
function newNameOf(losses: Losses, countOfRule: (rule: string) => RuleCount, countedAt = 0): string | undefined {
  const { rule, newNames = [], grantedAt = 0 } = losses;
  const [named, names] = [countOfRule(rule).peers ?? [], [nameDigest(rule), ANY_RULE]];
  return newNames.find((name) => {
    const { peers = [], recent = [] } = countOfRule(name);
    const older = recent.some(({ since }) => since < Math.max(grantedAt, countedAt));
    return !older && !named.includes(nameDigest(name)) && !peers.some((peer) => names.includes(peer));
  });
}

/** How many holders a rule stops matching, and of how many: of all, and for each cohort, without those that came later. */
function sharesOf(count: RuleCount, countedAt: number | undefined): { unmatched: number; holders: number }[] {
  const newcomers = newcomersAfter(count.recent ?? [], count.losing ?? [], countedAt);
  return [{ staying: 0, losing: 0 }, ...newcomers].map(({ staying, losing }) => ({
    unmatched: count.unmatched - losing,
    holders: count.holders + count.unread - staying - losing,
  }));
}

function decideRule(losses: Losses, { census, countedAt }: Counted, seen: number, unread: number): Decision {
  const { rule, limit, formerLimit = Infinity, resources, needsApproval } = losses;
  if (needsApproval) return hold(needsApproval);
  if (resources > formerLimit) return hold(moreThan(formerLimit));
  if (seen > limit) return hold(moreThan(limit));
  if (!census) return { is: 'wait' };
  if (census.blind.length > 0) return hold(`its holders in ${census.blind.join(', ')} could not be counted`, false);
  const countOfRule = (name: string): RuleCount => census.rules.find((each) => each.rule === name) ?? NONE;
  const [count, newName] = [countOfRule(rule), newNameOf(losses, countOfRule, countedAt)];
  if (newName)
    return hold(
      `rule ${newName} may be the same rule renamed, and does not match them`,
      countOfRule(newName).unread === 0,
    );
  const shares = sharesOf(count, countedAt);
  const overHalf = (more: number): string | undefined => {
    const share = shares.find(({ unmatched, holders }) => unmatched > 0 && (unmatched + more) * 2 > holders);
    const which = share === shares[0] ? 'holders' : 'earlier holders';
    return share && `it would stop matching ${share.unmatched} of its ${share.holders} ${which}`;
  };
  const [surely, perhaps] = [overHalf(0), overHalf(count.unread)];
  if (surely) return hold(surely);
  const unsure = (most: number, more: number): Decision =>
    hold(`${moreThan(most)}, counting ${more} that could not be judged yet`, false);
  if (resources + count.unread > formerLimit) return unsure(formerLimit, count.unread);
  if (seen + unread > limit) return unsure(limit, unread);
  return perhaps ? hold(`${perhaps}, and ${count.unread} more could not be judged yet`, false) : GO;
}

/** Losses from an edit of the policy. */
export function decideEdited(losses: Losses[], counted: Counted): Map<Losses, Decision> {
  const { census, cleared } = counted;
  const decisions = new Map<Losses, Decision>();
  for (const [allowance, group] of groupBy(losses, allowanceOf)) {
    const rules = new Set(group.map(({ rule }) => rule));
    const shared = allowance === SHARED;
    const earlier = cleared.filter(({ cause, rule }) => cause === 'policy' && (shared || rules.has(rule)));
    // What its own limit holds uses none of the shared allowance.
    const seen = countOf(
      group.filter(({ resources, formerLimit = Infinity }) => resources <= formerLimit),
      earlier.map(({ key }) => key),
    );
    // Every holder of a rule that has been removed loses, whether or not any was seen.
    const touched = census?.rules.filter(({ rule, present }) => rules.has(rule) || (shared && !present)) ?? [];
    const unread = touched.reduce((total, count) => total + count.unread, 0);
    for (const each of group) decisions.set(each, decideRule(each, counted, seen, unread));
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
