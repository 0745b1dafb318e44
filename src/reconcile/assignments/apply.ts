/** Writes one assignment. */
import { deleteAssignment, listAssignments, putAssignment, type Assignment } from '../../azure/assignments.ts';
import { Fault } from '../../azure/fault.ts';
import { rootOf } from '../../azure/ids.ts';
import { NO_ROOM } from '../../azure/remedies.ts';
import { findingOf, type Outcome, type Step } from '../change.ts';
import type { Round } from '../kind.ts';
import { roleWritten } from '../roles/mark.ts';
import { conditionConflict, sameCondition, type Detail } from './detail.ts';
import { Journal } from './journal.ts';
import { namesFor, tripleOf } from './ownership.ts';
import type { Observed } from './read.ts';

const NAME_REFUSED = new Set(['HashConflictOnDifferentRoleAssignmentIds', 'RoleAssignmentUpdateNotPermitted']);

type Recorder = (made: Assignment) => void;

const labelOf = ({ change }: Step): string => `${change.what} on ${change.scope}`;

/** Azure has an equal grant that our listing did not show. It counts as held, unless its condition differs. */
async function compareWithExisting({ arm }: Round, step: Step<Detail>): Promise<Outcome> {
  const { assignment } = step.detail;
  const { rows } = await listAssignments(arm, assignment.scope, [], assignment.principal);
  const existing = rows.find((row) => tripleOf(row) === tripleOf(assignment));
  const differs = existing && !sameCondition(existing.condition, assignment.condition);
  return differs ? conditionConflict(step.change.resource, labelOf(step), existing.name) : 'moot';
}

async function put(round: Round, step: Step<Detail>, { full }: Observed, record: Recorder): Promise<Outcome> {
  const { assignment } = step.detail;
  const creates = step.change.action === 'create';
  const root = rootOf(assignment.scope);
  let fault = creates ? full.get(root) : undefined;
  for (const name of fault ? [] : creates ? namesFor(round.policy.owner, assignment) : [assignment.name]) {
    const named = { ...assignment, name, createdAt: creates ? Date.now() : assignment.createdAt };
    fault = await putAssignment(round.arm, named);
    if (!fault) record(named);
    if (!fault || !NAME_REFUSED.has(fault.code)) break;
  }
  if (!fault) return 'done';
  if (fault.code === 'RoleAssignmentExists') return compareWithExisting(round, step);
  if (fault.code === NO_ROOM) full.set(root, fault);
  return findingOf(fault, step.change.resource, `${labelOf(step)} could not be ${creates ? 'assigned' : 'changed'}`);
}

async function remove(round: Round, step: Step<Detail>, { full }: Observed, record: Recorder): Promise<Outcome> {
  const { assignment } = step.detail;
  const wasThere = await deleteAssignment(round.arm, assignment);
  if (wasThere instanceof Fault) return findingOf(wasThere, step.change.resource, `${labelOf(step)} is still held`);
  record(assignment);
  full.delete(rootOf(assignment.scope));
  return wasThere ? 'done' : 'moot';
}

export async function apply(round: Round, step: Step<Detail>, observed: Observed): Promise<Outcome> {
  const { assignment, awaitedRoles } = step.detail;
  const deletes = step.change.action === 'delete';
  if (awaitedRoles.some((guid) => !round.memos.has(roleWritten(guid)))) {
    const message = deletes
      ? `${labelOf(step)} stays until the custom role that replaces it exists.`
      : `${labelOf(step)} cannot be assigned, as the custom role does not exist.`;
    const finding = {
      resource: step.change.resource,
      code: 'RoleNotCreated',
      message,
      remedy: 'Create the role with `rolecall apply`.',
    };
    return deletes ? { ...finding, level: 'note' } : { ...finding, level: 'waiting', wait: 'glimpse' };
  }
  const reader = { arm: round.arm, pass: round.memos, listedAt: observed.listedAt };
  return Journal.of(round.arm.clients).once(reader, { assignment, deletes }, (record) =>
    (deletes ? remove : put)(round, step, observed, record),
  );
}
