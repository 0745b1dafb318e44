/** How our custom roles are named and marked. */
import { tryScope } from '../../azure/ids.ts';
import type { Role } from '../../azure/roles.ts';
import { derivedName, readMark, writeMark } from '../mark.ts';

/** The scope is left out: a role's name is unique in the tenant, so a role that changes scope must stay the same role. */
export function roleGuid(owner: string, name: string): string {
  return derivedName(owner, 'role', name);
}

/** The scope is kept because Azure does not say where a role must be addressed. */
export function describeRole(owner: string, scope: string): string {
  return writeMark(owner, { scope });
}

/** Returns where to address the role, if it is ours. */
export function homeOf(owner: string, role: Role): string | undefined {
  const mark = readMark(role.description);
  if (role.builtIn || mark?.newer || (mark?.owner !== owner && role.guid !== roleGuid(owner, role.name)))
    return undefined;
  return [mark?.fields.scope ?? '', ...role.assignableScopes].find((scope) => typeof tryScope(scope) !== 'string');
}

/** The key of the memo that says how this run left a role. Reads of a new role come and go for a while. */
export const roleWritten = (guid: string): string => `role ${guid}`;
