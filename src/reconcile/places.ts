/** The subscriptions and management groups that a policy covers. */
import type { Arm } from '../azure/arm.ts';
import { groupOf, isManagementGroup, keyOf, rootOf } from '../azure/ids.ts';
import { listDescendants } from '../azure/resources.ts';
import type { Hierarchy, Policy } from '../policy/model.ts';
import { managementGroupsOf } from '../policy/scopes.ts';
import { findingOf, type Finding } from './change.ts';

export interface Places {
  hierarchy: Hierarchy;
  /** The keys of the subscriptions and management groups that hold anything inside `scopes`. */
  roots: Set<string>;
  /** The GUIDs of the subscriptions among them. */
  subscriptionIds: string[];
  findings: Finding[];
}

/** The resource groups that `scopes` names in a subscription, unless it names the whole subscription. */
export function groupsIn(scopes: string[], root: string): string[] {
  return scopes.some((scope) => keyOf(scope) === root)
    ? []
    : scopes.filter((scope) => groupOf(scope) && rootOf(scope) === root);
}

export async function readPlaces(arm: Arm, policy: Policy): Promise<Places> {
  const hierarchy = new Map<string, Set<string>>();
  const findings: Finding[] = [];
  await Promise.all(
    managementGroupsOf(policy).map(async (group) => {
      const { rows, fault } = await listDescendants(arm, group);
      const consequence = 'Nothing that depends on this management group is granted or revoked';
      if (fault) findings.push(findingOf(fault, group, `${consequence}, as it could not be listed`));
      // An empty 200 is one of the ways in which a listing fails.
      else if (rows.length === 0)
        findings.push({
          level: 'note',
          resource: group,
          code: 'EmptyManagementGroup',
          message: `${consequence}, as it lists as empty.`,
        });
      else hierarchy.set(group, new Set(rows));
    }),
  );
  const roots = new Set(policy.scopes.flatMap((scope) => [rootOf(scope), ...(hierarchy.get(keyOf(scope)) ?? [])]));
  const subscriptionIds = [...roots]
    .filter((root) => !isManagementGroup(root))
    .map((root) => root.slice('/subscriptions/'.length));
  return { hierarchy, roots, subscriptionIds, findings };
}
