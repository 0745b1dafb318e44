/** Which assignments are ours: those with our mark in their description, or with a name that we would have given them. */
import type { Assignment } from '../../azure/assignments.ts';
import { keyOf, tryResourceId, type ResourceId } from '../../azure/ids.ts';
import { derivedName, readMark, writeMark } from '../mark.ts';

/** Azure now and then refuses a perfectly good name for ever. */
const NAME_SERIES = ['0', '1', '2', '3'];
const MAX_DESCRIPTION = 2048;

export type Triple = Pick<Assignment, 'scope' | 'principal' | 'role'>;

export interface Row extends Assignment {
  triple: string;
  /** `rival` is another installation's, or a later release's: held like anyone else's, and never adopted. */
  whose: 'ours' | 'rival' | 'foreign';
  /** From the description. Absent if someone has overwritten that. */
  resource?: ResourceId;
  rule?: string;
}

/** Azure allows one assignment for each of these. */
export function tripleOf({ scope, principal, role }: Triple): string {
  return `${principal} ${role} ${keyOf(scope)}`;
}

export function* namesFor(owner: string, { scope, principal, role }: Triple): Iterable<string> {
  for (const number of NAME_SERIES) yield derivedName(owner, scope, principal, role, number);
}

/** Keeps what a person wrote in the description before, as far as it fits. */
export function describe(owner: string, resource: string, rule: string, before?: string): string {
  const earlier = readMark(before);
  const note = earlier ? earlier.fields.note : before;
  const text = writeMark(owner, { resource, rule, note });
  if (!note || text.length <= MAX_DESCRIPTION) return text;
  return describe(owner, resource, rule, note.slice(0, MAX_DESCRIPTION - text.length) || undefined);
}

export function toRow(owner: string, assignment: Assignment): Row {
  const mark = readMark(assignment.description);
  const row: Row = {
    ...assignment,
    triple: tripleOf(assignment),
    whose: mark ? 'rival' : 'foreign',
    resource: undefined,
    rule: undefined,
  };
  if (mark?.newer) return row;
  if (mark?.owner === owner) {
    const resource = tryResourceId(mark.fields.resource ?? '');
    row.whose = 'ours';
    row.resource = typeof resource === 'string' ? undefined : resource;
    row.rule = mark.fields.rule;
  } else if (isVersion5(assignment.name) && [...namesFor(owner, assignment)].includes(keyOf(assignment.name))) {
    row.whose = 'ours';
  }
  return row;
}

/** Spares hashing most of other people's assignments. */
const isVersion5 = (uuid: string): boolean => uuid[14] === '5';
