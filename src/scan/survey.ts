/** Gathers all that a review is made from: the tenant, who its principals are, and the policy's hierarchy. */
import type { Arm } from '../azure/arm.ts';
import { listAssignments } from '../azure/assignments.ts';
import { groupOf, isManagementGroup, isUnder, keyOf, rootOf } from '../azure/ids.ts';
import { listPolicyIdentities } from '../azure/policy-assignments.ts';
import { readTarget } from '../azure/resources.ts';
import type { Hierarchy, Policy } from '../policy/model.ts';
import { managementGroupsOf, withinScopes } from '../policy/scopes.ts';
import { UserError } from '../user-error.ts';
import { readDirectory, type Directory } from './directory.ts';
import { Identities, readIdentities } from './identities.ts';
import { countBy } from './model.ts';
import { MIN_AGE_MS, standingOf, type Standing } from './standing.ts';
import { readHierarchy, readTenant, type Gap, type Tenant, type TenantAssignment } from './tenant.ts';

/** The share of living identities that Graph may lack: a resource can keep the id of one that is long broken. */
const MOST_LACKING = 0.05;

export interface Survey {
  tenant: Tenant;
  identities: Identities;
  directory: Directory;
  policy?: Policy;
  /** For the management groups that the policy names. */
  hierarchy: Hierarchy;
  /** By scope key, for subscriptions and what they inherit from. Any other scope is in the caller's own. */
  tenantIds: Map<string, string | undefined>;
  ownTenantId?: string;
  /** By Azure's clock. */
  now: number;
}

/** An identity may also be a policy assignment's, or live in or be shared with a subscription that was not asked about. */
async function identitiesOf(arm: Arm, tenant: Tenant): Promise<Identities> {
  const { assignments, resources, subscriptions, elsewhere } = tenant;
  const unshared = resources.filter(({ type }) => type !== 'userAssignedIdentity');
  const local = new Set(unshared.map(({ principals }) => keyOf(principals.own ?? '')));
  const isSettled = assignments.every((it) => it.principalType !== 'ServicePrincipal' || local.has(it.principal));
  if (isSettled) return new Identities(resources);
  // What is forbidden here leaves a principal without its holder, but is no gap in the assignments.
  const [more, ofPolicies] = await Promise.all([
    Promise.all(elsewhere.map(({ id }) => readIdentities(arm, id, [], []))),
    Promise.all(subscriptions.map(({ id }) => listPolicyIdentities(arm, id))),
  ]);
  return new Identities(
    [...resources, ...more.flat()],
    ofPolicies.flatMap(({ entries }) => entries),
  );
}

/** A subscription's listing does not say which of two management groups is the higher. It matters if both give the same. */
async function orderManagementGroups(arm: Arm, { assignments, inheritsFrom }: Tenant): Promise<void> {
  const high = assignments.filter(({ scope }) => isManagementGroup(scope) || scope === '/');
  const grantOf = ({ principal, role }: TenantAssignment): string => `${principal} ${role}`;
  const repeated = new Set(countBy(high, grantOf).flatMap(({ key, count }) => (count > 1 ? key : [])));
  const groups = new Set(high.filter((it) => repeated.has(grantOf(it))).map(({ scope }) => keyOf(scope)));
  const unread = [...groups].filter((group) => group !== '/' && !inheritsFrom[group]);
  await Promise.all(
    unread.map(async (group) => {
      const { entries } = await listAssignments(arm, group, []);
      inheritsFrom[group] = [...new Set(['/', ...entries.map(({ scope }) => keyOf(scope))])].filter(
        (it) => it !== group,
      );
    }),
  );
}

function tenantIdsOf({ subscriptions, elsewhere, inheritsFrom }: Tenant, own?: string): Survey['tenantIds'] {
  const all = [...subscriptions, ...elsewhere];
  const tenantIds = new Map(all.map(({ id, tenantId }) => [id, tenantId]));
  for (const { id, tenantId } of all.filter((it) => it.tenantId !== own))
    for (const above of inheritsFrom[id] ?? []) tenantIds.set(above, tenantId);
  return tenantIds;
}

/** What a policy's `exclude` takes out of its scopes is not reported, though it may still be inherited from. */
function withoutExcluded(tenant: Tenant, policy: Policy, hierarchy: Hierarchy): Tenant {
  const isIn = (id: string): boolean => withinScopes(policy, id, hierarchy) === 'yes';
  const touched = new Set(policy.scopes.map(rootOf));
  const subscriptions = tenant.subscriptions.filter(({ id }) => touched.has(id) || isIn(id));
  const assignments = tenant.assignments.filter(({ scope, inherited }) => inherited || isIn(scope));
  const gaps = tenant.gaps.filter(({ what, scope }) => what === 'subscriptions' || touched.has(scope) || isIn(scope));
  return { ...tenant, subscriptions, assignments, gaps };
}

