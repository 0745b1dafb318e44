/** Writes one assignment. */
import {
  deleteAssignment,
  listAssignments,
  putAssignment,
  readAssignment,
  type Assignment,
} from '../../azure/assignments.ts';
import { Fault } from '../../azure/fault.ts';
import { isAbsent } from '../../azure/remedies.ts';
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

/** Finds the equal grant that a write ran into. Azure's message may end in its name, without the dashes. */
async function findExisting({ arm }: Round, wanted: Assignment, { message }: Fault): Promise<Assignment | undefined> {
  const name = /\b([\da-f]{8})([\da-f]{4})([\da-f]{4})([\da-f]{4})([\da-f]{12})\.$/i.exec(message)?.slice(1).join('-');
  const named = name && (await readAssignment(arm, { scope: wanted.scope, name }));
  const candidates =
    typeof named === 'object' && !(named instanceof Fault)
      ? [named]
      : (await listAssignments(arm, wanted.scope, [], wanted.principal)).rows;
  return candidates.find((row) => tripleOf(row) === tripleOf(wanted));
}

async function create({ arm, policy }: Round, assignment: Assignment, record: Recorder): Promise<Fault | undefined> {
  let fault: Fault | undefined;
  for (const name of namesFor(policy.owner, assignment)) {
    const named = { ...assignment, name, createdAt: Date.now() };
    fault = await putAssignment(arm, named);
    if (!fault) record(named);
    if (!fault || !NAME_REFUSED.has(fault.code)) break;
  }
  return fault;
}

async function put(round: Round, step: Step<Detail>, { refusals }: Observed, record: Recorder): Promise<Outcome> {
  const {
    change,
    detail: { assignment },
  } = step;
  const creates = change.action === 'create';
  const fault = creates
    ? (refusals.foresee(assignment) ?? (await create(round, assignment, record)))
    : await putAssignment(round.arm, assignment);
  if (creates) refusals.noteGrant(assignment, fault);
  else if (!fault) record(assignment);
  if (!fault) return 'done';

  // An equal grant counts as held only once it has been seen: it may be under another condition, or just deleted.
  const existing = fault.code === 'RoleAssignmentExists' && (await findExisting(round, assignment, fault));
  if (!existing)
    return findingOf(fault, change.resource, `${labelOf(step)} could not be ${creates ? 'assigned' : 'changed'}`);
  return sameCondition(existing.condition, assignment.condition)
    ? 'moot'
    : conditionConflict(change.resource, labelOf(step), existing.name);
}

async function remove(round: Round, step: Step<Detail>, { refusals }: Observed, record: Recorder): Promise<Outcome> {
  const {
    change: { resource },
    detail: { assignment },
  } = step;
  const wasThere = await deleteAssignment(round.arm, assignment);
  if (wasThere instanceof Fault) {
    if (!isAbsent(wasThere)) return findingOf(wasThere, resource, `${labelOf(step)} is still held`);
    const message = `${labelOf(step)} cannot be deleted, as its target is gone. Azure lists it until it removes it itself.`;
    return { level: 'note', resource, code: 'TargetGone', message };
  }
  record(assignment);
  refusals.noteDeletion(assignment);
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
