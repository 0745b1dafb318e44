/** Role assignments on the wire. */
import { filterBy, type Arm, type Listing } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { isManagementGroup, keyOf, lastSegment, rootOf, toPath } from './ids.ts';
import { isAbsent } from './remedies.ts';

const COLLECTION = '/providers/Microsoft.Authorization/roleAssignments';
const VERSION = 'api-version=2022-04-01';

/** Per subscription; Azure does not raise it. */
export const ASSIGNMENT_LIMIT = 5000;

export interface Assignment {
  name: string;
  scope: string;
  /** Lower case. */
  principal: string;
  /** The lower-case GUID: the rest of a role's id follows the URL that was asked. */
  role: string;
  condition?: string;
  description?: string;
  createdAt: number;
}

interface Body {
  name: string;
  properties: {
    scope: string;
    principalId: string;
    roleDefinitionId: string;
    condition?: string | null;
    description?: string | null;
    createdOn?: string | null;
    updatedOn?: string | null;
  };
}

function toAssignment({ name, properties }: Body): Assignment {
  return {
    name,
    scope: properties.scope,
    principal: keyOf(properties.principalId),
    role: keyOf(lastSegment(properties.roleDefinitionId)),
    condition: properties.condition || undefined,
    description: properties.description || undefined,
    createdAt: Date.parse(properties.createdOn ?? properties.updatedOn ?? ''),
  };
}

/** Those at, above and below a scope; or at and above a management group. `groups` are tried if the scope is forbidden. */
export function listAssignments(
  arm: Arm,
  scope: string,
  groups: string[],
  principal?: string,
): Promise<Listing<Assignment>> {
  const filter = principal
    ? `&${filterBy('principalId', principal)}`
    : isManagementGroup(scope)
      ? '&$filter=atScope()'
      : '';
  return arm.listUnder(scope, groups, `${COLLECTION}?${VERSION}${filter}`, toAssignment);
}

export async function readAssignment(
  arm: Arm,
  { scope, name }: Pick<Assignment, 'scope' | 'name'>,
): Promise<Assignment | 'gone' | Fault> {
  const body = await arm.get<Body>(`${toPath(`${scope}${COLLECTION}/${name}`)}?${VERSION}`);
  if (body instanceof Fault) return isAbsent(body) ? 'gone' : body;
  return body.properties ? toAssignment(body) : badReply('role assignment');
}

/**
 * Returns the fault that a write at this scope would meet for want of its target. Asking for the scope's
 * assignments works for any type of target, and anything but a plain "not found" leaves the write to decide.
 */
export async function probeTarget(arm: Arm, scope: string): Promise<Fault | undefined> {
  const reply = await arm.get(`${toPath(scope)}${COLLECTION}?${VERSION}&$filter=atScope()`);
  return reply instanceof Fault && isAbsent(reply) ? reply : undefined;
}

/** The SDK puts a scope into the URL as it is, after a slash of its own. */
export const sdkScope = (scope: string): string => toPath(scope).slice(1);

export async function putAssignment(arm: Arm, assignment: Assignment): Promise<Fault | undefined> {
  const { name, scope, principal, role, condition, description } = assignment;
  const prefix = isManagementGroup(scope) ? '' : rootOf(scope);
  const body = {
    roleDefinitionId: `${prefix}/providers/Microsoft.Authorization/roleDefinitions/${role}`,
    principalId: principal,
    // It spares a new identity the wait for the directory, and the app's own condition demands it.
    principalType: 'ServicePrincipal',
    description,
    ...(condition && { condition, conditionVersion: '2.0' }),
  };
  const reply = await arm.call('writes', `${scope}/${name}`, (options) =>
    arm.clients.authorization.roleAssignments.create(sdkScope(scope), name, body, options),
  );
  return reply instanceof Fault ? reply : undefined;
}

/** Returns whether it was still there. */
export async function deleteAssignment(arm: Arm, { scope, name }: Assignment): Promise<boolean | Fault> {
  let attempts = 0;
  const reply = await arm.call('deletes', `${scope}/${name}`, (options) => {
    attempts += 1;
    return arm.clients.authorization.roleAssignments.delete(sdkScope(scope), name, options);
  });
  if (reply instanceof Fault) return reply.code === 'RoleAssignmentNotFound' ? false : reply;
  // A 204 to a retry follows our own attempt, whose reply was lost.
  return reply.name !== undefined || attempts > 1;
}
