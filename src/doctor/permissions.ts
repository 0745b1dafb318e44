/** What a principal may do at a scope. */
import type { Arm } from '../azure/arm.ts';
import { listAssignments } from '../azure/assignments.ts';
import { Fault } from '../azure/fault.ts';
import { isUnder, keyOf, rootOf, toPath } from '../azure/ids.ts';
import { readRole } from '../azure/roles.ts';
import type { Hierarchy, Permissions } from '../policy/model.ts';

export type Permission = Permissions & { condition?: string };

/** The caller's own, as Azure works them out, groups included. */
export async function ownPermissions(arm: Arm, scope: string): Promise<Permission[] | Fault> {
  const { rows, fault } = await arm.list(
    `${toPath(scope)}/providers/Microsoft.Authorization/permissions?api-version=2022-04-01`,
    ({ actions, notActions, condition }: Partial<Permission>): Permission => ({
      actions: actions ?? [],
      notActions: notActions ?? [],
      dataActions: [],
      notDataActions: [],
      condition,
    }),
  );
  return fault?.status === 403 ? [] : (fault ?? rows);
}

/** Azure answers that question only for the caller, so another's are pieced together from its own assignments. */
export async function permissionsOf(
  arm: Arm,
  principal: string,
  scope: string,
  hierarchy: Hierarchy,
): Promise<Permission[] | Fault> {
  const { rows, fault } = await listAssignments(arm, scope, [], principal);
  if (fault) return fault;
  const isBelow = (id: string): boolean =>
    keyOf(id) !== keyOf(scope) && (isUnder(id, scope) || hierarchy.get(keyOf(scope))?.has(rootOf(id)) === true);
  const permissions: Permission[] = [];
  for (const { role: guid, condition } of rows.filter((row) => !isBelow(row.scope))) {
    const role = await readRole(arm, scope, guid);
    if (role instanceof Fault) return role;
    if (role !== 'gone') permissions.push(...role.permissions.map((block) => ({ ...block, condition })));
  }
  return permissions;
}
