/** Role assignments on the wire. */
import * as z from 'zod/mini';
import { filterBy, type Arm, type Listing } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { groupOf, isManagementGroup, keyOf, lastSegment, rootOf, toPath } from './ids.ts';
import { mayBeDelegated } from './lighthouse.ts';
import type { CallOptions } from './pacer.ts';
import { isAbsent } from './remedies.ts';
import { checked, converted, optionalText } from './replies.ts';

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
  updatedAt?: number;
  /** As Azure spells it. A write without one is for a `ServicePrincipal`. */
  principalType?: string;
  /** Under Azure Lighthouse, the id of the resource whose identity the principal is. */
  delegatedTo?: string;
}

const BODY = z.object({
  name: z.string(),
  properties: z.object({
    scope: z.string(),
    principalId: z.string(),
    roleDefinitionId: z.string(),
    principalType: optionalText,
    delegatedManagedIdentityResourceId: optionalText,
    condition: optionalText,
    description: optionalText,
    createdOn: optionalText,
    updatedOn: optionalText,
  }),
});

const toAssignment = checked(BODY, ({ name, properties }): Assignment => ({
  name,
  scope: properties.scope,
  principal: keyOf(properties.principalId),
  role: keyOf(lastSegment(properties.roleDefinitionId)),
  condition: properties.condition || undefined,
  description: properties.description || undefined,
  createdAt: Date.parse(properties.createdOn ?? properties.updatedOn ?? ''),
  updatedAt: Date.parse(properties.updatedOn ?? '') || undefined,
  principalType: properties.principalType || undefined,
  delegatedTo: properties.delegatedManagedIdentityResourceId || undefined,
}));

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
  return arm.listUnder(scope, groups, `${COLLECTION}?${VERSION}${filter}`, toAssignment, !principal);
}

export function listAtAndAbove(arm: Arm, scope: string): Promise<Listing<Assignment>> {
  return arm.list(`${toPath(scope)}${COLLECTION}?${VERSION}&$filter=atScope()`, toAssignment);
}

const toCount = checked(
  z.object({ roleAssignmentsCurrentCount: z.number() }),
  (body) => body.roleAssignmentsCurrentCount,
);

/** How many count toward a subscription's limit, as the portal shows it. No stable version has this. */
export async function countAssignments(arm: Arm, subscription: string): Promise<number | Fault> {
  const body = await arm.get(`${toPath(subscription)}${COLLECTION}UsageMetrics?api-version=2019-08-01-preview`);
  return converted(body, toCount, 'count of role assignments');
}

export async function readAssignment(
  arm: Arm,
  { scope, name }: Pick<Assignment, 'scope' | 'name'>,
): Promise<Assignment | 'gone' | Fault> {
  const body = await arm.get(`${toPath(`${scope}${COLLECTION}/${name}`)}?${VERSION}`);
  return body instanceof Fault && isAbsent(body) ? 'gone' : converted(body, toAssignment, 'role assignment');
}

/** The SDK puts a scope into the URL as it is, after a slash of its own. */
export const sdkScope = (scope: string): string => toPath(scope).slice(1);

function write(arm: Arm, assignment: Assignment): Promise<Fault | undefined> {
  const { name, scope, principal, role, condition, description, principalType, delegatedTo } = assignment;
  const prefix = isManagementGroup(scope) ? '' : rootOf(scope);
  const body = {
    roleDefinitionId: `${prefix}/providers/Microsoft.Authorization/roleDefinitions/${role}`,
    principalId: principal,
    // It spares a new identity the wait for the directory, and the app's own condition demands it.
    principalType: principalType ?? 'ServicePrincipal',
    delegatedManagedIdentityResourceId: delegatedTo,
    description,
    ...(condition && { condition, conditionVersion: '2.0' }),
  };
  return arm.call('writes', `${scope}/${name}`, async (options) => {
    const made = await arm.clients.authorization.roleAssignments.create(sdkScope(scope), name, body, options);
    return made.name ? undefined : badReply('role assignment');
  });
}

/** `holderId` is the resource whose identity the principal is. Another tenant's subscription demands it. */
export async function putAssignment(arm: Arm, assignment: Assignment, holderId?: string): Promise<Fault | undefined> {
  if (!holderId || assignment.delegatedTo) return write(arm, assignment);
  const subscription = rootOf(holderId);
  const delegated = { ...assignment, delegatedTo: holderId };
  if (arm.clients.delegated.get(subscription)) return write(arm, delegated);
  const refusal = await write(arm, assignment);
  if (refusal?.code !== 'AuthorizationFailed' || !(await mayBeDelegated(arm, subscription))) return refusal;
  const fault = await write(arm, delegated);
  return refusal.uncertain ? fault?.asUncertain() : fault;
}

/** A right that was given on the target goes with the target, and then only a scope above can tell what is left. */
async function isGone(arm: Arm, assignment: Assignment): Promise<boolean> {
  const { scope, name } = assignment;
  const direct = await readAssignment(arm, assignment);
  if (!(direct instanceof Fault)) return direct === 'gone';
  if (direct.status !== 403) return false;
  for (const parent of [groupOf(scope), rootOf(scope)]) {
    if (!parent || keyOf(parent) === keyOf(scope)) continue;
    // Not by principal: that listing shows a deleted assignment for ten minutes more.
    const { entries, fault } = await listAssignments(arm, parent, []);
    if (!fault) return !entries.some((listed) => keyOf(listed.name) === keyOf(name));
  }
  return false;
}

/** Returns whether it was still there. If an attempt's reply was lost, it counts as there. */
export async function deleteAssignment(arm: Arm, assignment: Assignment): Promise<boolean | Fault> {
  const { scope, name } = assignment;
  const result = await arm.call('deletes', `${scope}/${name}`, async (options, uncertain) => {
    let status = 0;
    const onResponse: CallOptions['onResponse'] = (reply) => {
      status = reply.status;
      options.onResponse(reply);
    };
    const { roleAssignments } = arm.clients.authorization;
    const deleted = await roleAssignments.delete(sdkScope(scope), name, { ...options, onResponse });
    if (status === 204) return uncertain;
    return deleted.name ? true : badReply('role assignment');
  });
  if (!(result instanceof Fault)) return result;
  const gone = result.code === 'RoleAssignmentNotFound' || (result.status === 403 && (await isGone(arm, assignment)));
  return gone ? result.uncertain : result;
}
