/**
 * What became of the resource that something of ours was made for. When in doubt, it stays. Pure.
 *
 *   Its direct read          The two listings                     Age        Fate
 *   as it was                (only if others may share it)        any        living
 *   gone, or another one     lead to a living holder              any        moved
 *   gone                     lead to none                         > 10 min   gone
 *   a new principal          lead to none                         > 10 min   gone
 *   no such identity         lead to none                         > 10 min   unidentified
 *   anything else            failed, or disagree with a read      young      kept, and named
 */
import { Fault } from '../../azure/fault.ts';
import { keyOf, type ResourceId } from '../../azure/ids.ts';
import { isIdentified, isLiving, type Resource } from '../../azure/resources.ts';
import { typeOf } from '../../azure/types.ts';
import { findingOf, note, type Finding } from '../change.ts';
import type { Removal } from '../kinds/kind.ts';
import { areasOf, claimantsOf, isStillHeld, isUnaccountedFor, leadKey, searchLeftTo } from '../observe/leads.ts';
import { hasPrincipal, listingKey, type Snapshot } from '../observe/snapshot.ts';

/** Reads can lag a new resource, so its absence proves nothing about a young grant. */
export const MIN_ORPHAN_AGE_MS = 10 * 60_000;

interface Unsearched {
  root: string;
  /** Waiting would not help, as we may not look there. */
  forGood: boolean;
  cutShort?: boolean;
}

export type Fate =
  | { is: 'living' | 'moved' | 'unidentified'; holder: Resource }
  /** It may yet live in a subscription that is `unsearched`, though no rule would give it the same there. */
  | { is: 'gone'; why: string; unsearched?: Unsearched }
  /** Beyond what the policy speaks of, so only a person may remove it. */
  | { is: 'outside'; why: string }
  /** `unread` if the resource itself could not be read; `deferred` if the next pass looks for it. */
  | { is: 'doubtful'; finding: Finding; unread?: boolean; deferred?: boolean };

const subjectOf = ({ resource, target, place }: Removal): string => resource?.id ?? target ?? place;

export function stays(removal: Removal, code: string, reason: string, remedy?: string): Finding {
  return note(subjectOf(removal), code, `${removal.label} stays, as ${reason}.`, remedy);
}

const doubtful = (finding: Finding, unread?: boolean): Fate => ({ is: 'doubtful', finding, unread });

function unreadable(removal: Removal, fault: Fault, what: string): Finding {
  return findingOf(fault, subjectOf(removal), `${removal.label} stays, as ${what} could not be read`);
}

function beyondScopes(snapshot: Snapshot, { resource, target, heir }: Removal): string | undefined {
  if (target && snapshot.within(target) === 'no') return "its target lies outside the policy's scopes";
  const outside = resource && snapshot.within(resource.id) === 'no';
  return outside && !(heir && snapshot.within(heir.id) === 'yes')
    ? "the resource lies outside the policy's scopes"
    : undefined;
}

/** Why some other resource may hold it after all. */
export function doubtFromSearch(snapshot: Snapshot, removal: Removal): Finding | undefined {
  const { resource, principal } = removal;
  const areas = areasOf(snapshot, removal);
  if (areas.length > 0 && !snapshot.readings.followed.has(leadKey(removal)))
    return stays(removal, 'Unconfirmed', 'its holder has not been looked for yet');
  for (const { root, type, optional, outside } of areas) {
    const search = snapshot.readings.searches.get(listingKey(root, type));
    if (outside || (optional && !search?.cutShort)) continue;
    if (!search) return stays(removal, 'Unconfirmed', 'its holder has not been looked for yet');
    if (search.fault) return unreadable(removal, search.fault, `it may have a holder in ${root}, whose resources`);
  }
  for (const claimant of claimantsOf(snapshot, removal, areas)) {
    const reading = snapshot.reading(claimant);
    if (principal ? hasPrincipal(reading, principal) : isLiving(reading)) continue;
    if (reading instanceof Fault) return unreadable(removal, reading, `${claimant.id} is listed as its holder, and`);
    // The generic listing keeps deleted resources for long, and gives children their parent's principal.
    const explained = claimant.cached && (isLiving(reading) || claimant.key === resource?.key);
    if (explained) continue;
    const finding = stays(removal, 'ListingDisagrees', `${claimant.id} is still listed as its holder`);
    // That one may have gone only just now. A living resource's loss should not need a sweep for it.
    return isStillHeld(snapshot, removal) ? { ...finding, level: 'waiting', wait: 'appearance' } : finding;
  }
  return undefined;
}

