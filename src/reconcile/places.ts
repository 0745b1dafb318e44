/** The subscriptions and management groups that a policy covers. */
import type { Arm } from '../azure/arm.ts';
import { groupOf, isManagementGroup, keyOf, rootOf } from '../azure/ids.ts';
import { Fault } from '../azure/fault.ts';
import { hasChildren, listDescendants, listSubscriptions } from '../azure/resources.ts';
import type { Hierarchy, Policy } from '../policy/model.ts';
import { managementGroupsOf } from '../policy/scopes.ts';
import { asNote, findingOf, type Finding } from './change.ts';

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

async function readDescendants(arm: Arm, group: string): Promise<string[] | Fault> {
  const { rows, fault } = await listDescendants(arm, group);
  if (fault || rows.length > 0) return fault ?? rows;
  // An empty 200 is one of the ways in which a listing fails.
  const children = await hasChildren(arm, group);
  if (children === true) return new Fault('BadListing', 'The listing is empty, but the group is not.', 502);
  return children || rows;
}

export async function readPlaces(arm: Arm, policy: Policy): Promise<Places> {
  const hierarchy = new Map<string, Set<string>>();
  const findings: Finding[] = [];
  await Promise.all(
    managementGroupsOf(policy).map(async (group) => {
      const below = await readDescendants(arm, group);
      const consequence =
        'Nothing that depends on this management group is granted or revoked, as it could not be listed';
      if (below instanceof Fault) findings.push(findingOf(below, group, consequence));
      else hierarchy.set(group, new Set(below));
    }),
  );
  const roots = new Set(policy.scopes.flatMap((scope) => [rootOf(scope), ...(hierarchy.get(keyOf(scope)) ?? [])]));
  const subscriptionIds = [...roots]
    .filter((root) => !isManagementGroup(root))
    .map((root) => root.slice('/subscriptions/'.length));
  return { hierarchy, roots, subscriptionIds, findings };
}

/** Visits the roots, and every other subscription that the credential can see. */
export async function everywhere(
  arm: Arm,
  { roots }: Places,
  visit: (root: string) => Promise<void>,
  findings: Finding[],
): Promise<void> {
  async function visitOutside(): Promise<void> {
    const { rows, fault } = await listSubscriptions(arm);
    const consequence = 'Leftovers outside `scopes` were not looked for, as subscriptions could not be listed';
    if (fault) findings.push(findingOf(fault, '/subscriptions', consequence));
    await Promise.all(rows.filter((root) => !roots.has(root)).map(visit));
  }
  await Promise.all([...Array.from(roots, visit), visitOutside()]);
}

/** Outside `scopes` we may well have no rights, so only a passing fault is held against a run, and only a `thorough` one. */
export function softenOutside({ roots }: Places, finding: Finding, thorough = false): Finding {
  return roots.has(finding.resource) || (thorough && finding.wait) ? finding : asNote(finding);
}
