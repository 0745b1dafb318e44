/** Lists the assignments of one root: all of them, or one principal's. */
import type { Arm } from '../../../azure/arm.ts';
import { listAssignments } from '../../../azure/assignments.ts';
import type { Fault } from '../../../azure/fault.ts';
import { isManagementGroup, isUnder } from '../../../azure/ids.ts';
import { findingOf, listingFinding, type Finding } from '../../change.ts';
import type { Places } from '../../observe/places.ts';
import { classify, type CurrentAssignment } from './ownership.ts';

const UNLISTED = 'Nothing here is granted or revoked, as its role assignments could not be listed';

export interface RootListing {
  assignments: CurrentAssignment[];
  /** The root, or the groups in it, whose assignments are not known. */
  gaps: string[];
  findings: Finding[];
  /** How many count toward the subscription's limit, if all were listed. */
  used?: number;
  pages: number;
}

export function unlisted(root: string, fault: Fault): RootListing {
  return { assignments: [], gaps: [root], findings: [listingFinding(fault, root, UNLISTED)], pages: 0 };
}

export async function listRoot(arm: Arm, places: Places, root: string, principal?: string): Promise<RootListing> {
  const { entries, fault, failedGroups, pages } = await listAssignments(arm, root, places.groupsIn(root), principal);
  if (fault && !failedGroups) return unlisted(root, fault);
  const findings = Array.from(failedGroups ?? [], ([group, cause]) => {
    const finding = findingOf(cause, group, UNLISTED);
    return { ...finding, remedy: `If the group was deleted, drop it from \`scopes\`. ${finding.remedy}` };
  });
  const counts = !principal && !failedGroups && !isManagementGroup(root) && places.roots.has(root);
  return {
    assignments: entries.map((assignment) => classify(places.policy.owner, assignment)),
    gaps: [...(failedGroups?.keys() ?? [])],
    findings,
    used: counts ? entries.filter(({ scope }) => isUnder(scope, root)).length : undefined,
    pages,
  };
}
