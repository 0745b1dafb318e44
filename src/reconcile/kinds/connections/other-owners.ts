/** Notices that `owner` was mistyped or changed. The old owner's connections would otherwise stay in silence. Pure. */
import type { Endpoint } from '../../../azure/endpoints.ts';
import { distinct } from '../../../distinct.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { note, type Finding } from '../../change.ts';
import { readMark, type Mark } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { ProjectListing } from './projects.ts';

export function otherOwnersIn({ policy }: Snapshot, endpoints: Endpoint[]): Mark[] {
  return endpoints
    .flatMap(({ description }) => readMark(description) ?? [])
    .filter(({ owner }) => owner !== policy.owner);
}

export function otherOwners(snapshot: Snapshot, projects: ProjectListing[]): Finding[] {
  const { policy } = snapshot;
  const marks = projects.flatMap(({ endpoints }) => otherOwnersIn(snapshot, endpoints));
  return distinct(marks.filter(({ fields }) => ruleNamed(policy, fields.rule)).map(({ owner }) => owner)).map(
    (owner) => {
      const message = `Service connections under this policy's rule names belong to the owner ${owner}, so ${policy.owner} will never delete them.`;
      return note('policy', 'OtherOwner', message, 'Correct `owner`, if it is mistyped.');
    },
  );
}
