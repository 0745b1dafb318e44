/** Where a round must list assignments, and whose. An event that changes nothing costs the same in any estate. */
import { isManagementGroup, rootOf, type ResourceId } from '../../../azure/ids.ts';
import { isIdentified, isLiving, principalsOf } from '../../../azure/resources.ts';
import { isQuarantined } from '../../../policy/match.ts';
import type { Context } from '../../context.ts';
import { worthListing } from '../../observe/cost.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import { TENANT } from '../../request.ts';
import type { CurrentAssignment } from './ownership.ts';

/** For each root, everything or only these principals' assignments. */
export type Coverage = Map<string, 'all' | Set<string>>;

export const pagesKey = (root: string): string => `${root} assignments`;

/** Where resources held something that the policy no longer leads to. A replacement must not be made without a look there. */
export function furtherRoots({ input, places }: Context): string[] {
  const former = input.remembered?.filter((root) => !places.targets.has(root)) ?? [];
  return [...former, ...input.state.alsoIn].filter((root) => root.startsWith('/'));
}

/** What is known to be needed before any resource has been read. */
export function openingCoverage(context: Context): Coverage {
  const { partition, places, input } = context;
  const { root, named } = partition;
  const { targets, types } = places.reachOf(root);
  const roots = named
    ? [
        ...(input.source === 'cli' && named.some(({ id }) => places.within(id) === 'yes') ? [root] : []),
        ...input.state.crowded,
      ]
    : [
        root,
        ...(partition.within ? places.roots : targets),
        ...(types.length > 0 || places.subscriptions.includes(root) ? furtherRoots(context) : []),
      ];
  return new Map(root === TENANT ? [] : roots.map((each) => [each, 'all']));
}

/** Whether something could be left under a principal that the resource no longer has. Only its mark leads to that. */
function mayHaveLeftovers({ input, memory }: Context, snapshot: Snapshot, id: ResourceId): boolean {
  const reading = snapshot.reading(id);
  if (input.source === 'cli' || input.rebuilt?.includes(id.key) || input.deleted?.includes(id.key)) return true;
  // A sweep hands a resource on for a reason, which may lie under any principal.
  if (!input.resourceIds && !input.state.inspect) return true;
  if (!isLiving(reading)) return reading === 'gone' && snapshot.rulesNear(id).length > 0;
  const needed = snapshot
    .rulesFor(reading)
    .matched.some(({ grants }) => grants.some(({ identity }) => !reading.principals[identity]));
  return input.source === 'event' && input.state.wave === 0
    ? memory.repeats.mayHaveLostIdentity(reading, needed)
    : !isIdentified(reading);
}

export function coverageOf(context: Context, snapshot: Snapshot): Coverage {
  const { partition, places, input, memory } = context;
  const coverage = openingCoverage(context);
  const named = new Set(partition.named?.map(({ key }) => key));
  const further = furtherRoots(context);
  // Another root's listing serves every partition of the pass.
  const inPass = input.state.unseen.resourceIds.length + input.state.again.resourceIds.length;
  const add = (root: string, principals: 'all' | string[]): void => {
    const known = coverage.get(root) ?? new Set<string>();
    if (principals === 'all' || known === 'all') return void coverage.set(root, 'all');
    if (principals.length === 0) return;
    for (const principal of principals) known.add(principal);
    coverage.set(
      root,
      worthListing(
        root === partition.root ? known.size : Math.max(known.size, inPass),
        memory.pages.get(pagesKey(root)),
      )
        ? 'all'
        : known,
    );
  };

  for (const id of snapshot.readings.included.values()) {
    const inside = snapshot.within(id.id) === 'yes';
    if (!inside && !(input.approved && named.has(id.key))) continue;
    const reading = snapshot.reading(id);
    const principals = isLiving(reading) ? principalsOf(reading) : [];
    const thorough = named.has(id.key) && mayHaveLeftovers(context, snapshot, id);
    for (const root of [homeOf(id), ...places.targetsOf(snapshot.rulesNear(id)), ...further])
      if (thorough || !places.inherits(homeOf(id), root)) add(root, thorough ? 'all' : principals);
    const everywhere =
      named.has(id.key) &&
      ((input.source === 'cli' && input.resourceIds) || (isLiving(reading) && isQuarantined(reading)));
    for (const root of everywhere ? places.roots : []) if (!places.inherits(homeOf(id), root)) add(root, principals);
  }
  return coverage;
}

/** Returns whether an assignment lies in this partition's root, where its resource's own partition does not look. */
export function strayTest(context: Context): (assignment: CurrentAssignment) => boolean {
  const { partition, places, input } = context;
  // The resource's own partition may have ended before the run knew of the root.
  const further = furtherRoots(context).filter(
    (root) => input.remembered?.includes(root) && !input.state.learned?.includes(root),
  );
  return ({ scope, resource }) => {
    if (partition.named) return false;
    const root = rootOf(scope);
    if (!resource) return root === partition.root;
    const home = homeOf(resource);
    // One on a management group outside `scopes` shows only as inherited.
    if (!places.roots.has(home)) return root === partition.root || (isManagementGroup(root) && !places.roots.has(root));
    return (
      root === partition.root && root !== home && !places.reachOf(home).targets.has(root) && !further.includes(root)
    );
  };
}
