/** The boundary that `scopes` draws. */
import { groupOf, isManagementGroup, keyOf, rootOf } from '../azure/ids.ts';
import { oncePer } from '../once.ts';
import type { Hierarchy, Policy, Verdict } from './model.ts';

const boundaryOf = oncePer(({ scopes }: Policy) => ({
  keys: new Set(scopes.map(keyOf)),
  managementGroups: scopes.filter(isManagementGroup).map(keyOf),
}));

/** `unknown` when only a management group that could not be read might hold the id. */
export function withinScopes(policy: Policy, id: string, hierarchy: Hierarchy): Verdict {
  const { keys, managementGroups } = boundaryOf(policy);
  const root = rootOf(id);
  if (keys.has(root) || keys.has(keyOf(groupOf(id) ?? root))) return 'yes';
  if (managementGroups.some((group) => hierarchy.get(group)?.has(root))) return 'yes';
  return managementGroups.every((group) => hierarchy.has(group)) ? 'no' : 'unknown';
}

/** The keys of the management groups that the hierarchy must describe. */
export function managementGroupsOf({ scopes, rules }: Policy): string[] {
  const named = [...scopes, ...rules.flatMap(({ match }) => match.in)];
  return [...new Set(named.filter(isManagementGroup).map(keyOf))];
}
