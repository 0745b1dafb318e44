/** Writes one assignment. */
import {
  deleteAssignment,
  listAssignments,
  putAssignment,
  readAssignment,
  type Assignment,
} from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { tryResourceId } from '../../../azure/ids.ts';
import { isAbsent } from '../../../azure/remedies.ts';
import { asNote, findingOf, note } from '../../change.ts';
import type { Context } from '../../context.ts';
import { readMark } from '../../mark.ts';
import { DONE, failed, MOOT, refused, type Outcome, type Step } from '../kind.ts';
import { conditionConflict, sameCondition, type Detail } from './detail.ts';
import { alike, type Journal } from './journal.ts';
import { describe, namesFor, tripleOf } from './ownership.ts';
import type { Refusals } from './refusals.ts';

const NAME_REFUSED = new Set(['HashConflictOnDifferentRoleAssignmentIds', 'RoleAssignmentUpdateNotPermitted']);

type Recorder = (made: Assignment) => void;

export class Writer {
  private readonly context: Context;
  private readonly step: Step<Detail>;
  private readonly journal: Journal;
  private readonly refusals: Refusals;
  private readonly label: string;

  constructor(context: Context, step: Step<Detail>, journal: Journal, refusals: Refusals) {
    this.context = context;
    this.step = step;
    this.journal = journal;
    this.refusals = refusals;
    this.label = `${step.change.what} on ${step.change.scope}`;
  }

  async apply(listedAt: number): Promise<Outcome> {
    const { arm, made } = this.context;
    const { change, detail } = this.step;
    const deletes = change.action === 'delete';
    const before = deletes && (await this.checkSuccessors());
    if (before) return before;
    const outcome = await this.journal.once(
      { arm, pass: made, listedAt },
      { assignment: detail.assignment, deletes },
      (record) => (deletes ? this.remove(record) : this.put(record)),
    );
    if (outcome === 'moot') return MOOT;
    // A run with another policy may have deleted the successor meanwhile. Whichever looks last finds its own gone.
    return deletes && outcome.ended !== 'failed' && (await this.checkSuccessors())
      ? { ...outcome, stale: true }
      : outcome;
  }

  /** Returns an outcome unless all that the holder relies on instead is really there. */
  private async checkSuccessors(): Promise<Outcome | undefined> {
    const { arm, made } = this.context;
    const { change, detail } = this.step;
    if (change.cause !== 'policy') return undefined;
    const successors =
      detail.successors?.flatMap((each) => (typeof each === 'string' ? (this.journal.latest(each) ?? []) : each)) ?? [];
    for (const successor of successors) {
      const state = await readAssignment(arm, successor);
      if (state instanceof Fault)
        return refused(state, change.resource, `${this.label} stays, as its replacement could not be read`);
      if (state !== 'gone') continue;
      this.journal.noteGone(successor, made);
      return { ended: 'moot', stale: true };
    }
    return undefined;
  }

  /** A write whose reply was lost may have taken effect all the same. */
  private async write(assignment: Assignment): Promise<Fault | undefined> {
    const { arm } = this.context;
    const holder = typeof tryResourceId(this.step.change.resource) === 'string' ? undefined : this.step.change.resource;
    const fault = await putAssignment(arm, assignment, holder);
    const state = fault?.uncertain ? await readAssignment(arm, assignment) : 'gone';
    return state !== 'gone' && !(state instanceof Fault) && alike(state, assignment) ? undefined : fault;
  }

  private async create(assignment: Assignment, record: Recorder): Promise<Fault | undefined> {
    const { arm, policy } = this.context;
    let fault: Fault | undefined;
    for (const name of namesFor(policy.owner, assignment)) {
      const named = { ...assignment, name, createdAt: arm.clients.now() };
      fault = await this.write(named);
      if (!fault) record(named);
      if (!fault || !NAME_REFUSED.has(fault.code)) break;
    }
    return fault;
  }

