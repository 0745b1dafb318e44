/** Reads resources for one round, and hands out snapshots of what it has so far. */
import type { Arm, Listing } from '../../azure/arm.ts';
import { discover } from '../../azure/discovery.ts';
import { Fault, OUT_OF_TIME } from '../../azure/fault.ts';
import { keyOf, lastSegment, parseResourceId, type ResourceId } from '../../azure/ids.ts';
import { isEmptySubscription } from '../../azure/remedies.ts';
import { isLiving, readResource, type Reading, type Resource } from '../../azure/resources.ts';
import { typeOf, type TypeName } from '../../azure/types.ts';
import { distinct } from '../../distinct.ts';
import { groupBy } from '../../group-by.ts';
import { leftOutOfListing, listingFinding, type Finding } from '../change.ts';
import type { Context } from '../context.ts';
import { READS_AT_ONCE } from './cost.ts';
import { areasOf, claimantsOf, isUnaccountedFor, leadKey, searchLeftTo, type Lead, type SearchArea } from './leads.ts';
import { readOutside } from './places.ts';
import { joinSearches, searchFor } from './search.ts';
import {
  hasPrincipal,
  homeOf,
  listingKey,
  readingIn,
  Snapshot,
  type Readings,
  type ResourceListing,
  type Search,
} from './snapshot.ts';
import { gather } from './stragglers.ts';

const TOO_SLOW: Search = { resources: [], byPrincipal: new Map(), fault: OUT_OF_TIME, cutShort: true };

export async function listTypes(
  { arm, places, memory }: Context,
  root: string,
  types: TypeName[],
): Promise<Listing<Resource>> {
  const listing = await discover(arm, lastSegment(root), places.groupsIn(root), types);
  for (const type of types) memory.pages.set(listingKey(root, type), Math.ceil(listing.pages / types.length));
  return listing;
}

export async function readAll(arm: Arm, ids: ResourceId[]): Promise<Map<string, Reading>> {
  const byKey = new Map(ids.map((id) => [id.key, id]));
  return new Map(
    await Promise.all(Array.from(byKey, async ([key, id]) => [key, await readResource(arm, id)] as const)),
  );
}

export class Inventory {
  readonly findings: Finding[] = [];
  private readonly context: Context;
  private readonly direct: Map<string, Reading>;
  private readonly listings = new Map<string, ResourceListing>();
  private readonly searches = new Map<string, Search>();
  private readonly included = new Map<string, ResourceId>();
  private readonly sought = new Set<string>();
  private readonly followed = new Set<string>();
  private beyond: Pick<Readings, 'outside' | 'outsideUnknown'> = { outside: [] };

  /** `justRead` are direct reads that the round before made after its last write. */
  constructor(context: Context, justRead: ReadonlyMap<string, Reading> = new Map()) {
    this.context = context;
    this.direct = new Map(justRead);
  }

  snapshot(): Snapshot {
    const { places, partition, arm } = this.context;
    const readings = {
      direct: new Map(this.direct),
      listings: new Map(this.listings),
      searches: new Map(this.searches),
      included: new Map(this.included),
      followed: new Set(this.followed),
      ...this.beyond,
    };
    return new Snapshot(places, partition, readings, arm.clients.now());
  }

  /** Reads the partition's own resources. */
  async open(): Promise<Snapshot> {
    const { places, partition } = this.context;
    const { types } = places.reachOf(partition.root);
    if (partition.named) await this.include(partition.named);
    else if (types.length > 0) await this.list(partition.root, types);
    const snapshot = this.snapshot();
    // The generic listing can lack an identity that is there.
    const doubtful = snapshot.resources.filter(
      (resource) => resource.cached && !resource.principals.own && snapshot.rulesFor(resource).matched.length > 0,
    );
    if (doubtful.length === 0) return snapshot;
    await this.read(doubtful);
    return this.snapshot();
  }

  leaveOut(keys: Iterable<string>): Snapshot {
    for (const key of keys) this.included.delete(key);
    return this.snapshot();
  }

  /** Looks for the resources that these were made for, and then for any other that holds their principals. */
  async follow(leads: Lead[]): Promise<Snapshot> {
    const ids = leads.flatMap(({ resource }) => resource ?? []);
    await this.include([...ids, ...this.namesakes(ids)]);
    await this.lookOutside(leads);
    const missed = this.snapshot();
    // No search can make up for a resource that could not be read.
    const read = leads.filter((lead) => {
      const { resource } = lead;
      const reading = resource && missed.within(resource.id) === 'yes' ? missed.reading(resource) : 'gone';
      return reading !== undefined && !(reading instanceof Fault) && !searchLeftTo(missed, lead);
    });
    // After the resource was missed: one that moved between two earlier listings would be in neither.
    await this.search([...new Set(read.map((lead) => areasOf(missed, lead)))].flat(), leads);
    const searched = this.snapshot();
    const claims = read.flatMap((lead) => claimantsOf(searched, lead).map((claimant) => ({ lead, claimant })));
    const unknown = claims.filter(
      ({ lead, claimant }) => !hasPrincipal(searched.reading(claimant), lead.principal ?? ''),
    );
    await this.read(unknown.map(({ claimant }) => claimant));
    for (const { claimant } of claims) this.included.set(claimant.key, claimant);
    for (const { claimant } of unknown) {
      if (missed.reading(claimant) === 'gone' && isLiving(this.direct.get(claimant.key)))
        this.findings.push(leftOutOfListing(claimant.id));
    }
    for (const lead of leads) this.followed.add(leadKey(lead));
    return this.snapshot();
  }

