/** A listing can come back empty. That would end a hold, or hide the old half of a replacement, so a known assignment is read. */
import type { Arm } from '../../../azure/arm.ts';
import { readAssignment } from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { rootOf } from '../../../azure/ids.ts';
import type { Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import { unlisted, type RootListing } from './listing.ts';
import { namesFor, tripleOf } from './ownership.ts';

/** Returns a whole listing as it is, unless it is empty and one that it last showed is still there. */
export async function unlessEmptied(
  arm: Arm,
  { memory, places }: Context,
  root: string,
  listing: RootListing,
): Promise<RootListing> {
  const last = memory.witnesses.get(root);
  const ours = listing.assignments.find(({ whose, scope }) => whose === 'ours' && rootOf(scope) === root);
  if (ours) memory.witnesses.set(root, { scope: ours.scope, name: ours.name });
  const empty = listing.assignments.length + listing.findings.length === 0;
  // What has left `scopes` may have left the listing too.
  if (!empty || !last || places.within(last.scope) !== 'yes') return listing;
  const found = await readAssignment(arm, last);
  if (found === 'gone') memory.witnesses.delete(root);
  if (found === 'gone' || found instanceof Fault) return listing;
  return unlisted(root, new Fault('BadListing', `The listing is empty, but ${last.name} is there.`, 502));
}

/** A blind spot for each of a hold's witnesses that is still there, but is not listed as ours. A mistyped `owner` does that too. */
export async function unseenWitnesses(
  { arm, policy, input }: Context,
  listingOf: (root: string, principal: string) => RootListing | undefined,
): Promise<Finding[]> {
  const reads = (input.state.witnesses ?? []).map(async ({ scope, principal = '', roleId: role = '' }) => {
    const [root, grant] = [rootOf(scope), { scope, principal, role }];
    const listing = listingOf(root, principal);
    const listed = listing?.assignments.find(({ triple }) => triple === tripleOf(grant));
    if (!listing || (listed && listed.whose !== 'rival')) return [];
    const [name = ''] = namesFor(policy.owner, grant);
    const found = listed ?? (await readAssignment(arm, { scope, name }));
    if (found === 'gone' || found instanceof Fault) return [];
    const message = `${found.name} is there, but is not listed as ours.`;
    return { level: 'failed', resource: root, code: 'BadListing', message } satisfies Finding;
  });
  return (await Promise.all(reads)).flat();
}
