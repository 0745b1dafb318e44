/** Who holds something under each rule, for the brake's count. Pure. */
import { isManagementGroup, rootOf } from '../../../azure/ids.ts';
import { oncePer } from '../../../once.ts';
import { ruleNamed } from '../../../policy/match.ts';
import type { Policy } from '../../../policy/model.ts';
import { cohortOf } from '../../guard/cohorts.ts';
import { ANY_RULE } from '../../guard/losses.ts';
import { nameDigest } from '../../mark.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { Holders, Plan } from '../kind.ts';
import type { Current } from './current.ts';
import { joinedAt } from './lineage.ts';

/** We know Azure's clock only from `Date` headers, and a newcomer must not seem to have come before those who lose. */
const CLOCK_LAG_MS = 2000;

const namesIn = oncePer(({ rules }: Policy): Set<string> => new Set(rules.map(({ name }) => nameDigest(name))));

export function holdersIn(snapshot: Snapshot, { assignments, desired }: Current): Pick<Plan, 'holders' | 'remember'> {
  const found = new Map<string, { cohorts: Holders['cohorts']; peers: Set<string> }>();
  const remember = new Set<string>();
  for (const assignment of assignments.values()) {
    const { whose, mark, resource, principal, scope } = assignment;
    if (whose !== 'ours' || !resource) continue;
    const root = rootOf(scope);
    if (root !== homeOf(resource) && (!isManagementGroup(root) || snapshot.places.roots.has(root))) remember.add(root);
    const { rule = '', match, peers = ANY_RULE } = mark?.fields ?? {};
    const own = found.get(rule) ?? { cohorts: new Map(), peers: new Set() };
    found.set(rule, own);
    own.peers.add(peers);
    // One that passes to another rule, or has changed, says nothing of whether an edit of this one was a slip.
    const named = ruleNamed(snapshot.policy, rule);
    if (!desired.holders.get(principal)?.some((each) => !named || snapshot.rulesFor(each).matched.includes(named)))
      continue;
    // Its first grant under the rule says when it came.
    const [known, since] = [own.cohorts.get(resource.key), joinedAt(assignment, CLOCK_LAG_MS)];
    if (match === undefined) own.cohorts.set(resource.key, undefined);
    else if (!own.cohorts.has(resource.key) || (known && since < known.since))
      own.cohorts.set(resource.key, cohortOf(match, since, snapshot.now));
  }
  const present = namesIn(snapshot.policy);
  const holders = Array.from(found, ([rule, { cohorts, peers }]): [string, Holders] => {
    const digests = new Set([...peers].flatMap((each) => each.split(' ')));
    const gone = !ruleNamed(snapshot.policy, rule);
    return [rule, { cohorts, peers: [...digests].filter((name) => gone || !present.has(name)) }];
  });
  return { holders: new Map(holders), remember: [...remember] };
}
