/** Finds the resources that have or use a managed identity, and ties each principal to its resource. */
import type { Arm } from '../azure/arm.ts';
import { correctChildren, listGeneric, listResources } from '../azure/discovery.ts';
import { keyOf, lastSegment } from '../azure/ids.ts';
import { principalsOf, type Resource } from '../azure/resources.ts';
import { typeOf } from '../azure/types.ts';
import type { Gap } from './tenant.ts';

/** Puts `vm-2` before `vm-10`. */
const shortestFirst = (a: string, b: string): number => a.length - b.length || (a < b ? -1 : 1);

/** `groups` are tried if the subscription is forbidden. */
export async function readIdentities(
  arm: Arm,
  subscription: string,
  groups: string[],
  gaps: Gap[],
): Promise<Resource[]> {
  const guid = lastSegment(subscription);
  const generic = await correctChildren(arm, await listGeneric(arm, guid, groups));
  const types = [...new Set(generic.entries.map(({ type }) => type))].filter((type) => typeOf(type).needsOwnListing);
  const listings = [generic, ...(await Promise.all(types.map((type) => listResources(arm, guid, groups, type))))];
  const fault = listings.find((listing) => listing.fault)?.fault;
  if (fault) gaps.push({ what: 'resources', scope: subscription, fault });
  // A provider's own row comes later, and so replaces the generic one.
  const resources = new Map(listings.flatMap(({ entries }) => entries).map((resource) => [resource.key, resource]));
  return [...resources.values()].filter((resource) => principalsOf(resource).length + resource.attached.length > 0);
}

function add<T>(index: Map<string, T[]>, key: string, value: T): void {
  if (!index.get(key)?.push(value)) index.set(key, [value]);
}

export class Identities {
  /** By principal, the id of the resource whose identity it is. */
  readonly holders: Map<string, string>;
  /** By principal, the resources that a rule could grant it a role through. */
  readonly claimants = new Map<string, Resource[]>();
  /** By the key of a user-assigned identity. */
  private readonly users = new Map<string, string[]>();

  /** `others` are principals, each with a holder that is not among the resources. */
  constructor(resources: Resource[], others: [string, string][] = []) {
    this.holders = new Map(others);
    for (const resource of resources) {
      for (const principal of new Set(principalsOf(resource))) add(this.claimants, principal, resource);
      for (const { id, principal } of resource.attached) {
        add(this.users, keyOf(id), resource.id);
        if (principal) this.holders.set(keyOf(principal), id);
      }
    }
    // A cluster's identities are its own only if they are no other resource's.
    for (const [principal, claimants] of this.claimants) {
      const own = claimants.find(({ principals }) => keyOf(principals.own ?? '') === principal);
      const holder = own?.id ?? this.holders.get(principal) ?? claimants[0]?.id;
      if (holder) this.holders.set(principal, holder);
    }
  }

  /** The other resources that can act as the holder's identity. */
  sharedBy(principal: string, holder: string): string[] {
    const claimants = this.claimants.get(principal)?.map(({ id }) => id) ?? [];
    const all = new Set([...(this.users.get(keyOf(holder)) ?? []), ...claimants]);
    return [...all].filter((id) => keyOf(id) !== keyOf(holder)).sort(shortestFirst);
  }
}
