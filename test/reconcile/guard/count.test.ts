import { expect, it } from 'vitest';
import { censusOf, lossesOf } from '../../../src/reconcile/guard/count.ts';
import { matchDigest } from '../../../src/reconcile/mark.ts';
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

it.each([
  ['that its marks record, for a removed rule', [], [5, 3], { limit: 3, own: true }],
  ['that one of its marks records', [], [undefined, 0], { limit: 0, own: true }],
  ['of the policy, if that is no higher', [], [20], { limit: 20, own: false }],
  ['of the policy, if the rule has given up its own', [rule()], [3], { limit: 20, own: false }],
])('the allowance is the one %s', (_, rules, limits, allowance) => {
  const held = limits.map((limit) => loss(a, { cause: 'resource', limit, changes: [] }));
  expect(lossesOf(policyOf({ rules }), held, 10)).toMatchObject([allowance]);
});

it.each([
  [[5, undefined, 3], 3],
  [[undefined], undefined],
])('a removed rule whose marks record %j shares the allowance, and keeps to %s', (limits, formerLimit) => {
  const held = limits.map((limit) => loss(a, { limit, changes: [] }));
  expect(lossesOf(policyOf({ rules: [] }), held, 10)).toMatchObject([{ limit: 20, own: false, formerLimit }]);
});

it('names no place for a loss that has none', () =>
  expect(lossesOf(policyOf(), [loss(a, { place: undefined, changes: [] })], 10)[0].places).toEqual([]));

const unread = ({ id }, name = 'web') => ({ rule: name, resource: id });
const web = (holders, unmatched = 0, unread = 0) => count('web', { holders, unmatched, unread });

it.each([
  ["this subscription's holders", [], [], [web(2)]],
  ['a holder that loses two grants once', [loss(a), loss(a)], [], [web(2, 1)]],
  ['a holder elsewhere whose loss lies here', [loss(far)], [], [web(3, 1)]],
  ['no retagged holder as unmatched', [loss(a, { cause: 'resource' })], [], [web(2)]],
  ['no holder that still matches as unmatched', [loss(a, { unmatched: false })], [], [web(2)]],
  ['an unread holder once', [], [unread(a), unread(a)], [web(1, 0, 1)]],
  ['a holder that is known to lose once', [loss(a)], [unread(a)], [web(2, 1)]],
  ['a removed rule', [], [unread(a, 'old')], [web(2), count('old', { present: false, holders: 0, unread: 1 })]],
])('counts %s', (_, held, unread, expected) => {
  const holders = new Map([['web', { cohorts: new Map([a, b, far].map(({ key }) => [key, undefined])), peers: [] }]]);
  expect(censusOf(snapshotOf(), holders, { held, unread })).toEqual(
    expected.map((each) => ({ ...each, losing: expect.any(Array) })),
  );
});

it('counts in cohorts those who stay, and each who loses once', () => {
  const came = (since, match = 'new') => ({ match, size: 1, since });
  const [d, e, f] = ['d', 'e', 'f'].map((name) => vm(name));
  const cohorts = new Map([
    [a.key, came(2, 'first')],
    [b.key, came(7)],
    [d.key, came(5)],
    [e.key, undefined],
    [f.key, undefined],
    [vm('z', { group: `${SUB2}/resourceGroups/far` }).key, came(9)],
  ]);
  const granted = (holder, match, grantedAt) => loss(holder, { match, grantedAt });
  const held = [granted(a, 'old', 3), granted(a, 'first', 2), granted(a, 'old', 6), granted(far, 'old', 4), loss(f)];
  expect(censusOf(snapshotOf(), new Map([['web', { cohorts, peers: ['x'] }]]), { held, unread: [] })).toMatchObject([
    {
      holders: 6,
      recent: [{ match: 'new', size: 2, since: 7 }],
      losing: [came(2, 'first'), came(4, 'old'), came(600_000, '')],
      peers: ['x'],
    },
  ]);
});

it("dates a loser a little later if its rule's match is unchanged, so that only those who came after are newcomers", () => {
  const held = [loss(a, { match: matchDigest(rule()), grantedAt: 1 })];
  expect(censusOf(snapshotOf(), new Map(), { held, unread: [] })[0].losing).toMatchObject([
    { match: '', since: 600_001 },
  ]);
});

it('calls the losses of a rule that is gone edited, and passes on its new names', () => {
  const held = [['x'], ['x', 'y'], undefined].map((newNames) => loss(a, { newNames, changes: [] }));
  expect(lossesOf(policyOf({ rules: [] }), held, 10)).toMatchObject([{ edited: true, newNames: ['x', 'y'] }]);
});

it('keeps what a hold needs to find its losses again', () => {
  const assignment = { resource: a.id, scope: SUB, principal: 'p-a', roleId: 'g' };
  const changes = [changeOf(a.id, assignment), changeOf(a.id, { roleId: 'new' })];
  const held = [
    loss(a, { changes, formerKey: 'old', match: 'old' }),
    loss(b, { changes: [changeOf(b.id)], match: matchDigest(rule()) }),
  ];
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