  private async lookOutside(leads: Lead[]): Promise<void> {
    const [{ share, places }, snapshot] = [this.context, this.snapshot()];
    if (!leads.some((lead) => isUnaccountedFor(snapshot, lead) && !searchLeftTo(snapshot, lead))) return;
    const { roots, findings } = await share('outside', (arm) => readOutside(arm, places));
    this.beyond = { outside: roots, outsideUnknown: findings.some(({ wait }) => wait) };
  }

  /**
   * A missing machine, or a cluster that shares the identity, may be moving just now, so those listings are made twice:
   *
   *   subscription 2 is listed      it moves from 1 to 2      subscription 1 is listed
   */
  private async search(areas: SearchArea[], leads: Lead[]): Promise<void> {
    for (const { principal } of leads) if (principal) this.sought.add(principal);
    const first = await this.searchOnce(areas);
    const snapshot = this.snapshot();
    const missing = new Set(leads.flatMap((lead) => (isUnaccountedFor(snapshot, lead) ? lead.resource?.type : [])));
    const twice = areas.filter(({ type, optional }) => !optional && (typeOf(type).sharesIdentity || missing.has(type)));
    const failed = twice.some(({ root, type }) => first.get(listingKey(root, type))?.fault);
    const again = !failed && distinct(twice.map(({ root }) => root)).length > 1;
    const second = await this.searchOnce(again ? twice : []);
    for (const [key, search] of first) this.searches.set(key, joinSearches(search, second.get(key)));
  }

  private async searchOnce(areas: SearchArea[]): Promise<Map<string, Search>> {
    const { partition, input } = this.context;
    const each = [...new Map(areas.map((area) => [listingKey(area.root, area.type), area]))];
    const reads = each.map(([, area]) => ({
      own: input.state.awaitsOutside || (input.state.hurried ? area.root === partition.root : !area.outside),
      read: searchFor(this.context, area, this.sought),
    }));
    const found = await gather(true, reads, TOO_SLOW);
    return new Map(each.map(([key], index) => [key, found[index] ?? TOO_SLOW]));
  }

  /** A move keeps the name, and the run may have been told of the new id before any listing shows it. */
  private namesakes(ids: ResourceId[]): ResourceId[] {
    const names = new Set(ids.map(({ type, name }) => `${type} ${keyOf(name)}`));
    const named = this.context.input.resourceIds?.map(parseResourceId) ?? [];
    return named.filter(({ type, name }) => names.has(`${type} ${keyOf(name)}`));
  }

  /** Very many are listed instead, and then read directly only as their turn comes. */
  private async include(ids: ResourceId[]): Promise<void> {
    for (const id of ids) this.included.set(id.key, id);
    const listed = (id: ResourceId): boolean => this.listings.has(listingKey(homeOf(id), id.type));
    const unknown = new Map(ids.map((id) => [id.key, id]));
    const unread = [...unknown.values()].filter(
      (id) => !this.direct.has(id.key) && !listed(id) && this.context.places.within(id.id) === 'yes',
    );
    await Promise.all(
      Array.from(groupBy(unread, homeOf), async ([root, some]) => {
        if (some.length > READS_AT_ONCE) await this.list(root, [...new Set(some.map(({ type }) => type))]);
        const known = { direct: this.direct, listings: this.listings };
        await this.read(some.filter((id) => typeof readingIn(known, id) !== 'object'));
      }),
    );
  }

  private async read(ids: ResourceId[]): Promise<void> {
    const unread = ids.filter(({ key }) => !this.direct.has(key));
    for (const [key, reading] of await readAll(this.context.arm, unread)) this.direct.set(key, reading);
  }

  private async list(root: string, types: TypeName[]): Promise<void> {
    const { entries, fault } = await listTypes(this.context, root, types);
    const empty = fault && isEmptySubscription(fault);
    if (fault)
      this.findings.push(listingFinding(fault, root, 'Nothing is revoked from what its listing of resources left out'));
    const listing = {
      resources: new Map(entries.map((resource) => [resource.key, resource])),
      fault: empty ? undefined : fault,
    };
    for (const type of types) this.listings.set(listingKey(root, type), listing);
  }
}
