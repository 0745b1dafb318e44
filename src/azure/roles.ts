/** Role definitions on the wire. A role is always addressed at a scope: the id of a management group's role has none. */
import * as z from 'zod/mini';
import { filterBy, type Arm, type Listing } from './arm.ts';
import { sdkScope } from './assignments.ts';
import { Fault } from './fault.ts';
import { keyOf, toPath } from './ids.ts';
import { isAbsent } from './remedies.ts';
import { checked, converted, optionalText } from './replies.ts';

const COLLECTION = '/providers/Microsoft.Authorization/roleDefinitions';
const VERSION = 'api-version=2022-04-01';

export type Permissions = Record<'actions' | 'notActions' | 'dataActions' | 'notDataActions', string[]>;

export interface Role {
  guid: string;
  name: string;
  builtIn: boolean;
  description: string;
  permissions: Permissions[];
  assignableScopes: string[];
}

const TEXTS = z.nullish(z.array(z.string()));

const BODY = z.object({
  name: z.string(),
  properties: z.object({
    roleName: z.string(),
    type: z.string(),
    description: optionalText,
    permissions: z.nullish(
      z.array(z.object({ actions: TEXTS, notActions: TEXTS, dataActions: TEXTS, notDataActions: TEXTS })),
    ),
    assignableScopes: TEXTS,
  }),
});

const toRole = checked(BODY, ({ name, properties }): Role => ({
  guid: keyOf(name),
  name: properties.roleName.trim(),
  builtIn: properties.type === 'BuiltInRole',
  description: properties.description ?? '',
  permissions: (properties.permissions ?? []).map((block) => ({
    actions: block.actions ?? [],
    notActions: block.notActions ?? [],
    dataActions: block.dataActions ?? [],
    notDataActions: block.notDataActions ?? [],
  })),
  assignableScopes: properties.assignableScopes ?? [],
}));

export function roleId(scope: string, guid: string): string {
  return `${scope}${COLLECTION}/${guid}`;
}

/** The roles visible at a scope: all of them, or those whose field has a value. */
export function listRoles(
  arm: Arm,
  scope: string,
  ...only: [] | [field: 'type' | 'roleName', value: string]
): Promise<Listing<Role>> {
  return arm.list(
    `${toPath(scope)}${COLLECTION}?${VERSION}${only.length === 2 ? `&${filterBy(...only)}` : ''}`,
    toRole,
  );
}

/** The custom roles that can be assigned at a scope or, where Azure takes the filter, anywhere below it. */
export async function listCustomRoles(arm: Arm, scope: string): Promise<Listing<Role>> {
  const filter = encodeURIComponent("atScopeAndBelow() and type eq 'CustomRole'");
  const listing = await arm.list(`${toPath(scope)}${COLLECTION}?${VERSION}&$filter=${filter}`, toRole);
  return listing.fault?.status === 400 ? listRoles(arm, scope, 'type', 'CustomRole') : listing;
}

export async function findRole(arm: Arm, scope: string, name: string): Promise<Role | 'gone' | Fault> {
  // The name of one built-in role ends in a space, which nobody can see or would type.
  for (const spelling of [name, `${name} `]) {
    const { entries, fault } = await listRoles(arm, scope, 'roleName', spelling);
    const found = entries.find((role) => keyOf(role.name) === keyOf(name));
    if (found) return found;
    if (fault) return isAbsent(fault) ? 'gone' : fault;
  }
  return 'gone';
}

export async function readRole(arm: Arm, scope: string, guid: string): Promise<Role | 'gone' | Fault> {
  const body = await arm.get(`${toPath(roleId(scope, guid))}?${VERSION}`);
  return body instanceof Fault && isAbsent(body) ? 'gone' : converted(body, toRole, 'role');
}

/** Not through the SDK, which throws when Azure answers 200. */
export async function putRole(arm: Arm, scope: string, role: Role): Promise<Fault | undefined> {
  const { name: roleName, description, permissions, assignableScopes } = role;
  const properties = { roleName, type: 'CustomRole', description, permissions, assignableScopes };
  const reply = await arm.request('PUT', `${toPath(roleId(scope, role.guid))}?${VERSION}`, { properties });
  return reply instanceof Fault ? reply : undefined;
}

export async function deleteRole(arm: Arm, scope: string, guid: string): Promise<Fault | undefined> {
  const reply = await arm.call('deletes', roleId(scope, guid), (options) =>
    arm.clients.authorization.roleDefinitions.delete(sdkScope(scope), guid, options),
  );
  return reply instanceof Fault && !isAbsent(reply) ? reply : undefined;
}
