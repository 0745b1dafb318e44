/**
 * Azure can answer a listing with an empty 200. That would hide holders from the brake's count, and the old half of a
 * replacement, so that the new half is made. So an empty listing is checked against what does not come from it.
 */
import type { Arm } from '../../../azure/arm.ts';
import { countAssignments, listAtAndAbove, readAssignment } from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { keyOf, rootOf } from '../../../azure/ids.ts';
import { typeOf } from '../../../azure/types.ts';
import { groupBy } from '../../../group-by.ts';
import type { Context } from '../../context.ts';
import { MIN_ORPHAN_AGE_MS } from '../../guard/evidence.ts';
import type { Resolved } from '../../observe/catalogue.ts';
import { homeOf } from '../../observe/snapshot.ts';
import type { DesiredGrant } from './desired.ts';
import { listRoot, unlisted, type RootListing } from './listing.ts';
import { namesFor, type Triple } from './ownership.ts';

/** If a listing has left out so many resources' grants, one of them will show it. */
const SAMPLES = 3;

const isEmpty = ({ assignments, findings }: RootListing): boolean => assignments.length + findings.length === 0;

const belied = (root: string, but: string): RootListing =>
  unlisted(root, new Fault('BadListing', `The listing is empty, but ${but}.`, 502));

async function isStillThere(arm: Arm, { memory, places }: Context, root: string): Promise<string | undefined> {
  const last = memory.witnesses.get(root);
  // What has left `scopes` may have left the listing too.
  if (!last || places.within(last.scope) !== 'yes') return undefined;
  const found = await readAssignment(arm, last);
  if (found === 'gone') memory.witnesses.delete(root);
  return found === 'gone' || found instanceof Fault ? undefined : last.name;
}

/** For the listing of a whole root. With no witness from an earlier listing and no count, it is asked for again. */
export async function unlessEmptied(
  arm: Arm,
  context: Context,
  root: string,
  listing: RootListing,
): Promise<RootListing> {
  const { memory, places } = context;
  const ours = listing.assignments.find(({ whose, scope }) => whose === 'ours' && rootOf(scope) === root);
  if (ours) memory.witnesses.set(root, { scope: ours.scope, name: ours.name });
  if (!isEmpty(listing)) return listing;
  const [witness, count] = await Promise.all([
    isStillThere(arm, context, root),
    listing.used === undefined ? undefined : countAssignments(arm, root),
  ]);
  if (witness) return belied(root, `${witness} is there`);
  if (typeof count === 'number') return count > 0 ? belied(root, `Azure counts ${count}`) : listing;
  if (count?.transient) return unlisted(root, count);
  return places.roots.has(root) ? listRoot(arm, places, root) : listing;
}

/** A machine that was only just made holds nothing yet. Other types do not tell their age. */
function mayHoldAlready({ resource: { type, createdAt = NaN } }: DesiredGrant, now: number): boolean {
  return !typeOf(type).computeOperations || now - createdAt > MIN_ORPHAN_AGE_MS;
}

/** Our own right lies at or above a subscription, so that short listing shows whether Azure lists anything just now. */
async function unlessListingNothing(context: Context, root: string): Promise<RootListing | undefined> {
  const { arm, places } = context;
  const { entries, fault } = await listAtAndAbove(arm, root);
  return entries.length > 0 || fault ? undefined : unlessEmptied(arm, context, root, await listRoot(arm, places, root));
}

/** Before `grants` are made on the word of an empty listing: asks again for their principals, and reads them by name. */
async function secondLook(context: Context, key: string, grants: Triple[]): Promise<RootListing | undefined> {
  const { arm, policy, places } = context;
  const [root = '', filter] = key.split(' ');
  const samples = grants.slice(0, SAMPLES);
  const principals = new Set(samples.map(({ principal }) => principal));
  const [whole, listings, reads] = await Promise.all([
    filter && context.share(`${root} lists`, (shared) => unlessListingNothing({ ...context, arm: shared }, root)),
    Promise.all(Array.from(principals, (principal) => listRoot(arm, places, root, principal))),
    Promise.all(
      samples.map((grant) => {
        const [name = ''] = namesFor(policy.owner, grant);
        return readAssignment(arm, { scope: grant.scope, name });
      }),
    ),
  ]);
  const all = [...listings, ...(whole ? [whole] : [])];
  const found = [
    ...all.flatMap(({ assignments }) => assignments.filter(({ principal }) => principals.has(principal))),
    ...reads.flatMap((read) => (read === 'gone' || read instanceof Fault ? [] : read)),
  ];
  // A listing may simply lag a young one.
  const old = found.find(({ createdAt }) => arm.clients.now() - createdAt > MIN_ORPHAN_AGE_MS);
  if (old) return belied(root, `${old.name} is there`);
  const fault = reads.find((read) => read instanceof Fault && read.transient);
  return fault instanceof Fault ? unlisted(root, fault) : all.find(({ findings }) => findings.some(({ wait }) => wait));
}

/** By root or, for one principal's, by root and principal. */
type Listed = ReadonlyMap<string, RootListing>;

/** Returns a check that gives, in place of each empty listing that a second look belies, a failed one. It looks once a round. */
export function doubtEmptyListings(
  context: Context,
): (listed: Listed, grants: DesiredGrant[], roles: ReadonlyMap<string, Resolved>) => Promise<Listed> {
  const looks = new Map<string, Promise<RootListing | undefined>>();
  return async (listed, grants, roles) => {
    if (![...listed.values()].some(isEmpty)) return new Map();
    const now = context.arm.clients.now();
    const doubted = grants.flatMap((desired) => {
      const { scope, principal, resource, grant } = desired;
      const role = roles.get(keyOf(grant.role));
      // A management group's assignments may be known only as those that the subscription inherits.
      const keys = [rootOf(scope), homeOf(resource)].flatMap((root) => [root, `${root} ${principal}`]);
      const key = keys.find((each) => listed.has(each)) ?? '';
      const listing = listed.get(key);
      const rests = listing && isEmpty(listing) && mayHoldAlready(desired, now);
      return rests && role && !(role instanceof Fault) ? { key, scope, principal, role: role.guid } : [];
    });
    for (const [key, same] of groupBy(doubted, ({ key }) => key))
      if (!looks.has(key)) looks.set(key, secondLook(context, key, same));
    const results = await Promise.all(Array.from(looks, async ([key, look]) => [key, await look] as const));
    return new Map(results.flatMap(([key, failed]) => (failed ? [[key, failed]] : [])));
  };
}