function tenantIdOf(
  { tenantIds, ownTenantId }: Pick<Survey, 'tenantIds' | 'ownTenantId'>,
  scope: string,
): string | undefined {
  const root = rootOf(scope);
  return tenantIds.has(root) ? tenantIds.get(root) : ownTenantId;
}

/** What Graph says of these assignments' principals. */
export function lookUpPrincipals(
  arm: Arm,
  known: Pick<Survey, 'identities' | 'tenantIds' | 'ownTenantId'>,
  assignments: TenantAssignment[],
): Promise<Directory> {
  const living = [...known.identities.holders].flatMap(([principal, holder]) =>
    known.tenantIds.get(rootOf(holder)) === known.ownTenantId ? principal : [],
  );
  return readDirectory(arm, [...new Set(assignments.map(({ principal }) => principal))], living);
}

/** A Graph that lacks identities which resources have long had may lack living people too, and make orphans of them. */
function withCheckedTrust(surveyed: Survey): Survey {
  const { tenant, identities, directory, ownTenantId, now } = surveyed;
  const { living, deleted, listedDeleted, trust } = directory;
  if ('doubt' in trust || !listedDeleted.has('ServicePrincipal')) return surveyed;
  const isExpected = ({ principal, createdAt }: TenantAssignment): boolean => {
    const holder = identities.holders.get(principal);
    return holder !== undefined && tenantIdOf(surveyed, holder) === ownTenantId && now - createdAt >= MIN_AGE_MS;
  };
  const expected = new Set(tenant.assignments.filter(isExpected).map(({ principal }) => principal));
  const lacking = [...expected].filter((id) => !living.has(id) && !deleted.has(id)).length;
  if (lacking <= Math.max(1, expected.size * MOST_LACKING)) return surveyed;
  const doubt = `Microsoft Graph lacks ${lacking} of ${expected.size} principals that are known to live`;
  return { ...surveyed, directory: { ...directory, trust: { doubt } } };
}

/** A mistyped group still inherits assignments, and would pass for a tidy one. */
async function requireExisting(arm: Arm, scopes: string[], { assignments }: Tenant): Promise<void> {
  const bare = scopes.filter((scope) => groupOf(scope) && !assignments.some((it) => isUnder(it.scope, scope)));
  const absences = await Promise.all(bare.map((scope) => readTarget(arm, scope)));
  const missing = bare.filter((_, index) => absences[index]);
  if (missing.length > 0) throw new UserError(missing.map((scope) => `${scope} does not exist.`).join('\n'));
}

/** With no scopes given it covers the policy's or, without a policy, all that the caller sees. */
export async function survey(arm: Arm, scopes: string[], policy?: Policy): Promise<Survey> {
  const gaps: Gap[] = [];
  const [whole, hierarchy, caller] = await Promise.all([
    readTenant(arm, scopes.length > 0 ? scopes : (policy?.scopes ?? [])),
    readHierarchy(arm, policy ? managementGroupsOf(policy) : [], gaps),
    arm.clients.caller(),
  ]);
  const isPolicyWide = policy && scopes.length === 0;
  const tenant = isPolicyWide
    ? withoutExcluded({ ...whole, gaps: [...whole.gaps, ...gaps] }, policy, hierarchy)
    : whole;
  const [identities] = await Promise.all([
    identitiesOf(arm, tenant),
    orderManagementGroups(arm, tenant),
    requireExisting(arm, scopes, tenant),
  ]);
  const ownTenantId = caller.tenantId?.toLowerCase();
  const known = { identities, tenantIds: tenantIdsOf(whole, ownTenantId), ownTenantId };
  const directory = await lookUpPrincipals(arm, known, tenant.assignments);
  return withCheckedTrust({ ...known, tenant, directory, policy, hierarchy, now: arm.clients.now() });
}

export function standingIn(surveyed: Survey, assignment: TenantAssignment): Standing {
  const { directory, identities, now } = surveyed;
  const hasHolder = identities.holders.has(assignment.principal);
  return standingOf(assignment, { directory, hasHolder, tenantId: tenantIdOf(surveyed, assignment.scope), now });
}
