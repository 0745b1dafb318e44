/**
 * A mark names its rule's peers: the rules that gave the same role then, in the policy's order. So when the rule is
 * gone, a peer that has come since can be told from one that stood beside it. Pure.
 */
import { keyOf } from '../../../azure/ids.ts';
import { groupBy } from '../../../group-by.ts';
import { oncePer } from '../../../once.ts';
import type { Grant, Policy, Rule } from '../../../policy/model.ts';
import { nameDigest, type Mark } from '../../mark.ts';

/** A mark has room for so many on either side of its rule. A rule that is renamed keeps its place. */
const REACH = 8;

const digestsByRole = oncePer(({ rules }: Policy): Map<string, string[]> => {
  const grants = rules.flatMap(({ name, grants }) => grants.map(({ role }) => ({ role, digest: nameDigest(name) })));
  const byRole = groupBy(grants, ({ role }) => keyOf(role));
  return new Map(Array.from(byRole, ([role, same]) => [role, [...new Set(same.map(({ digest }) => digest))]]));
});

const ownDigest = oncePer(({ name }: Rule): string => nameDigest(name));

/** For the mark. Its own rule is among them, and shows on which side the others stand. */
export function peersOf(policy: Policy, rule: Rule, { role }: Grant): string {
  const all = digestsByRole(policy).get(keyOf(role)) ?? [];
  const at = all.indexOf(ownDigest(rule));
  return all.slice(Math.max(at - REACH, 0), at + REACH + 1).join(' ');
}

/** Of the rules that give the role now, those that the mark would name if they had been there. */
export function laterPeers(giving: Rule[], { fields: { peers, rule = '' } }: Mark): Rule[] {
  const named = peers?.split(' ') ?? [];
  const own = named.indexOf(nameDigest(rule));
  const isAmong = (some: string[]) => (each: Rule) => some.length === REACH && some.includes(ownDigest(each));
  const first = giving.findIndex(isAmong(named.slice(0, own)));
  const last = giving.findLastIndex(isAmong(named.slice(own + 1)));
  const reached = first < last || last < 0 ? giving.slice(first + 1, last < 0 ? undefined : last) : giving;
  return reached.filter((each) => !named.includes(ownDigest(each)));
}
