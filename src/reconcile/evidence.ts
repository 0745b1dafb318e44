/** Decides whether something of ours that nobody wants may be taken away. When in doubt, it stays. */
import { Fault } from '../azure/fault.ts';
import type { ResourceId } from '../azure/ids.ts';
import { isLiving, type Resource } from '../azure/resources.ts';
import { findingOf, type Finding, type Step } from './change.ts';
import type { View } from './kind.ts';

/** Reads can lag a new resource, so its absence proves nothing about a young grant. */
export const MIN_ORPHAN_AGE_MS = 10 * 60_000;

/** Something that we made for a resource. */
export interface Holding {
  /** In words, for findings. */
  label: string;
  resource: ResourceId;
  /** Where it is, if that is in Azure. */
  target?: string;
  createdAt: number;
  /** Whether it was made for this very resource, and not for an earlier one of the same name. */
  belongsTo: (resource: Resource) => boolean;
}

export type Ruling = { why: string; evidence?: Step['evidence'] } | { keep: Finding[] };

export function untilApproved(view: View, resource: string, label: string, why: string): Ruling {
  if (view.input.approved) return { why };
  const remedy = 'Remove it with `rolecall apply --approve-revocations`.';
  return {
    keep: [{ level: 'note', resource, code: 'NeedsApproval', message: `${label} stays, though ${why}.`, remedy }],
  };
}

export function judge(view: View, holding: Holding): Ruling {
  const { estate } = view;
  const { resource, target, label } = holding;
  const inside = [estate.within(resource.id), target ? estate.within(target) : 'yes'];
  if (inside.includes('no')) {
    return untilApproved(
      view,
      resource.id,
      label,
      `${inside[0] === 'no' ? 'the resource' : 'its target'} lies outside the policy's scopes`,
    );
  }
  if (inside.includes('unknown')) return { keep: [] };

  const sighting = estate.inventory.find(resource);
  if (sighting instanceof Fault) return { keep: [findingOf(sighting, resource.id, 'It could not be read')] };
  if (isLiving(sighting) && holding.belongsTo(sighting)) {
    const { matched, undecided } = estate.rulesFor(sighting);
    if (undecided.length > 0) return { keep: [] };
    return {
      evidence: 'unwanted',
      why: matched.length > 0 ? 'no rule asks for it any more' : 'no rule matches any more',
    };
  }

  const later = (code: string, reason: string): Ruling => ({
    keep: [{ level: 'note', resource: resource.id, code, message: `${label} is left to a later sweep: ${reason}.` }],
  });
  const listing = estate.inventory.listingOf(resource);
  if (!listing || listing.fault) return { keep: [estate.listingFailure(resource) ?? []].flat() };
  const listed = listing.resources.get(resource.key);
  if (listed && holding.belongsTo(listed))
    return later('ListingDisagrees', 'the listing still shows the resource as it was');
  const oldEnough = view.now - holding.createdAt > MIN_ORPHAN_AGE_MS;
  if (!oldEnough) return later('TooYoung', 'its holder seems to be gone, but it is under 10 minutes old');

  if (!isLiving(sighting)) return { evidence: 'gone', why: 'the resource is gone' };
  // A whole fleet that reads as having no identity is more likely a fault than a fact, so the brake counts these.
  if (!Object.values(sighting.principals).some(Boolean))
    return { evidence: 'unwanted', why: 'the resource has lost its identity' };
  return { evidence: 'gone', why: 'the resource has a new principal' };
}
