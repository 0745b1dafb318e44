/**
 * Reads again, after a round's writes, whatever they could have crossed with. Runs overlap and hold no lock, so
 * whoever writes last must read last:
 *
 *   run 1   reads the machine: tagged                                      grants   reads it again, and goes round
 *   run 2                              untagged: nothing to revoke, yet
 */
import type { ResourceId } from '../../azure/ids.ts';
import { isLiving, type Resource } from '../../azure/resources.ts';
import { typeOf } from '../../azure/types.ts';
import { groupBy } from '../../group-by.ts';
import type { Context } from '../context.ts';
import { worthListing } from '../observe/cost.ts';
import { listTypes, readAll } from '../observe/inventory.ts';
import { areasOf } from '../observe/leads.ts';
import { searchFor } from '../observe/search.ts';
import { agree, homeOf, listingKey, type Snapshot } from '../observe/snapshot.ts';
import type { Checks } from './checks.ts';
import type { Executed } from './execute.ts';

const SPOT_CHECKS = 3;

async function compareAll({ arm }: Context, checks: Checks, ids: ResourceId[]): Promise<void> {
  const readings = await readAll(arm, ids);
  for (const id of ids) checks.compare(id, readings.get(id.key) ?? 'gone');
}

/** Many are read by a listing, with a few direct reads to show whether that is behind. */
async function reread(
  context: Context,
  snapshot: Snapshot,
  checks: Checks,
  ids: [ResourceId, ...ResourceId[]],
): Promise<void> {
  const [root, { type }] = [homeOf(ids[0]), ids[0]];
  if (!worthListing(ids.length, context.memory.pages.get(listingKey(root, type))))
    return compareAll(context, checks, ids);
  const [others, samples] = [ids.slice(0, -SPOT_CHECKS), ids.slice(-SPOT_CHECKS)];
  const [{ entries, fault }] = await Promise.all([
    listTypes(context, root, [type]),
    compareAll(context, checks, samples),
  ]);
  const listed = new Map(entries.map((resource) => [resource.key, resource]));
  const asPlanned = (id: ResourceId): boolean => agree(snapshot.reading(id), listed.get(id.key) ?? 'gone');
  const reliable = !fault && checks.borneOut(samples) && samples.every(asPlanned);
  await compareAll(context, checks, reliable ? others.filter((id) => !asPlanned(id)) : others);
}

/**
 * A principal can pass to another resource, by a move or by sharing, while a revocation is on its way. That
 * resource's own run then finds the grant still in place, so only the run that revoked can put it back.
 * Returns whether the search was complete.
 */
async function findOtherHolders(
  context: Context,
  snapshot: Snapshot,
  checks: Checks,
  { revoked }: Executed,
): Promise<boolean> {
  const contested = revoked.flatMap(({ removal, confirm }) => {
    if (!removal?.resource || !removal.principal || removal.edit || confirm.length === 0) return [];
    const now = checks.contradicted.get(removal.resource.key);
    return removal.heir || typeOf(removal.resource.type).sharesIdentity || (now && !isLiving(now.reading))
      ? removal
      : [];
  });
  const areas = new Map(
    [...new Set(contested.map((removal) => areasOf(snapshot, removal, false)))]
      .flat()
      .filter(({ optional }) => !optional)
      .map((area) => [listingKey(area.root, area.type), area]),
  );
  const principals = contested.flatMap(({ principal }) => principal ?? []);
  const searches = await Promise.all(Array.from(areas.values(), (area) => searchFor(context, area, principals)));
  const holders = contested.flatMap(({ principal = '' }) =>
    searches.flatMap(({ byPrincipal }) => byPrincipal.get(principal) ?? []),
  );
  const unforeseen = (holder: Resource): boolean =>
    snapshot.within(holder.id) === 'yes' && checks.borneOut([holder]) && !agree(snapshot.reading(holder), holder);
  const others = holders.filter(unforeseen);
  const readings = await readAll(context.arm, others);
  // One that has moved on again is left to the sweep that its move starts.
  for (const id of others) if (readings.get(id.key) !== 'gone') checks.compare(id, readings.get(id.key) ?? 'gone');
  return searches.every(({ fault }) => !fault);
}

/** Adds to `checks` the resources that need another round. Returns whether all that could hold a revoked grant were seen. */
export async function verify(
  context: Context,
  snapshot: Snapshot,
  checks: Checks,
  executed: Executed,
): Promise<boolean> {
  if (context.stop?.aborted) return true;
  const touched = new Map(executed.attempted.flatMap(({ confirm }) => confirm).map((id) => [id.key, id]));
  const alike = groupBy(
    [...touched.values()].filter((id) => checks.borneOut([id])),
    (id) => listingKey(homeOf(id), id.type),
  );
  // An event has just said that these changed, so a listing that shows nothing to do may well be behind.
  const onlyListed = executed.unfinished
    ? []
    : (context.partition.named?.filter((id) => snapshot.reading(id) && !checks.wasRead(id)) ?? []);
  await Promise.all([
    ...Array.from(alike.values(), (ids) => reread(context, snapshot, checks, ids)),
    checks.confirm(context.arm, context.input.dryRun && !context.input.state.inspect ? [] : onlyListed),
  ]);
  const complete = await findOtherHolders(context, snapshot, checks, executed);
  for (const id of executed.stale)
    if (checks.borneOut([id])) checks.contradicted.set(id.key, { id, reading: snapshot.reading(id) ?? 'gone' });
  return complete;
}
