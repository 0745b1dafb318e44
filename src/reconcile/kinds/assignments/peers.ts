/**
 * A mark names its rule's peers: the rules that gave the same role then, in the policy's order. So when the rule is
 * gone, a peer that has come since can be told from one that stood beside it. Pure.
 */
import { GUID, keyOf } from '../../../azure/ids.ts';
import { oncePer } from '../../../once.ts';
import type { Grant, Policy, Rule } from '../../../policy/model.ts';
import { nameDigest, type Mark } from '../../mark.ts';

/** A mark has room for so many on either side of its rule. A rule that is renamed keeps its place. */
const REACH = 8;

const ownDigest = oncePer(({ name }: Rule): string => nameDigest(name));

const digestsByRole = oncePer<Policy, Map<string, string[]>>(() => new Map());

/** Without Azure, a role's GUID cannot be told from another's name. So those rules are peers too, if all have room. */
function digestsFor({ rules }: Policy, role: string): string[] {
  const giving = (test: (other: string) => boolean): string[] =>
    rules
      .filter(({ grants }) => grants.some((each) => keyOf(each.role) === keyOf(role) || test(each.role)))
      .map(ownDigest);
  const perhaps = giving((other) => GUID.test(other) !== GUID.test(role));
  return perhaps.length <= REACH + 1 ? perhaps : giving(() => false);
}

/** For the mark. Its own rule is among them, and shows on which side the others stand. */
export function peersOf(policy: Policy, rule: Rule, { role }: Grant): string {
  const known = digestsByRole(policy);
  const all = known.get(role) ?? digestsFor(policy, role);
  known.set(role, all);
  const at = all.indexOf(ownDigest(rule));
  return all.slice(Math.max(at - REACH, 0), at + REACH + 1).join(' ');
}

/** Of the rules that give the role now, those that the mark would name if they had been there. */
export function laterPeers(giving: Rule[], { fields: { peers, rule = '' } }: Mark): Rule[] {
  if (peers === undefined) return giving;
  const named = peers.split(' ');
  const own = named.indexOf(nameDigest(rule));
  const [before, after] = [named.slice(0, own), named.slice(own + 1)];
  const [left = [], right = []] = [before, after].map((side) =>
    giving.flatMap((each, at) => (side.includes(ownDigest(each)) ? at : [])),
  );
  // It stood after the last of the one side and before the first of the other, or else at the start.
  const known = [...left.slice(-1).map((at) => at + 1), ...right.slice(0, 1)];
  const places = known.length > 0 || before.length === REACH ? known : [0];
  const isNear = (at: number): boolean =>
    places.length === 0 || places.some((place) => at >= place - REACH && at < place + REACH);
  // Beyond a full side lie rules that the mark had no room for.
  const first = before.length === REACH ? Math.min(left[0] ?? 0, ...places.map((place) => place - 1)) : 0;
  const last = after.length === REACH ? Math.max(right.at(-1) ?? Infinity, ...places) : Infinity;
  return giving.filter((each, at) => at >= first && at <= last && isNear(at) && !named.includes(ownDigest(each)));
}
