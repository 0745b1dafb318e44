/** Builds and checks the policy's `roles`. */
import type * as z from 'zod/mini';
import { GUID, isManagementGroup, keyOf } from '../azure/ids.ts';
import type { Boundary } from './boundary.ts';
import type { CustomRole } from './model.ts';
import { privilegedBuiltIn } from './privilege.ts';
import { quote, under, type Report } from './problems.ts';
import { roleSchema } from './schema.ts';
import { partsOf } from './validate.ts';
import { trimSlash } from './values.ts';

function buildRole(typed: z.output<typeof roleSchema>, boundary: Boundary, report: Report): CustomRole {
  const { name, actions = [], notActions = [], dataActions = [], notDataActions = [] } = typed;
  const scope = trimSlash(typed.scope);
  const listed = [scope, ...(typed.assignableScopes ?? []).map(trimSlash)];
  const assignableScopes = [
    ...new Map(listed.map((id) => [keyOf(id), keyOf(id) === keyOf(scope) ? scope : id])).values(),
  ];

  if (GUID.test(name) || privilegedBuiltIn(name)) {
    report(['name'], `a grant could not tell ${quote(name)} from another role. Choose another name.`);
  }
  if (actions.length + dataActions.length === 0) report([], 'this role allows nothing. Add actions or dataActions.');
  if (assignableScopes.filter(isManagementGroup).length > 1) {
    report(['assignableScopes'], 'Azure allows a role only one management group. Use one that holds the others.');
  }
  for (const [index, id] of listed.entries()) {
    if (!boundary.excludes(id)) continue;
    const path = index === 0 ? ['scope'] : ['assignableScopes', index - 1];
    report(path, `${quote(id)} is outside "scopes". Add it to "scopes", or move the role.`);
  }
  return { name, scope, assignableScopes, actions, notActions, dataActions, notDataActions };
}

/** The roles by lower-case name. */
export function buildRoles(data: unknown, boundary: Boundary, report: Report): Map<string, CustomRole> {
  const roles = new Map<string, CustomRole>();
  for (const [index, typed] of partsOf(roleSchema, data).entries()) {
    if (!typed) continue;
    const key = typed.name.toLowerCase();
    if (roles.has(key)) report([index, 'name'], `another role is named ${quote(typed.name)}. Rename or remove one.`);
    roles.set(key, buildRole(typed, boundary, under(report, index)));
  }
  return roles;
}
