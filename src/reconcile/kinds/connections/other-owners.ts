/** Notices that `owner` was mistyped or changed. The old owner's connections would otherwise stay in silence. Pure. */
import type { Endpoint } from '../../../azure/endpoints.ts';
import { keyOf, tryResourceId } from '../../../azure/ids.ts';
import { distinct } from '../../../distinct.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { note, type Finding } from '../../change.ts';
import { readMark, type Mark } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { Current } from './current.ts';

export function otherOwnersIn({ policy }: Snapshot, endpoints: Endpoint[]): Mark[] {
  return endpoints
    .flatMap(({ description }) => readMark(description) ?? [])
    .filter(({ owner }) => owner !== policy.owner);
}

/** One whose name is desired is a conflict, and is reported as that. */
export function otherOwners(snapshot: Snapshot, { projects, connections }: Current): Finding[] {
  const { policy } = snapshot;
  const desired = new Set(connections.map(({ name }) => keyOf(name)));
  const spare = projects.flatMap(({ endpoints }) => endpoints).filter(({ name = '' }) => !desired.has(keyOf(name)));
  const marks = otherOwnersIn(snapshot, spare).filter(({ fields }) => {
    const cluster = tryResourceId(fields.resource ?? '');
    return typeof cluster !== 'string' && snapshot.concerns(cluster) && ruleNamed(policy, fields.rule);
  });
  return distinct(marks.map(({ owner }) => owner)).map((owner) => {
    const message = `Service connections under this policy's rule names belong to the owner ${owner}, so ${policy.owner} will never delete them.`;
    return note('policy', 'OtherOwner', message, 'Correct `owner`, if it is mistyped.');
  });
}
