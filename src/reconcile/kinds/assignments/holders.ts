/** Who holds something under each rule, for the brake's count. Pure. */
import { isManagementGroup, rootOf } from '../../../azure/ids.ts';
import { ruleNamed } from '../../../policy/match.ts';
import type { Cohort } from '../../guard/cohorts.ts';
import { matchDigest } from '../../mark.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { Plan } from '../kind.ts';
import type { Current } from './current.ts';
import type { CurrentAssignment } from './ownership.ts';

/** Under an earlier `match`, only so young a grant may be a slip's. The others are long-standing. */
const YOUNG_MS = 24 * 3_600_000;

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
    const cohorts = holders.get(rule) ?? new Map<string, Cohort | undefined>();
    const match = mark?.fields.match;
    const young = snapshot.now - createdAt < YOUNG_MS;
    const recent = match !== undefined && (young || isOfPresentMatch(snapshot, assignment));
    // Its first grant under the rule says when it came.
    const known = cohorts.get(resource.key);
    if (!recent || !cohorts.has(resource.key) || (known && createdAt < known.since))
      cohorts.set(resource.key, recent ? { match, young, size: 1, since: createdAt } : undefined);
    holders.set(rule, cohorts);
  }
  return { holders, remember: [...remember] };
}