function unsearchedFor(snapshot: Snapshot, removal: Removal): Unsearched | undefined {
  const failed = areasOf(snapshot, removal).flatMap(({ root, type }): Unsearched | [] => {
    const { fault, cutShort } = snapshot.readings.searches.get(listingKey(root, type)) ?? {};
    return fault ? { root, forGood: !fault.transient, cutShort } : [];
  });
  if (snapshot.readings.outsideUnknown && isUnaccountedFor(snapshot, removal))
    failed.push({ root: 'a subscription outside `scopes`', forGood: false });
  return failed.find(({ forGood }) => !forGood) ?? failed[0];
}

function fateOfMissing(snapshot: Snapshot, removal: Removal, resource: ResourceId): Fate {
  const unread = snapshot.places.findings.map((finding) => keyOf(finding.resource));
  if (snapshot.policy.scopes.some((scope) => unread.includes(keyOf(scope))))
    return doubtful(stays(removal, 'Unconfirmed', 'it may have moved under a management group that could not be read'));
  // Written so that an unknown age is too young.
  if (!(snapshot.now - removal.createdAt > MIN_ORPHAN_AGE_MS)) {
    const young = stays(removal, 'TooYoung', 'it is under 10 minutes old, though its holder seems to be gone');
    return doubtful({ ...young, retryAfterMs: removal.createdAt + MIN_ORPHAN_AGE_MS + 1000 - snapshot.now });
  }
  const unsearched = unsearchedFor(snapshot, removal);
  const reading = snapshot.reading(resource);
  if (!isLiving(reading)) return { is: 'gone', why: 'the resource is gone', unsearched };
  // A fleet that reads as having no identity is more likely a fault than a fact, so the brake counts these.
  if (!isIdentified(reading)) return { is: 'unidentified', holder: reading };
  return { is: 'gone', why: 'the resource has a new principal', unsearched };
}

export function fateOf(snapshot: Snapshot, removal: Removal): Fate {
  const { resource, target, heir } = removal;
  const beyond = beyondScopes(snapshot, removal);
  if (beyond) return { is: 'outside', why: beyond };
  if ([resource?.id, target].some((id) => id && snapshot.within(id) === 'unknown'))
    return doubtful(stays(removal, 'Unconfirmed', 'it may lie under a management group that could not be read'), true);
  if (!resource) return { is: 'outside', why: 'its description was overwritten and no resource has its principal' };

  const reading = snapshot.reading(resource);
  if (isLiving(reading) && isStillHeld(snapshot, removal)) return { is: 'living', holder: reading };
  if (reading instanceof Fault) return doubtful(unreadable(removal, reading, 'the resource'), true);
  if (heir && removal.principal && !typeOf(heir.type).sharesIdentity) return { is: 'moved', holder: heir };
  if (!reading) return doubtful(stays(removal, 'Unconfirmed', 'the resource could not be listed'), true);
  const later = searchLeftTo(snapshot, removal);
  if (later) {
    const finding = stays(removal, 'LeftToSweep', 'it may have moved, and only a sweep looks in every subscription');
    return { is: 'doubtful', finding, deferred: later === 'pass' };
  }
  const doubt = doubtFromSearch(snapshot, removal);
  if (doubt) return doubtful(doubt);
  if (heir && removal.moved) return { is: 'moved', holder: heir };
  // It has put aside an identity that lives on.
  if (heir && removal.principal && isLiving(reading) && !snapshot.partition.deleted?.includes(resource.key))
    return { is: 'unidentified', holder: reading };
  return fateOfMissing(snapshot, removal, resource);
}
