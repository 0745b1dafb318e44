/** Notices that `owner` was mistyped or changed. The old owner's assignments would otherwise never be revoked. Pure. */
import { distance } from 'fastest-levenshtein';
import type { Finding } from '../../change.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { Current } from './current.ts';
import type { DesiredGrant } from './desired.ts';

const TYPO_DISTANCE = 2;

/** `known` are the desired grants, by triple. */
export function otherOwners(
  { policy }: Snapshot,
  { assignments }: Current,
  known: Map<string, DesiredGrant[]>,
): Finding[] {
  const levels = new Map<string, Finding['level']>();
  for (const { whose, mark, triple } of assignments.values()) {
    if (whose !== 'rival' || !mark || mark.newer || levels.get(mark.owner) === 'failed') continue;
    const { owner, fields } = mark;
    // The same grant under a rule of the same name is no coincidence. A similar name alone may be a sister installation.
    if (known.get(triple)?.some(({ rule }) => rule.name === fields.rule)) levels.set(owner, 'failed');
    else if (!levels.has(owner) && distance(owner, policy.owner) <= TYPO_DISTANCE) levels.set(owner, 'note');
  }
  return Array.from(levels, ([owner, level]) => ({
    level,
    resource: 'policy',
    code: 'OtherOwner',
    message: `Assignments that look like this policy's belong to the owner ${owner}, so ${policy.owner} will never revoke them.`,
    remedy: `Correct \`owner\` or, if it was renamed, run \`rolecall adopt --from-owner ${/^[\w.-]+$/.test(owner) ? owner : 'NAME'}\`.`,
  }));
}
