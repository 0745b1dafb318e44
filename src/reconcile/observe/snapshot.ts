/** What one round has read of resources, seen through the policy. It never changes. Pure. */
import { Fault } from '../../azure/fault.ts';
import { isUnder, keyOf, rootOf, type ResourceId } from '../../azure/ids.ts';
import { fingerprint, isLiving, principalsOf, type Reading, type Resource } from '../../azure/resources.ts';
import type { TypeName } from '../../azure/types.ts';
import { isExpired, matchRules, mayMatch } from '../../policy/match.ts';
import type { Policy, Rule, Verdict } from '../../policy/model.ts';
import { targetsOf, type Places } from './places.ts';

/** The share of a pass that is read and planned together: a root, or some resources of one subscription. */
export interface Partition {
  root: string;
  named?: ResourceId[];
  /** Only the resources in these groups and subscriptions. */
  within?: string[];
  /** The keys of the resources that events called deleted, and so not moved. */
  deleted?: string[];
  /** Who searches a large estate for a missing resource: the next pass, once for all partitions; or the next sweep. */
  leavesSearchTo?: 'pass' | 'sweep';
}

export interface ResourceListing {
  /** By key. With a fault, only those that came before it. */
  resources: ReadonlyMap<string, Resource>;
  fault?: Fault;
}

/** Who is listed with each principal, by the provider's listing and the generic one. */
export interface Search {
  /** Only those that were sought, or that can share an identity. */
  resources: Resource[];
  byPrincipal: ReadonlyMap<string, Resource[]>;
  fault?: Fault;
  /** Whether the pass stopped waiting for it. A later one waits. */
  cutShort?: boolean;
}

/** Listings and direct reads are kept apart, as only the latter can justify a write. */
export interface Readings {
  direct: ReadonlyMap<string, Reading>;
  /** By `listingKey`, as are the searches. */
  listings: ReadonlyMap<string, ResourceListing>;
  searches: ReadonlyMap<string, Search>;
  /** The resources that are planned for, besides those that a whole subscription lists. */
  included: ReadonlyMap<string, ResourceId>;
  /** The `leadKey` of each lead that was followed. */
  followed: ReadonlySet<string>;
  /** The subscriptions outside `scopes`, once a resource is missing that may have moved to one. */
  outside: string[];
  /** There may be more of them, which Azure has failed to list for now. */
  outsideUnknown?: boolean;
}

export const listingKey = (root: string, type: TypeName): string => `${root} ${type}`;
export const homeOf = ({ subscriptionId }: ResourceId): string => `/subscriptions/${subscriptionId}`;

export function hasPrincipal(reading: Reading | undefined, principal: string): reading is Resource {
  return isLiving(reading) && principalsOf(reading).includes(principal);
}

export function agree(a: Reading | undefined, b: Reading | undefined): boolean {
  if (!a || !b || a instanceof Fault || b instanceof Fault) return false;
  return a === b || fingerprint(a) === fingerprint(b);
}

/** The best that is known: a direct read, or else the listing. */
export function readingIn(
  { direct, listings }: Pick<Readings, 'direct' | 'listings'>,
  id: ResourceId,
): Reading | undefined {
  const known = direct.get(id.key);
  if (known) return known;
  const listing = listings.get(listingKey(homeOf(id), id.type));
  return listing?.resources.get(id.key) ?? (listing && !listing.fault ? 'gone' : undefined);
}

export class Snapshot {
  readonly policy: Policy;
  readonly places: Places;
  readonly partition: Partition;
  readonly readings: Readings;
  /** By Azure's clock. */
  readonly now: number;
  /** The living resources that are planned for, wherever they lie. */
  readonly living: Resource[];
  /** Those of them inside `scopes`. */
  readonly resources: Resource[];
  private readonly matches = new Map<Resource, ReturnType<typeof matchRules>>();

  constructor(places: Places, partition: Partition, readings: Readings, now: number) {
    this.policy = places.policy;
    this.places = places;
    this.partition = partition;
    this.readings = readings;
    this.now = now;
    const ids = new Map<string, ResourceId>(readings.included);
    for (const type of partition.named ? [] : places.reachOf(partition.root).types) {
      for (const resource of readings.listings.get(listingKey(partition.root, type))?.resources.values() ?? [])
        if (resource.type === type && this.selects(resource.id)) ids.set(resource.key, resource);
    }
    this.living = Array.from(ids.values(), (id) => this.reading(id)).filter(isLiving);
    this.resources = this.living.filter(({ id }) => this.within(id) === 'yes');
  }

  reading(id: ResourceId): Reading | undefined {
    return readingIn(this.readings, id);
  }

  within(id: string): Verdict {
    return this.places.within(id);
  }

  /** Whether what was made for this resource, living or not, is this round's to judge. */
  concerns(id: ResourceId): boolean {
    const { named, root } = this.partition;
    return this.readings.included.has(id.key) || (!named && rootOf(id.id) === root && this.selects(id.id));
  }

  /** Whether the run was asked about this id. */
  selects(id: string): boolean {
    return this.partition.within?.some((container) => isUnder(id, container)) ?? true;
  }

  rulesFor(resource: Resource): ReturnType<typeof matchRules> {
    let rules = this.matches.get(resource);
    if (!rules) {
      const { matched, undecided } = matchRules(this.policy, resource, this.places.hierarchy);
      const inForce = (rule: Rule): boolean => !isExpired(rule, this.now);
      rules = { matched: matched.filter(inForce), undecided: undecided.filter(inForce) };
      this.matches.set(resource, rules);
    }
    return rules;
  }

  /** Whether the one may be the other after a move, which keeps type and name. */
  isMove(from: ResourceId | undefined, to: ResourceId): boolean {
    const alike = from?.type === to.type && keyOf(from.name) === keyOf(to.name);
    return alike && this.reading(from) === 'gone' && !this.partition.deleted?.includes(from.key);
  }

  /** Whether any run for this resource lists that root, unasked. */
  looksIn(id: ResourceId, root: string): boolean {
    return (
      root === homeOf(id) ||
      (this.places.targets.has(root) && this.rulesNear(id).some((rule) => targetsOf(rule).has(root)))
    );
  }

  /** The rules that could match a resource, whatever its tags. */
  rulesNear(id: ResourceId): Rule[] {
    return this.places.reachOf(homeOf(id)).rules.filter((rule) => mayMatch(rule, id, this.places.hierarchy));
  }
}
