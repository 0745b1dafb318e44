/** A principal can outlive its resource's id, by a move, or be shared. This says where another holder could be. Pure. */
import type { ResourceId } from '../../azure/ids.ts';
import { isIdentified, isLiving, type Resource } from '../../azure/resources.ts';
import { SHORT_NAMES, typeOf, type TypeName } from '../../azure/types.ts';
import { distinct } from '../../distinct.ts';
import { oncePer } from '../../once.ts';
import type { Rule } from '../../policy/model.ts';
import { hasPrincipal, homeOf, listingKey, type Partition, type Snapshot } from './snapshot.ts';

/** Something of ours that nothing seems to desire, and whose holder must therefore be looked for. */
export interface Lead {
  /** What it was made for. Absent if its mark was overwritten. */
  resource?: ResourceId;
  /** The root or project in which it lies. */
  place: string;
  /** Whether the rule could give it to a resource of another subscription. The same for all leads of one place. */
  reachedBy: (rule: Rule) => boolean;
  /** Whoever has this principal holds it. */
  principal?: string;
  /** Without a principal: whether another resource could take it over. */
  passesTo?: (other: Resource) => boolean;
}

export interface SearchArea {
  root: string;
  type: TypeName;
  /** No rule could give the same there. A holder there would lose it too, but the brake would count that. */
  optional?: boolean;
  /** Of `scopes`. It is waited for only if the brake would otherwise hold. */
  outside?: boolean;
}

/** In a larger estate, a search of every subscription costs too much to be made for each partition or event. */
const SEARCHED_AT_ONCE = 32;

const SHARING_TYPES: TypeName[] = SHORT_NAMES.filter((type) => typeOf(type).sharesIdentity);

export const leadKey = ({ resource, place, principal }: Lead): string => `${resource?.key} ${place} ${principal}`;

/** Whether the very resource that it was made for is alive, and not a later one of the same name. */
export function isStillHeld(snapshot: Snapshot, { resource, principal }: Lead): boolean {
  const reading = resource && snapshot.reading(resource);
  return principal ? hasPrincipal(reading, principal) : isLiving(reading);
}

/** Whether it may have moved anywhere. An event can say that it was deleted, and one that only lacks its identity is still there. */
export function isUnaccountedFor(snapshot: Snapshot, lead: Lead): boolean {
  const { resource, principal } = lead;
  if (!resource || !(principal ?? lead.passesTo) || isStillHeld(snapshot, lead)) return false;
  const reading = snapshot.reading(resource);
  return !snapshot.partition.deleted?.includes(resource.key) && (!isLiving(reading) || isIdentified(reading));
}

/** To what its search is left, if it is not made now. */
export function searchLeftTo(snapshot: Snapshot, lead: Lead): Partition['leavesSearchTo'] {
  const { places, partition } = snapshot;
  const costly =
    places.subscriptions.length + snapshot.readings.outside.length > SEARCHED_AT_ONCE &&
    isUnaccountedFor(snapshot, lead);
  return costly && snapshot.within(lead.resource?.id ?? '') === 'yes' ? partition.leavesSearchTo : undefined;
}

const areasKnown = oncePer<Snapshot, Map<string, SearchArea[]>>(() => new Map());

/** The listings that must be complete before it can go. */
export function areasOf(snapshot: Snapshot, lead: Lead, stillHeld = isStillHeld(snapshot, lead)): SearchArea[] {
  const { resource, place, principal, reachedBy } = lead;
  const shared = principal && resource && typeOf(resource.type).sharesIdentity;
  if ((stillHeld && !shared) || !(principal ?? lead.passesTo)) return [];
  const home = resource && homeOf(resource);
  const { places } = snapshot;
  const wide = isUnaccountedFor(snapshot, lead);
  const key = `${home} ${resource?.type} ${place} ${stillHeld} ${wide} ${Boolean(principal)}`;
  const known = areasKnown(snapshot).get(key);
  if (known) return known;

  // No other user-assigned identity can have the principal of one that is still there.
  const sharers = SHARING_TYPES.filter(
    (type) => !(stillHeld && type === resource?.type && type === 'userAssignedIdentity'),
  );
  const fits = (type: TypeName): boolean => !resource || (shared ? sharers.includes(type) : type === resource.type);
  const areas = places.subscriptions.flatMap((root) => {
    const near = root === home || root === place;
    const rules = places.reachOf(root).rules.filter((rule) => near || reachedBy(rule));
    const types = new Set(rules.flatMap(({ match }) => match.types).filter(fits));
    if (resource && root === home && !stillHeld) types.add(resource.type);
    const areas: SearchArea[] = Array.from(types, (type) => ({ root, type }));
    // A cluster's former identity may live on.
    const others = wide && resource ? [resource.type, ...(shared && root === home ? SHARING_TYPES : [])] : [];
    return [...areas, ...distinct(others).flatMap((type) => (types.has(type) ? [] : { root, type, optional: true }))];
  });
  if (wide && resource)
    areas.push(
      ...snapshot.readings.outside.map((root) => ({ root, type: resource.type, optional: true, outside: true })),
    );
  areasKnown(snapshot).set(key, areas);
  return areas;
}

/** The resources that the searches show as possible holders. */
export function claimantsOf(snapshot: Snapshot, lead: Lead, areas = areasOf(snapshot, lead)): Resource[] {
  const { resource, principal, passesTo } = lead;
  return areas.flatMap(({ root, type }) => {
    const search = snapshot.readings.searches.get(listingKey(root, type));
    if (principal) return search?.byPrincipal.get(principal) ?? [];
    return search?.resources.filter((other) => other.key === resource?.key || passesTo?.(other)) ?? [];
  });
}
