/** Whose holders a round must look for before it can plan. Pure. */
import { rootOf } from '../../../azure/ids.ts';
import { typeOf } from '../../../azure/types.ts';
import { isStillHeld, type Lead } from '../../observe/leads.ts';
import { targetsOf } from '../../observe/places.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import { tripleFor, type Current } from './current.ts';
import type { DesiredGrant } from './desired.ts';
import { sameCondition } from './detail.ts';
import type { CurrentAssignment } from './ownership.ts';

export function leadOf({ desired }: Pick<Current, 'desired'>, { resource, principal, scope }: CurrentAssignment): Lead {
  const place = rootOf(scope);
  return {
    resource: resource ?? desired.holders.get(principal)?.[0],
    principal,
    place,
    reachedBy: (rule) => targetsOf(rule).has(place),
  };
}

/**
 * A round may have only some of the clusters that share an identity. It must read the one that a mark names before
 * it changes the condition, and in a sweep's later pass, to mend the mark.
 */
function unreadSharers(snapshot: Snapshot, { assignments, desired, roles, sweeping }: Current): Lead[] {
  const mends = sweeping && snapshot.partition.named !== undefined;
  return [...assignments.values()].flatMap(({ whose, resource, scope, triple, condition }) => {
    if (whose !== 'ours' || !resource || !typeOf(resource.type).sharesIdentity || snapshot.reading(resource)) return [];
    const differs = (each: DesiredGrant): boolean =>
      !sameCondition(each.grant.condition, condition) && tripleFor(each, roles) === triple;
    return mends || desired.grants.some(differs) ? { resource, place: rootOf(scope), reachedBy: () => false } : [];
  });
}

export function leads(snapshot: Snapshot, current: Current): Lead[] {
  const undesired = current.undesired.flatMap((assignment) => {
    const lead = leadOf(current, assignment);
    const { resource } = lead;
    const plain =
      resource && snapshot.concerns(resource) && isStillHeld(snapshot, lead) && !typeOf(resource.type).sharesIdentity;
    const beyond = resource && [resource.id, assignment.scope].some((id) => snapshot.within(id) !== 'yes');
    return plain || (beyond && !current.approved) ? [] : lead;
  });
  return [...undesired, ...unreadSharers(snapshot, current)];
}
