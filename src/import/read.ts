/** Reads what a draft is made from. */
import type { Arm, Listing } from '../azure/arm.ts';
import { listGeneric, listIds, listResources } from '../azure/discovery.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, isManagementGroup, lastSegment, rootOf } from '../azure/ids.ts';
import { remedyFor } from '../azure/remedies.ts';
import { isLiving, principalsOf, readResource, type Resource } from '../azure/resources.ts';
import { parentTypeOf, typeOf, type TypeName } from '../azure/types.ts';
import { readTenant, type Gap, type Tenant } from '../scan/tenant.ts';
import { UserError } from '../user-error.ts';
import type { Source } from './draft.ts';

/** Its provider's own listing or, if it has none that works, each resource that the generic listing shows, reread. */
async function listFresh(arm: Arm, guid: string, groups: string[], type: TypeName): Promise<Listing<Resource>> {
  const own = await listResources(arm, guid, groups, type);
  if (!own.fault || (typeOf(type).apiVersion && !parentTypeOf(type))) return own;
  const cached = await listGeneric(arm, guid, groups, type);
  const readings = await Promise.all(cached.entries.map((row) => readResource(arm, row)));
  const fault = cached.fault ?? readings.find((reading) => reading instanceof Fault);
  return { ...cached, entries: readings.filter(isLiving), fault };
}

/**
 * The tenant has only the resources with an identity, from a listing that lags. A rule must miss all the others too,
 * as they are now, so the types that hold a role are listed again. So are the groups, which a pattern must miss.
 */
async function readCandidates(arm: Arm, tenant: Tenant, gaps: Gap[]): Promise<Pick<Source, 'resources' | 'groups'>> {
  const assigned = new Set(tenant.assignments.map(({ principal }) => principal));
  const holdsARole = (resource: Resource): boolean => principalsOf(resource).some((id) => assigned.has(id));
  const types = [...new Set(tenant.resources.filter(holdsARole).map(({ type }) => type))];
  const reads = tenant.subscriptions.map(async ({ id }) => {
    const named = tenant.scopes.flatMap((scope) => (rootOf(scope) === id ? (groupOf(scope) ?? []) : []));
    const [groups, listings] = await Promise.all([
      listIds(arm, id, undefined),
      Promise.all(types.map((type) => listFresh(arm, lastSegment(id), named, type))),
    ]);
    // Someone who may read only the named groups cannot list the others, which are outside the scopes anyway.
    const fault = [...listings, ...(named.length > 0 ? [] : [groups])].find((listing) => listing.fault)?.fault;
    if (fault) gaps.push({ what: 'resources', scope: id, fault });
    return { entries: listings.flatMap(({ entries }) => entries), groups: [...groups.entries, ...named] };
  });
  const found = await Promise.all(reads);
  const byKey = new Map(found.flatMap(({ entries }) => entries).map((row) => [row.key, row]));
  return {
    resources: [...byKey.values()].sort((a, b) => (a.key < b.key ? -1 : 1)),
    groups: found.flatMap(({ groups }) => groups),
  };
}

export const describeGap = ({ what, scope, fault }: Gap): string =>
  `The ${what} of ${scope} could not be read: ${fault.message}`;

/** A subscription that cannot be read in full is excluded: a rule could match what was not seen there. */
export async function readSource(arm: Arm, given: string[], owner: string): Promise<{ source: Source; gaps: Gap[] }> {
  const tenant = await readTenant(arm, given);
  const gaps = tenant.gaps.filter(({ scope }) => scope !== '/' || given.length === 0);
  const candidates = await readCandidates(arm, tenant, gaps);
  const blind = gaps.filter(({ what }) => what !== 'roles');
  const unread = new Set(blind.map(({ scope }) => rootOf(scope)));
  const scopes = tenant.scopes.filter((scope) => !unread.has(rootOf(scope)));
  const fatal = blind.find(({ scope }) => scope === '/' || isManagementGroup(scope) || scopes.length === 0);
  if (fatal) {
    const remedy =
      fatal.fault.status === 403 ? 'Get Reader there, or name other scopes.' : remedyFor(fatal.fault).remedy;
    throw new UserError(`${describeGap(fatal)} ${remedy}`);
  }
  if (scopes.length === 0)
    throw new UserError('The caller sees no subscription. Check the tenant with `az account show`.');
  const exclude = scopes.some(isManagementGroup) ? [...unread].sort() : [];
  const { hierarchy, assignments } = tenant;
  return { source: { owner, scopes, exclude, hierarchy, assignments, ...candidates }, gaps };
}
