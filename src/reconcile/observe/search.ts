/** Looks for the holders of principals in two listings that lag and fail apart: the provider's and the generic one. */
import { listGeneric, listResources } from '../../azure/discovery.ts';
import type { Fault } from '../../azure/fault.ts';
import { lastSegment } from '../../azure/ids.ts';
import { isDisabledSubscription, isEmptySubscription } from '../../azure/remedies.ts';
import { principalsOf, type Resource } from '../../azure/resources.ts';
import { typeOf } from '../../azure/types.ts';
import type { Context } from '../context.ts';
import type { SearchArea } from './leads.ts';
import { listingKey, type Search } from './snapshot.ts';

/** Nothing can move into these. */
const hidesNothing = (fault: Fault): boolean => isEmptySubscription(fault) || isDisabledSubscription(fault);

function searchOf(resources: Resource[], fault: Fault | undefined): Search {
  const byPrincipal = new Map<string, Resource[]>();
  for (const resource of resources) {
    for (const principal of principalsOf(resource))
      byPrincipal.set(principal, [...(byPrincipal.get(principal) ?? []), resource]);
  }
  return { resources, byPrincipal, fault };
}

/** Whoever either of them shows. */
export function joinSearches(first: Search, second: Search | undefined): Search {
  if (!second) return first;
  return { ...second, ...searchOf([...first.resources, ...second.resources], first.fault ?? second.fault) };
}

/** Keeps only the holders of `principals`, since a search may cover the whole estate. */
export function searchFor(
  { sharedArm, places, memory }: Context,
  { root, type }: SearchArea,
  principals: Iterable<string>,
): Promise<Search> {
  return memory.fresh(`search ${places.policy.hash} ${listingKey(root, type)}`, principals, async (sought) => {
    const where = [sharedArm(), lastSegment(root), places.groupsIn(root), type] as const;
    const [own, generic] = await memory.searching(() => Promise.all([listResources(...where), listGeneric(...where)]));
    const isSought = (resource: Resource): boolean => principalsOf(resource).some((principal) => sought.has(principal));
    const resources = [...own.entries, ...generic.entries].filter(
      (resource) => typeOf(type).sharesIdentity || isSought(resource),
    );
    // Not every provider lists a whole subscription.
    const unlistable = !typeOf(type).apiVersion && [400, 404, 405].includes(own.fault?.status ?? 0);
    const fault = [unlistable ? undefined : own.fault, generic.fault].find((each) => each && !hidesNothing(each));
    return searchOf(resources, fault);
  });
}
