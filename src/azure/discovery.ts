/** Listings of a subscription's resources: each provider's own, and Resource Manager's generic one. */
import { apiVersionOf } from './api-versions.ts';
import { filterBy, type Arm, type Listing } from './arm.ts';
import { Fault } from './fault.ts';
import { keyOf, toPath } from './ids.ts';
import { isAbsent } from './remedies.ts';
import { fromListed, GENERIC_VERSION, isLiving, readResource, type Resource } from './resources.ts';
import { parentTypeOf, typeOf, type ResourceBody, type TypeName } from './types.ts';

/** Up to this many types, their providers' listings cost about as much as the generic one, and are fresher. */
const FEW_TYPES = 2;

const isByGroup = ({ failedGroups }: Listing<unknown>): boolean => failedGroups !== undefined;

/** One listing out of several. A group has failed if any of them failed there. */
function joined<Entry>(parts: Listing<Entry>[]): Listing<Entry> {
  const failed = parts.filter(({ fault }) => fault);
  const byGroup = (failed.length > 0 ? failed.every(isByGroup) : parts.some(isByGroup)) || undefined;
  return {
    entries: parts.flatMap(({ entries }) => entries),
    fault: (failed.find((part) => !isByGroup(part)) ?? failed[0])?.fault,
    pages: parts.reduce((sum, { pages }) => sum + pages, 0),
    failedGroups: byGroup && new Map(failed.flatMap(({ failedGroups }) => [...(failedGroups ?? [])])),
  };
}

/** The provider's own listing. Providers list a child type only parent by parent, at a request each. */
export async function listResources(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  type: TypeName,
): Promise<Listing<Resource>> {
  const { armType } = typeOf(type);
  const version = await apiVersionOf(arm, subscriptionId, type);
  if (version instanceof Fault) return { entries: [], fault: version, pages: 0 };
  const parentType = parentTypeOf(type);
  if (!parentType) {
    const suffix = `${toPath(`/providers/${armType}`)}?api-version=${version}`;
    return arm.listUnder(`/subscriptions/${subscriptionId}`, groups, suffix, fromListed);
  }
  const parents = await listResources(arm, subscriptionId, groups, parentType);
  const collection = armType.slice(armType.lastIndexOf('/'));
  const children = parents.entries.map(async ({ id }): Promise<Listing<Resource>> => {
    const listing = await arm.list(`${toPath(id + collection)}?api-version=${version}`, fromListed);
    return listing.fault && isAbsent(listing.fault) ? { entries: [], pages: listing.pages } : listing;
  });
  return joined([{ ...parents, entries: [] }, ...(await Promise.all(children))]);
}

function listCached(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  type: TypeName | undefined,
  keep: (resource: Resource) => boolean,
): Promise<Listing<Resource>> {
  const filter = type ? `${filterBy('resourceType', typeOf(type).armType)}&` : '';
  const suffix = `/resources?${filter}${GENERIC_VERSION}`;
  return arm.listUnder(`/subscriptions/${subscriptionId}`, groups, suffix, (body: ResourceBody) => {
    const resource = fromListed(body);
    return resource && keep(resource) ? { ...resource, cached: true as const } : undefined;
  });
}

/** Resource Manager's cache of all types. It lags without bound and has no `properties`, so it only says where to look. */
export function listGeneric(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  type?: TypeName,
): Promise<Listing<Resource>> {
  return listCached(arm, subscriptionId, groups, type, () => true);
}

/**
 * The generic listing has shown a slot with its parent's principal, and the parent's grants would then pass for the
 * slot's. Such children are read directly. One that cannot be read stays in the listing, without a principal.
 */
export async function correctChildren(arm: Arm, listing: Listing<Resource>): Promise<Listing<Resource>> {
  const principals = new Map(listing.entries.map((entry) => [entry.key, entry.principals.own]));
  const isSuspect = ({ key, type, principals: { own } }: Resource): boolean =>
    own !== undefined &&
    parentTypeOf(type) !== undefined &&
    (principals.get(key.split('/').slice(0, -2).join('/')) ?? own) === own;
  const corrected = new Map<Resource, Resource[]>();
  const reads = listing.entries.filter(isSuspect).map(async (entry) => {
    const reading = await readResource(arm, entry);
    corrected.set(entry, reading === 'gone' ? [] : [isLiving(reading) ? reading : { ...entry, principals: {} }]);
  });
  await Promise.all(reads);
  return { ...listing, entries: listing.entries.flatMap((entry) => corrected.get(entry) ?? entry) };
}

async function discoverCached(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  types: TypeName[],
): Promise<Listing<Resource>> {
  const kept = new Set(types.flatMap((type) => [type, parentTypeOf(type) ?? type]));
  const only = kept.size === 1 ? types[0] : undefined;
  const listed = await listCached(arm, subscriptionId, groups, only, ({ type }) => kept.has(type));
  const listing = await correctChildren(arm, listed);
  return { ...listing, entries: listing.entries.filter(({ type }) => types.includes(type)) };
}

/** All of a subscription's resources of these types, in a number of listings that does not grow with the types. */
export async function discover(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  types: Iterable<TypeName>,
): Promise<Listing<Resource>> {
  const all = [...new Set(types)];
  const plain = all.filter((type) => !typeOf(type).needsOwnListing);
  const few = plain.length <= FEW_TYPES;
  // Only of the types in the table is it known that their provider lists a whole subscription.
  const cached = plain.filter((type) => !few || !typeOf(type).apiVersion || parentTypeOf(type));
  const listings = all
    .filter((type) => !cached.includes(type))
    .map((type) => listResources(arm, subscriptionId, groups, type));
  if (cached.length > 0) listings.push(discoverCached(arm, subscriptionId, groups, cached));
  return joined(await Promise.all(listings));
}

/** The keys of a subscription's resources of one type or, without a type, of its groups. */
export function listIds(arm: Arm, subscription: string, armType: string | undefined): Promise<Listing<string>> {
  const what = armType ? `resources?${filterBy('resourceType', armType)}&` : 'resourcegroups?';
  return arm.list(`${subscription}/${what}api-version=2021-04-01`, (entry: { id: string }) => keyOf(entry.id));
}
