/** Finds the roles that some assignments name, in few requests. */
import type { Arm } from '../azure/arm.ts';
import type { Assignment } from '../azure/assignments.ts';
import { Fault } from '../azure/fault.ts';
import { rootOf } from '../azure/ids.ts';
import { listRoles, readRole, type Role } from '../azure/roles.ts';
import type { Gap } from './tenant.ts';

/** By GUID. `home` is a scope at which the built-in roles can be listed. */
export async function readRoles(
  arm: Arm,
  assignments: Assignment[],
  home: string,
  gaps: Gap[],
): Promise<Map<string, Role>> {
  const roles = new Map<string, Role>();
  const list = async (scope: string, type: string): Promise<void> => {
    for (const role of (await listRoles(arm, scope, 'type', type)).entries) roles.set(role.guid, role);
  };
  const placed = new Map(assignments.map(({ role, scope }) => [role, scope === '/' ? home : scope]));
  /** Each role that is still missing, with one scope at which it is assigned. */
  const missing = (): [string, string][] => [...placed].filter(([guid]) => !roles.has(guid));

  if (assignments.length > 0) await list(home, 'BuiltInRole');
  await Promise.all([...new Set(missing().map(([, scope]) => rootOf(scope)))].map((root) => list(root, 'CustomRole')));
  // A listing leaves out a role that is assignable only further down, and may have been forbidden.
  await Promise.all(
    missing().map(async ([guid, scope]) => {
      const role = await readRole(arm, scope, guid);
      if (role instanceof Fault) gaps.push({ what: 'roles', scope, fault: role });
      else if (role !== 'gone') roles.set(guid, role);
    }),
  );
  return roles;
}
