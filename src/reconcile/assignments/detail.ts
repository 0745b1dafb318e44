/** What planning and applying an assignment have in common. */
import type { Assignment } from '../../azure/assignments.ts';
import type { Action, Change, Finding } from '../change.ts';

export interface Detail {
  /** With no name, when it is to be created. */
  assignment: Assignment;
  /** The policy's own custom roles that did not exist when this was planned. The write waits until they do. */
  awaitedRoles: string[];
}

export function changeOf(
  action: Action,
  assignment: Assignment,
  about: { resource: string; role: string; why: string; rule?: string },
): Change {
  const { scope, principal, role: roleId } = assignment;
  return { kind: 'assignment', action, what: about.role, scope, principal, roleId, ...about };
}

const squeeze = (condition = ''): string =>
  condition.replace(/('[^']*')|\s+/g, (_, quoted?: string) => quoted ?? ' ').trim();

/** Layout aside: portals and templates reflow conditions. */
export function sameCondition(a: string | undefined, b: string | undefined): boolean {
  return a === b || squeeze(a) === squeeze(b);
}

export function conditionConflict(resource: string, label: string, name: string): Finding {
  const message = `${label} is held through someone else's assignment, ${name}, whose condition differs from the policy's.`;
  return {
    level: 'failed',
    resource,
    code: 'Conflict',
    message,
    remedy: 'Make the two conditions equal, or delete that assignment.',
  };
}
