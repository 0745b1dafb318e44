/** What a principal may do at a scope. */
import * as z from 'zod/mini';
import type { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { lastSegment, toPath } from '../azure/ids.ts';
import { checked, optionalText } from '../azure/replies.ts';
import { readRole, type Permissions } from '../azure/roles.ts';
import { actionOf, VERBS } from '../deployment/delegation.ts';
import { allows } from '../policy/privilege.ts';

export type Permission = Permissions & { condition?: string };

const ASSIGNING = VERBS.map(actionOf);

const ASSIGNMENT = z.object({ properties: z.object({ roleDefinitionId: z.string(), condition: optionalText }) });

const ACTIONS = z.nullish(z.array(z.string()));
const PERMISSION = z.object({ actions: ACTIONS, notActions: ACTIONS });

const mayAssign = (held: Permission[]): boolean => ASSIGNING.some((action) => allows(held, action));

/** Pieced together from the assignments, at or above the scope, of the principal and of its groups. */
export async function permissionsOf(arm: Arm, principal: string, scope: string): Promise<Permission[] | Fault> {
  const filter = encodeURIComponent(`atScope() and assignedTo('${principal}')`);
  const { entries, fault } = await arm.list(
    `${toPath(scope)}/providers/Microsoft.Authorization/roleAssignments?api-version=2022-04-01&$filter=${filter}`,
    checked(ASSIGNMENT, ({ properties }) => ({
      guid: lastSegment(properties.roleDefinitionId),
      condition: properties.condition || undefined,
    })),
  );
  if (fault) return fault;
  const permissions: Permission[] = [];
  for (const { guid, condition } of entries) {
    const role = await readRole(arm, scope, guid);
    if (role instanceof Fault) return role;
    if (role !== 'gone') permissions.push(...role.permissions.map((block) => ({ ...block, condition })));
  }
  return permissions;
}

/** The caller's own. Azure's answer has no conditions, so the right to assign is taken from the assignments. */
export async function ownPermissions(
  arm: Arm,
  caller: string | undefined,
  scope: string,
): Promise<Permission[] | Fault> {
  const { entries, fault } = await arm.list(
    `${toPath(scope)}/providers/Microsoft.Authorization/permissions?api-version=2022-04-01`,
    checked(PERMISSION, ({ actions, notActions }): Permission => ({
      actions: actions ?? [],
      notActions: notActions ?? [],
      dataActions: [],
      notDataActions: [],
    })),
  );
  if (fault) return fault.status === 403 ? [] : fault;
  if (!caller || !mayAssign(entries)) return entries;
  const assigned = await permissionsOf(arm, caller, scope);
  if (assigned instanceof Fault) return assigned;
  // A right that comes through Azure Lighthouse shows in no assignment.
  if (!mayAssign(assigned)) return entries;
  return [...entries.map((block) => ({ ...block, notActions: [...block.notActions, ...ASSIGNING] })), ...assigned];
}
