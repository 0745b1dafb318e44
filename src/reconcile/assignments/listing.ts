/** Lists the assignments of several subscriptions and management groups as one set. */
import type { Arm } from '../../azure/arm.ts';
import { listAssignments } from '../../azure/assignments.ts';
import { isManagementGroup, isUnder, rootOf } from '../../azure/ids.ts';
import type { Policy } from '../../policy/model.ts';
import { findingOf, type Finding } from '../change.ts';
import { everywhere, groupsIn, softenOutside, type Places } from '../places.ts';
import { toRow, type Row } from './ownership.ts';

const UNLISTED = 'Nothing here is granted or revoked, as its role assignments could not be listed';

export interface Listed {
  /** By triple. */
  rows: Map<string, Row>;
  /** Whether the rows are all that there are on a scope. */
  covers: (scope: string) => boolean;
  /** How many assignments count toward each subscription's limit. */
  used: Map<string, number>;
  findings: Finding[];
}

interface Wish {
  /** By default, everywhere that the credential can see. */
  roots?: string[];
  principal?: string;
  /** Whether a fault outside `scopes` is worth waiting out. */
  thorough?: boolean;
}

export async function listRoots(
  arm: Arm,
  policy: Policy,
  places: Places,
  { roots, principal, thorough }: Wish,
): Promise<Listed> {
  /** For each root that was listed, the groups in it that could not be. */
  const gaps = new Map<string, string[]>();
  const covers = (scope: string): boolean => gaps.get(rootOf(scope))?.every((group) => !isUnder(scope, group)) ?? false;
  const listed: Listed = { rows: new Map(), covers, used: new Map(), findings: [] };

  async function list(root: string): Promise<void> {
    const { rows, fault, failedGroups } = await listAssignments(arm, root, groupsIn(policy.scopes, root), principal);
    if (fault && !failedGroups)
      return void listed.findings.push(softenOutside(places, findingOf(fault, root, UNLISTED), thorough));
    for (const [group, cause] of failedGroups ?? []) {
      const finding = findingOf(cause, group, UNLISTED);
      listed.findings.push({
        ...finding,
        remedy: `If the group was deleted, drop it from \`scopes\`. ${finding.remedy}`,
      });
    }
    gaps.set(root, [...(failedGroups?.keys() ?? [])]);
    for (const assignment of rows) {
      const row = toRow(policy.owner, assignment);
      listed.rows.set(row.triple, row);
    }
    if (!failedGroups && !isManagementGroup(root) && places.roots.has(root))
      listed.used.set(root, rows.filter(({ scope }) => isUnder(scope, root)).length);
  }

  if (roots) await Promise.all(Array.from(new Set(roots), list));
  else await everywhere(arm, places, list, listed.findings);
  return listed;
}
