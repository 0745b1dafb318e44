/** A listing that leaves out what a hold holds would end it, so a few of those assignments are read. */
import { readAssignment } from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { rootOf } from '../../../azure/ids.ts';
import type { Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import type { RootListing } from './listing.ts';
import { namesFor, tripleOf } from './ownership.ts';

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
