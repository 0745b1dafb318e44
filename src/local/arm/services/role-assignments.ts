import { authorize, forbidden, requireGroup, requireScope, requireUnlocked, withGroups } from '../access.ts';
import { assignmentId, tripleOf, type Assignment } from '../assignment-store.ts';
import { TENANT } from '../callers.ts';
import type { Attributes } from '../conditions.ts';
import { bodyOf, filtersOf, page, Refusal, reply, type Call, type HttpResponse, type Route } from '../http.ts';
import { isWithin, keyOf, managementGroupOf, nameOf, subscriptionOf } from '../paths.ts';
import type { State } from '../state.ts';
import { subscriptionKind } from '../subscriptions.ts';
import { descendantsOf } from './containers.ts';
import { isAssignable, roleIdPrefix, roleNotFound } from './role-definitions.ts';

const TYPE = 'Microsoft.Authorization/roleAssignments';
const GUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const compact = (guid: string): string => guid.replaceAll('-', '');

const render = (rolePrefix: string, row: Assignment, createdBy: string | null = row.createdBy): object => ({
  id: assignmentId(row),
  name: row.name,
  type: TYPE,
  properties: {
    roleDefinitionId: rolePrefix + row.roleGuid,
    principalId: row.principalId,
    principalType: row.principalType,
    scope: row.scope || '/',
    condition: row.condition,
    conditionVersion: row.condition && '2.0',
    description: row.description,
    createdOn: row.createdOn,
    updatedOn: row.updatedOn,
    createdBy,
    updatedBy: row.updatedBy,
    delegatedManagedIdentityResourceId: row.delegatedTo ?? null,
  },
});

function attributesOf(source: 'request' | 'resource', row: Partial<Assignment>): Attributes {
  const attribute = (name: string): string => `@${source}[${TYPE}:${name}]`.toLowerCase();
  return {
    [attribute('RoleDefinitionId')]: row.roleGuid,
    [attribute('PrincipalId')]: row.principalId,
    [attribute('PrincipalType')]: row.principalType?.toLowerCase(),
  };
}

function find({ state }: Call, scope: string, name: string): Assignment | undefined {
  const row = state.assignments.byName.get(keyOf(name));
  return row?.scopeKey === keyOf(scope) ? row : undefined;
}

function list(call: Call, scope: string): HttpResponse {
  const { state } = call;
  const { listLagMs, missingScopeIs404, managementGroupListsDescend } = state.options;
  authorize(call, `${TYPE}/read`, scope);
  if (missingScopeIs404) requireScope(call, scope);
  const filters = filtersOf(call, ['atscope', 'principalid', 'assignedto']);
  const goesBelow = !filters.has('atscope');
  const assignedTo = filters.get('assignedto');
  const principalId = filters.get('principalid');
  const principals = assignedTo === undefined ? undefined : withGroups(state, assignedTo);

  const key = keyOf(scope);
  const rowsIn = (container: string): Assignment[] => state.assignments.tableFor(container).list(listLagMs);
  const descends = goesBelow && managementGroupListsDescend && managementGroupOf(scope);
  const rows = [
    ...state.lineage(scope).slice(1).flatMap(rowsIn),
    ...rowsIn(scope).filter(({ scopeKey }) => isWithin(key, scopeKey) || (goesBelow && isWithin(scopeKey, key))),
    ...(descends ? descendantsOf(state, scope).flatMap(({ id }) => rowsIn(id)) : []),
  ].filter(
    (row) => (principalId ?? row.principalId) === row.principalId && principals?.includes(row.principalId) !== false,
  );
  const rolePrefix = roleIdPrefix(scope);
  return page(call, rows, (row) => render(rolePrefix, row));
}

function usage(call: Call, subscription: string): HttpResponse {
  authorize(call, `${TYPE}/read`, subscription);
  const { assignments, options } = call.state;
  const [limit, count] = [options.assignmentLimit, assignments.tableFor(subscription).size];
  return reply(200, {
    subscriptionId: nameOf(subscription),
    roleAssignmentsLimit: limit,
    roleAssignmentsCurrentCount: count,
    roleAssignmentsRemainingCount: limit - count,
  });
}

function get(call: Call, scope: string, name: string): HttpResponse {
  authorize(call, `${TYPE}/read`, scope);
  const row = find(call, scope, name);
  if (row) return reply(200, render(roleIdPrefix(scope), row));
  if (call.state.options.missingScopeIs404) requireScope(call, scope);
  throw new Refusal(404, 'RoleAssignmentNotFound', `The role assignment '${name}' is not found.`);
}

type Sent = Record<'roleDefinitionId' | 'principalId' | 'principalType', string> &
  Record<'description' | 'condition' | 'conditionVersion' | 'delegatedManagedIdentityResourceId', string | null>;

