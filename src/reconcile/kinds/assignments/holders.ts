/** Who holds something under each rule, for the brake's count. Pure. */
import { isManagementGroup, rootOf } from '../../../azure/ids.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { matchDigest } from '../../mark.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { Plan } from '../kind.ts';
import type { Current } from './current.ts';
import type { CurrentAssignment } from './ownership.ts';

/** Whether it was made while its rule's `match` was what it is now. */
export function isOfPresentMatch({ policy }: Snapshot, { mark }: CurrentAssignment): boolean {
  const rule = ruleNamed(policy, mark?.fields.rule);
  return rule !== undefined && mark?.fields.match === matchDigest(rule);
}

export function holdersIn(snapshot: Snapshot, { assignments, desired }: Current): Pick<Plan, 'holders' | 'remember'> {
  const holders: Plan['holders'] = new Map();
  const remember = new Set<string>();
  for (const assignment of assignments.values()) {
    const { whose, mark, resource, principal, scope, createdAt } = assignment;
    if (whose !== 'ours' || !resource) continue;
    const [rule, root] = [mark?.fields.rule ?? '', rootOf(scope)];
    if (root !== homeOf(resource) && (!isManagementGroup(root) || snapshot.places.roots.has(root))) remember.add(root);
    if (!desired.holders.has(principal)) continue;
    const since = holders.get(rule) ?? new Map<string, number>();
    const own = isOfPresentMatch(snapshot, assignment) ? createdAt : -Infinity;
    holders.set(rule, since.set(resource.key, Math.min(own, since.get(resource.key) ?? Infinity)));
  }
  return { holders, remember: [...remember] };
}
