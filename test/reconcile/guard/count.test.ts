import { expect, it } from 'vitest';
import { censusOf, lossesOf } from '../../../src/reconcile/guard/count.ts';
import { changeOf, count, policyOf, rule, snapshotOf, SUB, SUB2, vm } from '../builder.ts';

const [a, b, far] = [vm('a'), vm('b'), vm('c', { group: `${SUB2}/resourceGroups/far` })];
const loss = (holder, more) => ({ rule: 'web', cause: 'policy', holder, place: SUB, unmatched: true, ...more });

it.each([
  ["the policy's", [rule()], { limit: 20, own: false }],
  ["the policy's, for a removed rule", [], { limit: 20, own: false }],
  ["the rule's own", [rule('web', { maxRevoke: 50 })], { limit: 50, own: true }],
  ["the rule's own, even of none", [rule('web', { maxRevoke: 0 })], { limit: 0, own: true }],
])('counts resources, not grants, against an allowance that is %s', (_, rules, allowance) => {
  const held = [a, a, b].map((holder, what) => loss(holder, { changes: [changeOf(holder.id, { what })] }));
  const counted = { keys: [a.key, b.key], resources: 2, places: [SUB], total: 3 };
  expect(lossesOf(policyOf({ rules }), held, 10)).toMatchObject([{ ...allowance, ...counted }]);
});

it('names no place for a loss that has none', () =>
  expect(lossesOf(policyOf(), [loss(a, { place: undefined, changes: [] })], 10)[0].places).toEqual([]));

const unread = ({ id }, name = 'web') => ({ rule: name, resource: id });
const web = (holders, unmatched = 0, unread = 0) => count('web', { holders, unmatched, unread });

it.each([
  ["this subscription's holders", [], [], [web(2)]],
  ['a holder that loses two grants once', [loss(a), loss(a)], [], [web(2, 1)]],
  ['a holder elsewhere whose loss lies here', [loss(far)], [], [web(3, 1)]],
  ['no holder that a retag has taken out of the rule', [loss(a, { cause: 'resource' })], [], [web(1)]],
  ['a retagged holder that still matches', [loss(a, { cause: 'resource', unmatched: false })], [], [web(2)]],
  ['no holder that still matches as unmatched', [loss(a, { unmatched: false })], [], [web(2)]],
  ['an unread holder once', [], [unread(a), unread(a)], [web(1, 0, 1)]],
  ['a holder that is known to lose once', [loss(a)], [unread(a)], [web(2, 1)]],
  ['a removed rule', [], [unread(a, 'old')], [web(2), count('old', { present: false, holders: 0, unread: 1 })]],
])('counts %s', (_, held, unread, expected) => {
  const holders = new Map([['web', new Map([a, b, far].map(({ key }) => [key, undefined]))]]);
  expect(censusOf(snapshotOf(), holders, { held, unread })).toEqual(
    expected.map((each) => ({ ...each, losing: expect.any(Array) })),
  );
});

it('counts in cohorts those who came lately, and those who lose', () => {
  const came = (since) => ({ match: 'new', size: 1, since });
  const cohorts = new Map([
    [a.key, undefined],
    [b.key, came(7)],
    [vm('d').key, came(5)],
    [far.key, came(1)],
  ]);
  const held = [
    loss(a, { match: 'old', grantedAt: 3 }),
    loss(a, { match: 'old', grantedAt: 2 }),
    loss(far, { grantedAt: 4 }),
  ];
  expect(censusOf(snapshotOf(), new Map([['web', cohorts]]), { held, unread: [] })).toMatchObject([
    {
      holders: 4,
      recent: [{ match: 'new', size: 2, since: 5 }],
      losing: [
        { match: 'old', since: 2 },
        { match: '', since: 4 },
      ],
    },
  ]);
});

it('keeps what a hold needs to find its losses again', () => {
  const assignment = { resource: a.id, scope: SUB, principal: 'p-a', roleId: 'g' };
  const changes = [changeOf(a.id, assignment), changeOf(a.id, { roleId: 'new' })];
  const held = [loss(a, { changes, formerKey: 'old', edited: true }), loss(b, { changes: [changeOf(b.id)] })];
  expect([held, held.slice(1)].flatMap((some) => lossesOf(policyOf(), some, 10))).toMatchObject([
    { formerKeys: ['old'], edited: true, witnesses: [assignment] },
    { formerKeys: [], edited: false, witnesses: [] },
  ]);
});

it("says who draws on the hour's allowance", () => {
  const held = [
    loss(a, { cause: 'resource', identity: 'p' }),
    loss(b, { cause: 'resource' }),
    loss(a, { identity: 'p' }),
  ];
  expect(
    lossesOf(
      policyOf(),
      held.map((each) => ({ ...each, changes: [] })),
      10,
    ),
  ).toMatchObject([{ identities: ['p', b.key] }, { identities: undefined }]);
});
