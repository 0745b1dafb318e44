/** Reads who holds what in some scopes, whoever granted it. It needs Reader, and no policy. */
import type { Arm } from '../azure/arm.ts';
import { listAssignments, type Assignment } from '../azure/assignments.ts';
import type { Fault } from '../azure/fault.ts';
import { groupOf, isManagementGroup, isUnder, keyOf, rootOf } from '../azure/ids.ts';
import type { Resource } from '../azure/resources.ts';
import type { Role } from '../azure/roles.ts';
import { listDescendants, listSubscriptionDetails, type SubscriptionDetails } from '../azure/subscriptions.ts';
import type { Hierarchy } from '../policy/model.ts';
import { readIdentities } from './identities.ts';
import { assignmentId } from './model.ts';
import { readRoles } from './roles.ts';

export interface Subscription extends SubscriptionDetails {
  /** How many assignments count towards its limit. Absent if they could not all be listed. */
  used?: number;
}

export interface TenantAssignment extends Assignment {
  id: string;
  /** Absent if the role could not be read. */
  definition?: Role;
  /** Whether it lies above the scopes, and only reaches into them. */
  inherited: boolean;
}

/** Something that could not be read, and so is missing from the result in whole or part. */
export interface Gap {
  what: 'subscriptions' | 'assignments' | 'resources' | 'roles';
  scope: string;
  fault: Fault;
}

export interface Tenant {
  /** As given or, if none was, the subscriptions that the caller sees. */
  scopes: string[];
  /** Those that the scopes hold or lie in. */
  subscriptions: Subscription[];
  /** The other subscriptions that the caller sees. */
  elsewhere: SubscriptionDetails[];
  /** For the management groups among the scopes. */
  hierarchy: Hierarchy;
  /** For each subscription and management group read, the keys of the scopes that it inherits assignments from. */
  inheritsFrom: Record<string, string[]>;
  /** Those at, below and above the scopes, each once. */
  assignments: TenantAssignment[];
  /** All that have or use a managed identity, anywhere in `subscriptions`. */
  resources: Resource[];
  gaps: Gap[];
}

export async function readHierarchy(arm: Arm, managementGroups: string[], gaps: Gap[]): Promise<Hierarchy> {
  const hierarchy = new Map<string, Set<string>>();
  await Promise.all(
    managementGroups.map(async (scope) => {
      const { entries, fault } = await listDescendants(arm, scope);
      if (fault) gaps.push({ what: 'subscriptions', scope, fault });
      else hierarchy.set(keyOf(scope), new Set(entries));
    }),
  );
  return hierarchy;
}

/** The subscriptions and management groups to list, each with the scopes in it. One that is wholly in has itself. */
function byRoot(scopes: string[], hierarchy: Hierarchy): Map<string, string[]> {
  const roots = new Map<string, string[]>();
  const below = [...hierarchy.values()].flatMap((keys) => [...keys]);
  for (const scope of [...scopes, ...below]) roots.set(rootOf(scope), [...(roots.get(rootOf(scope)) ?? []), scope]);
  return roots;
}

const groupsAmong = (scopes: string[]): string[] => [...new Set(scopes.flatMap((scope) => groupOf(scope) ?? []))];

async function readAssignments(
  arm: Arm,
  roots: Map<string, string[]>,
  gaps: Gap[],
): Promise<Pick<Tenant, 'assignments' | 'inheritsFrom'> & { used: Map<string, number> }> {
  const assignments = new Map<string, TenantAssignment>();
  const inheritsFrom: Tenant['inheritsFrom'] = {};
  const used = new Map<string, number>();
  await Promise.all(
    [...roots].map(async ([root, scopes]) => {
      const { entries, fault, failedGroups } = await listAssignments(arm, root, groupsAmong(scopes));
      const above = new Set<string>();
      const own = new Set<string>();
      for (const row of entries) {
        const id = assignmentId(row);
        const home = rootOf(row.scope);
        if (home === root) own.add(row.name);
        else above.add(keyOf(row.scope));
        const inherited = !roots.get(home)?.some((scope) => isUnder(row.scope, scope));
        if (!inherited || home !== root || scopes.some((scope) => isUnder(scope, row.scope)))
          assignments.set(keyOf(id), { ...row, id, inherited });
      }
      inheritsFrom[root] = [...above];
      if (fault) gaps.push({ what: 'assignments', scope: root, fault });
      else if (!failedGroups) used.set(root, own.size);
    }),
  );
  return {
    assignments: [...assignments.keys()].sort().flatMap((key) => assignments.get(key) ?? []),
    inheritsFrom,
    used,
  };
}

/** `given` are checked ids of management groups, subscriptions, groups or resources. None means all that the caller sees. */
export async function readTenant(arm: Arm, given: string[]): Promise<Tenant> {
  const gaps: Gap[] = [];
  const [visible, hierarchy] = await Promise.all([
    listSubscriptionDetails(arm),
    readHierarchy(arm, given.filter(isManagementGroup), gaps),
  ]);
  if (visible.fault) gaps.push({ what: 'subscriptions', scope: '/', fault: visible.fault });
  const scopes = given.length > 0 ? given : visible.entries.map(({ id }) => id);
  const roots = byRoot(scopes, hierarchy);
  const ids = [...roots.keys()].filter((root) => !isManagementGroup(root)).sort();

  const [{ assignments, inheritsFrom, used }, resources] = await Promise.all([
    readAssignments(arm, roots, gaps),
    Promise.all(ids.map((id) => readIdentities(arm, id, groupsAmong(roots.get(id) ?? []), gaps))),
  ]);
  const roles = await readRoles(arm, assignments, ids[0] ?? scopes[0] ?? '', gaps);
  for (const assignment of assignments) assignment.definition = roles.get(assignment.role);

  const details = new Map(visible.entries.map((subscription) => [subscription.id, subscription]));
  return {
    scopes,
    subscriptions: ids.map((id) => ({ ...details.get(id), id, used: used.get(id) })),
    elsewhere: visible.entries.filter(({ id }) => !roots.has(id)),
    hierarchy,
    inheritsFrom,
    assignments,
    resources: resources.flat(),
    gaps,
  };
}
