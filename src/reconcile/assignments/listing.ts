/** Lists the assignments of several subscriptions and management groups as one set. */
import type { Arm } from '../../azure/arm.ts';
import { listAssignments } from '../../azure/assignments.ts';
import { isManagementGroup, isUnder } from '../../azure/ids.ts';
import { listSubscriptions } from '../../azure/resources.ts';
import type { Policy } from '../../policy/model.ts';
import { asNote, findingOf, type Finding } from '../change.ts';
import { groupsIn, type Places } from '../places.ts';
import { toRow, type Row } from './ownership.ts';

export interface Listed {
  /** By triple. */
  rows: Map<string, Row>;
  /** The roots whose listings are complete. */
  complete: Set<string>;
  /** How many assignments count toward each subscription's limit. */
  used: Map<string, number>;
  findings: Finding[];
}

/** Without `roots`, it lists everywhere that the credential can see. */
export async function listRoots(
  arm: Arm,
  policy: Policy,
  places: Places,
  { roots, principal }: { roots?: string[]; principal?: string },
): Promise<Listed> {
  const listed: Listed = { rows: new Map(), complete: new Set(), used: new Map(), findings: [] };

  async function list(root: string): Promise<void> {
    const { rows, fault } = await listAssignments(arm, root, groupsIn(policy.scopes, root), principal);
    if (fault) {
      const finding = findingOf(
        fault,
        root,
        'Nothing here is granted or revoked, as its role assignments could not be listed',
      );
      return void listed.findings.push(places.roots.has(root) ? finding : asNote(finding));
    }
    listed.complete.add(root);
    for (const assignment of rows) {
      const row = toRow(policy.owner, assignment);
      listed.rows.set(row.triple, row);
    }
    if (!isManagementGroup(root) && places.roots.has(root))
      listed.used.set(root, rows.filter(({ scope }) => isUnder(scope, root)).length);
  }

  async function listOutside(): Promise<void> {
    const { rows, fault } = await listSubscriptions(arm);
    if (fault)
      listed.findings.push(
        findingOf(
          fault,
          '/subscriptions',
          'Leftovers outside `scopes` were not looked for, as subscriptions could not be listed',
        ),
      );
    await Promise.all(rows.filter((root) => !places.roots.has(root)).map(list));
  }

  await Promise.all([...Array.from(new Set(roots ?? places.roots), list), roots ? undefined : listOutside()]);
  return listed;
}
