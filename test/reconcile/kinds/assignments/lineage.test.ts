import { expect, it } from 'vitest';
import { hasLineage, joinedAt, lineageOf } from '../../../../src/reconcile/kinds/assignments/lineage.ts';
import { limitIn, matchDigest, nameDigest } from '../../../../src/reconcile/mark.ts';
import { grant, NOW, policyOf, rule } from '../../builder.ts';

const earlier = { match: 'earlier', joined: 'then', beside: 'before' };
const today = {
  match: matchDigest(rule()),
  joined: new Date(NOW).toISOString(),
  beside: expect.stringMatching(/^\w{12}$/),
};
const marked = (fields, whose = 'ours') => ({ whose, mark: { fields }, createdAt: 5 });

function lineage(current, own = rule()) {
  const rules = [own, rule('db')];
  return lineageOf({ policy: policyOf({ rules }), now: NOW }, { rule: own, grant: grant(), matched: rules }, current);
}

it.each([
  ['a new grant begins today', undefined, { ...today, joined: undefined }],
  ['one under the same rule stays as it was', marked({ rule: 'WEB', ...earlier }), earlier],
  ['one that had none gains its match', marked({ rule: 'web' }), { match: today.match }],
  ["another rule's joins today", marked({ rule: 'old', ...earlier }), today],
  ["so does another owner's", marked({ rule: 'web', ...earlier }, 'theirs'), today],
  ['and one whose description was overwritten', { whose: 'ours' }, today],
])('the lineage of %s', (_, current, expected) =>
  expect(lineage(current)).toEqual({ ...expected, peers: ['web', 'db'].map(nameDigest).join(' ') }),
);

it.each([
  [0, '0'],
  [19, '19'],
  [20, undefined],
])("a rule's own maxRevoke of %i is marked as %s", (maxRevoke, limit) => {
  const own = rule('web', { maxRevoke });
  const isCurrent = (fields) => hasLineage(policyOf(), own, { fields });
  expect([lineage(undefined, own).limit, limitIn({ limit })]).toEqual([limit, limit && maxRevoke]);
  expect([{ peers: '', limit }, { limit }, { peers: '', limit: '7' }].map(isCurrent)).toEqual([true, false, false]);
});

it.each([
  ['when its mark says', marked({ joined: today.joined }), NOW],
  ['else when it was granted', marked({}), 5],
  ['also without a mark', { createdAt: 5 }, 5],
])('a holder joined %s', (_, assignment, at) =>
  expect([joinedAt(assignment), limitIn(assignment.mark?.fields)]).toEqual([at, undefined]),
);