  /** Finds the equal grant that a write ran into. Azure's message may end in its name, without the dashes. */
  private async findExisting(desired: Assignment, { message }: Fault): Promise<Assignment | undefined> {
    const { arm } = this.context;
    const name = /\b([\da-f]{8})([\da-f]{4})([\da-f]{4})([\da-f]{4})([\da-f]{12})\.$/i
      .exec(message)
      ?.slice(1)
      .join('-');
    const named = name && (await readAssignment(arm, { scope: desired.scope, name }));
    const candidates =
      typeof named === 'object' && !(named instanceof Fault)
        ? [named]
        : (await listAssignments(arm, desired.scope, [], desired.principal)).entries;
    return candidates.find((candidate) => tripleOf(candidate) === tripleOf(desired));
  }

  private async put(record: Recorder): Promise<Outcome> {
    const { change, detail } = this.step;
    const creates = change.action === 'create';
    const consequence = `${this.label} could not be ${creates ? 'assigned' : 'changed'}`;
    const present = detail.onlyIfPresent ? await readAssignment(this.context.arm, detail.assignment) : undefined;
    if (present === 'gone') return MOOT;
    if (present instanceof Fault) return refused(present, change.resource, consequence);
    const assignment = present ? { ...present, description: detail.assignment.description } : detail.assignment;

    const fault = await (creates ? this.create(assignment, record) : this.write(assignment));
    if (creates) this.refusals.noteGrant(assignment, fault);
    else if (!fault) record(assignment);
    if (!fault) return DONE;
    // An equal grant counts as held only once it has been seen: it may be under another condition, or just deleted.
    const existing = fault.code === 'RoleAssignmentExists' && (await this.findExisting(assignment, fault));
    // An old mark errs toward the brake, and a lock may stand for good.
    if (this.step.upkeep && fault.code === 'ScopeLocked')
      return failed(asNote(findingOf(fault, change.resource, consequence)));
    if (!existing) return refused(fault, change.resource, consequence);
    return sameCondition(existing.condition, assignment.condition)
      ? MOOT
      : failed(conditionConflict(change.resource, this.label, existing.name));
  }

  private async remove(record: Recorder): Promise<Outcome> {
    const { arm } = this.context;
    const { change, detail } = this.step;
    const reply = await deleteAssignment(arm, detail.assignment);
    const lostReply =
      reply instanceof Fault && reply.uncertain && (await readAssignment(arm, detail.assignment)) === 'gone';
    if (!(reply instanceof Fault) || lostReply) {
      record(detail.assignment);
      this.refusals.noteDeletion(detail.assignment);
      return reply ? DONE : MOOT;
    }
    if (isAbsent(reply)) {
      const message = `${this.label} cannot be deleted, as its target is gone. Azure lists it until it removes it itself.`;
      return failed(note(change.resource, 'TargetGone', message));
    }
    const outcome = refused(reply, change.resource, `${this.label} is still held`);
    const marked = reply.code === 'ScopeLocked' && (await this.markDue());
    const why = 'its mark now says that it is to go as soon as the lock allows';
    return marked && outcome.ended === 'failed'
      ? { ...outcome, instead: { ...change, action: 'update', why } }
      : outcome;
  }

  /** An approval is given at a terminal, and only the mark can carry it to the app. A lock against deletion allows this write. */
  private async markDue(): Promise<boolean> {
    const { arm, policy } = this.context;
    const { change, detail, removal } = this.step;
    if (removal?.due || (change.cause !== 'policy' && change.cause !== 'resource')) return false;
    const present = await readAssignment(arm, detail.assignment);
    if (present === 'gone' || present instanceof Fault) return false;
    const fields = readMark(present.description)?.fields ?? { resource: removal?.resource?.id };
    if ('due' in fields) return false;
    return !(await this.write({
      ...present,
      description: describe(policy.owner, { ...fields, due: 'yes' }, present.description),
    }));
  }
}
