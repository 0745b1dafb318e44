/** Spares the write allowance from grants that are bound to be refused like those before them. It lasts one round. */
import type { Assignment } from '../../../azure/assignments.ts';
import type { Fault } from '../../../azure/fault.ts';
import { keyOf, rootOf } from '../../../azure/ids.ts';
import { NO_ROOM } from '../../../azure/remedies.ts';
import { refused, type Outcome, type Step } from '../kind.ts';
import type { Detail } from './detail.ts';

/** A 403 could be about one principal. This many in a row are about the role or the scope. */
const FORBIDDEN_IN_A_ROW = 20;

const grantKey = ({ role, scope }: Assignment): string => `${role} ${keyOf(scope)}`;

export class Refusals {
  private readonly full = new Map<string, Fault>();
  private readonly forbidden = new Map<string, { fault: Fault; count: number }>();

  foresee({ change, detail: { assignment } }: Step<Detail>): Outcome | undefined {
    if (change.action !== 'create') return undefined;
    const run = this.forbidden.get(grantKey(assignment));
    const fault =
      this.full.get(rootOf(assignment.scope)) ?? (run && run.count >= FORBIDDEN_IN_A_ROW ? run.fault : undefined);
    return fault && refused(fault, change.resource, `${change.what} on ${change.scope} could not be assigned`);
  }

  noteGrant(assignment: Assignment, fault: Fault | undefined): void {
    const key = grantKey(assignment);
    if (fault?.code === NO_ROOM) this.full.set(rootOf(assignment.scope), fault);
    if (fault?.status === 403) this.forbidden.set(key, { fault, count: (this.forbidden.get(key)?.count ?? 0) + 1 });
    else if (!fault) this.forbidden.delete(key);
  }

  noteDeletion({ scope }: Assignment): void {
    this.full.delete(rootOf(scope));
  }
}
