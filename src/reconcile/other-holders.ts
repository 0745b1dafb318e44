/**
 * A principal can pass to another resource, by a move or by sharing, while a revocation is on its way. That
 * resource's own run then finds the grant still in place, so only the run that revoked can put it back.
 */
import { keyOf, parseResourceId } from '../azure/ids.ts';
import { isLiving, type Resource, type Sighting } from '../azure/resources.ts';
import { TYPES } from '../azure/types.ts';
import { holderTypes } from './assignments/claims.ts';
import { principalsOf } from './assignments/wants.ts';
import type { Step } from './change.ts';
import { Inventory } from './inventory.ts';
import type { Round } from './kind.ts';

/** Searches afresh for whatever else holds the principals that lost something. `changed` is what the re-read found. */
export async function findOtherHolders(
  { arm, policy, estate }: Round,
  revoked: Step[],
  changed: ReadonlyMap<string, Sighting>,
): Promise<{ holders: Resource[]; complete: boolean }> {
  const contested = revoked.flatMap(({ change: { resource, principal }, successor = resource }) => {
    const { key, type } = parseResourceId(resource);
    const mayHaveMoved = keyOf(successor) !== key || (changed.has(key) && !isLiving(changed.get(key)));
    return principal && (mayHaveMoved || TYPES[type].sharesIdentity) ? { principal, type } : [];
  });
  const principals = new Set(contested.map(({ principal }) => principal));
  const shelves = estate.shelvesFor(policy.rules, [...new Set(contested.flatMap(({ type }) => holderTypes(type)))]);
  const fresh = new Inventory(arm, policy.scopes);
  await fresh.list(shelves);
  return {
    holders: [...fresh.listed()].filter(
      (resource) => estate.within(resource.id) === 'yes' && principalsOf(resource).some((each) => principals.has(each)),
    ),
    complete: shelves.every((shelf) => !fresh.listingOf(shelf)?.fault),
  };
}
