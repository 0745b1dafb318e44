/** What a mark says of how its grant came about, so that the brake can judge a later edit of the policy. Pure. */
import { keyOf } from '../../../azure/ids.ts';
import type { Policy, Rule } from '../../../policy/model.ts';
import { limitOf, matchDigest, type Mark } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import { besideOf, type DesiredGrant } from './desired.ts';
import type { CurrentAssignment, Fields } from './ownership.ts';
import { peersOf } from './peers.ts';

/** For the mark. A grant that was there before it came to this rule, as an adopted one was, says when it `joined`. */
export function lineageOf({ policy, now }: Snapshot, desired: DesiredGrant, current?: CurrentAssignment): Fields {
  const { rule, grant } = desired;
  const ofRule = { peers: peersOf(policy, rule, grant), limit: limitOf(policy, rule) };
  const { rule: former = '', match = matchDigest(rule), joined, beside } = current?.mark?.fields ?? {};
  if (current?.whose === 'ours' && keyOf(former) === keyOf(rule.name)) return { match, joined, beside, ...ofRule };
  return {
    match: matchDigest(rule),
    joined: current && new Date(now).toISOString(),
    beside: besideOf(desired),
    ...ofRule,
  };
}

/** Other peers are no reason to write a mark again, or a new rule would cost a write for each of its neighbours' grants. */
export const hasLineage = (policy: Policy, rule: Rule, { fields }: Mark): boolean =>
  fields.peers !== undefined && fields.limit === limitOf(policy, rule);

export const joinedAt = ({ mark, createdAt }: CurrentAssignment, lagMs = 0): number =>
  Date.parse(mark?.fields.joined ?? '') + lagMs || createdAt;