function put(call: Call, scope: string, name: string): HttpResponse {
  const { state, caller } = call;
  const sent = bodyOf<Sent>(call).properties;
  const principalId = keyOf(sent.principalId ?? '');
  const roleGuid = nameOf(keyOf(sent.roleDefinitionId ?? ''));
  const principalType = sent.principalType ?? undefined;
  authorize(call, `${TYPE}/write`, scope, attributesOf('request', { roleGuid, principalId, principalType }));
  const delegatedTo = sent.delegatedManagedIdentityResourceId ?? undefined;
  if (!delegatedTo && subscriptionKind(state, scope) === 'delegated') throw forbidden(call, `${TYPE}/write`, scope);
  requireScope(call, scope);
  requireUnlocked(call);
  requireValid(name, sent);

  const now = new Date(state.now()).toISOString();
  const edit = {
    description: sent.description ?? null,
    condition: sent.condition || null,
    delegatedTo,
    updatedOn: now,
    updatedBy: caller.objectId,
  };
  const triple = { scopeKey: keyOf(scope), roleGuid, principalId };
  const previous = state.assignments.byName.get(keyOf(name));
  if (previous && tripleOf(previous) !== tripleOf(triple)) {
    const message = 'Tenant ID, application ID, principal ID, and scope are not allowed to be updated.';
    throw new Refusal(400, 'RoleAssignmentUpdateNotPermitted', message);
  }
  const row: Assignment = {
    ...(previous ?? {
      ...triple,
      order: state.next(),
      name: keyOf(name),
      scope,
      principalType: checkedPrincipalType(state, principalId, principalType),
      createdOn: now,
      createdBy: caller.objectId,
    }),
    ...edit,
  };
  if (!previous) requireGrantable(state, row);
  state.assignments.save(row);
  state.emit(assignmentId(row), `${TYPE}/write`, caller);

  const isRepeat = previous?.description === row.description && previous.condition === row.condition;
  // The reply never shows the stored `createdOn` or `createdBy`.
  const body = render(roleIdPrefix(scope), { ...row, createdOn: now }, null);
  return reply(isRepeat ? state.options.repeatPutStatus : 201, body);
}

function requireValid(name: string, { principalId, description, condition, conditionVersion }: Partial<Sent>): void {
  if (!GUID.test(keyOf(name)))
    throw new Refusal(400, 'InvalidRoleAssignmentId', `The role assignment ID '${name}' is not a GUID.`);
  if (!GUID.test(keyOf(principalId ?? '')))
    throw new Refusal(400, 'InvalidPrincipalId', `The principal ID '${principalId}' is not a GUID.`);
  if (description && description.length > 2048)
    throw new Refusal(400, 'InvalidCreateOrUpdateRoleAssignmentRequest', 'The description is too long.');
  if (condition ? condition.length > 8192 || (conditionVersion ?? '2.0') !== '2.0' : conditionVersion)
    throw new Refusal(400, 'InvalidCreateOrUpdateRoleAssignmentRequest', 'The condition or its version is not valid.');
}

const hasReplicated = ({ options }: State, { createdAt }: { createdAt: number }): boolean =>
  options.replicationMs === 0 || createdAt + options.replicationMs <= Date.now();

/** With a stated type, Azure accepts a principal that it cannot find, even one that never existed. */
function checkedPrincipalType(state: State, id: string, stated?: string): string {
  const principal = state.principals.get(id);
  const known = principal && hasReplicated(state, principal) ? principal.type : undefined;
  if (stated && known && stated !== known) {
    const message = `The PrincipalId '${compact(id)}' has type '${known}', which is different from specified PrincipalType '${stated}'.`;
    throw new Refusal(400, 'UnmatchedPrincipalType', message);
  }
  const type = stated ?? known;
  if (type) return type;
  const message = `Principal ${compact(id)} does not exist in the directory ${TENANT}. If it is new, set principalType.`;
  throw new Refusal(400, 'PrincipalNotFound', message);
}

function requireGrantable(state: State, row: Assignment): void {
  const { options, assignments } = state;
  const role = state.roles.get(row.roleGuid);
  if (!role || !hasReplicated(state, role)) throw roleNotFound(400, compact(row.roleGuid));
  const hasCustomDataActions = role.type === 'CustomRole' && role.permissions.some((it) => it.dataActions.length > 0);
  if (!isAssignable(state, role, row.scope) || (hasCustomDataActions && managementGroupOf(row.scope))) {
    const message = `The role ${role.name} is not available for assignment at the requested scope.`;
    throw new Refusal(400, 'RoleAssignmentScopeNotAssignableToRoleDefinition', message);
  }
  const existing = assignments.byTriple.get(tripleOf(row));
  if (existing) {
    const named = ` The ID of the existing role assignment is ${compact(existing.name)}.`;
    const message = `The role assignment already exists.${options.conflictNamesAssignment ? named : ''}`;
    throw new Refusal(409, 'RoleAssignmentExists', message);
  }
  const limit = subscriptionOf(row.scope) ? options.assignmentLimit : options.managementGroupAssignmentLimit;
  if (assignments.tableFor(row.scope).size >= limit)
    throw new Refusal(400, 'RoleAssignmentLimitExceeded', 'No more role assignments can be created.');
}

function remove(call: Call, scope: string, name: string): HttpResponse {
  const { state } = call;
  const row = find(call, scope, name);
  authorize(call, `${TYPE}/delete`, scope, row && attributesOf('resource', row));
  requireUnlocked(call);
  if (!row) {
    if (state.options.missingScopeIs404) requireGroup(call, scope);
    return reply(204);
  }
  state.assignments.delete(row);
  state.emit(assignmentId(row), `${TYPE}/delete`, call.caller);
  return reply(200, render(roleIdPrefix(scope), row));
}

const one = new RegExp(`^(.*)/providers/${TYPE}/([^/]+)$`, 'i');

export const roleAssignmentRoutes: Route[] = [
  { method: 'GET', path: new RegExp(`^(.*)/providers/${TYPE}$`, 'i'), answer: list },
  { method: 'GET', path: new RegExp(`^(/subscriptions/[^/]+)/providers/${TYPE}UsageMetrics$`, 'i'), answer: usage },
  { method: 'GET', path: one, answer: get },
  { method: 'PUT', path: one, answer: put },
  { method: 'DELETE', path: one, answer: remove },
];
