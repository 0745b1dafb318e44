import { expect, it } from 'vitest';
import { areasOf, claimantsOf, isStillHeld, leadKey, searchLeftTo } from '../../../src/reconcile/observe/leads.ts';
import { cluster, DOWN, identity, keys, removalOf, rule, snapshotOf, SUB, SUB2, vm } from '../builder.ts';

const [a, b, u] = [vm(), vm('b'), identity()];
const moved = vm('a', { group: `${SUB2}/resourceGroups/new` });
const rebuilt = vm('a', { principals: { own: 'new' } });
const bare = vm('a', { principals: { own: undefined } });
const [local, connection] = [
  { reachedBy: () => false },
  { principal: undefined, passesTo: ({ name }) => name === 'b' },
];

it.each([
  ['is there', { listed: [a] }, {}, true],
  ['is rebuilt', { listed: [rebuilt] }, {}, false],
  ['is rebuilt, but the thing follows its id', { listed: [rebuilt] }, connection, true],
  ['is listed, but reads as gone', { listed: [a], read: [[a, 'gone']] }, connection, false],
  ['cannot be read', { read: [[a, DOWN]] }, {}, false],
  ['is unknown', { listed: [a] }, { resource: undefined }, false],
])('whether it is still held, when its holder %s', (_, seen, more, expected) =>
  expect(isStillHeld(snapshotOf(seen), removalOf(a, more))).toBe(expected),
);

const [VM, IDENTITY, CLUSTER] = [a.type, u.type, cluster().type];
const areas = (root, ...types) => types.map((type) => ({ root, type }));
const everyType = { rules: [rule('web', { types: [VM, IDENTITY, CLUSTER] })] };

it.each([
  ['nowhere, for a holder that is there', { listed: [a] }, {}, []],
  ['nowhere, for what nobody can take over', {}, { principal: undefined }, []],
  ['wherever a rule could give the same', {}, {}, [...areas(SUB, VM), ...areas(SUB2, VM)]],
  [
    'at home and, if it can, where no rule could',
    {},
    local,
    [...areas(SUB, VM), { root: SUB2, type: VM, optional: true }],
  ],
  [
    'only at home, when an event says that it was deleted',
    { partition: { root: SUB, deleted: [a.key] } },
    local,
    areas(SUB, VM),
  ],
  ['only at home, for one that lacks its identity', { listed: [bare] }, local, areas(SUB, VM)],
  [
    'outside `scopes` too',
    { scopes: [SUB], outside: [SUB2] },
    local,
    [...areas(SUB, VM), { root: SUB2, type: VM, optional: true, outside: true }],
  ],
  [
    "among identities, for a cluster's former one",
    { scopes: [SUB], rules: [] },
    { resource: cluster() },
    [...areas(SUB, CLUSTER), { root: SUB, type: IDENTITY, optional: true }],
  ],
  [
    'at home, even with no rule',
    { rules: [] },
    connection,
    [...areas(SUB, VM), { root: SUB2, type: VM, optional: true }],
  ],
  ['where the grant lies', {}, { ...local, place: SUB2 }, [...areas(SUB, VM), ...areas(SUB2, VM)]],
  [
    'among all that share identities, even for a living holder',
    { ...everyType, listed: [u] },
    { ...local, resource: u, principal: 'p-u' },
    areas(SUB, CLUSTER),
  ],
  [
    'among all types, when the holder is unknown',
    everyType,
    { ...local, resource: undefined },
    areas(SUB, VM, IDENTITY, CLUSTER),
  ],
])('searches %s', (_, seen, more, expected) => expect(areasOf(snapshotOf(seen), removalOf(a, more))).toEqual(expected));

const estateOf = (size) => ({ scopes: [SUB, ...keys(size - 1).map((key) => `/subscriptions/${key}`)] });
const partition = { root: SUB, leavesSearchTo: 'pass' };

it.each([
  ['a missing holder, among 33 subscriptions', estateOf(33), {}, 'pass'],
  ['a rebuilt one', { ...estateOf(33), listed: [rebuilt] }, {}, 'pass'],
  ['a missing holder, among 32', estateOf(32), {}, undefined],
  ['one that is there', { ...estateOf(33), listed: [a] }, {}, undefined],
  ['one that was deleted', { ...estateOf(33), partition: { ...partition, deleted: [a.key] } }, {}, undefined],
  ['one outside `scopes`', estateOf(33), { resource: moved }, undefined],
  ['the holder of a connection', estateOf(33), connection, 'pass'],
  ['what nothing can take over', estateOf(33), { principal: undefined }, undefined],
])('the search for %s is made now or later', (_, seen, more, expected) =>
  expect(searchLeftTo(snapshotOf({ partition, ...seen }), removalOf(a, more))).toBe(expected),
);

it('does not take the areas of one lead for those of another', () => {
  const snapshot = snapshotOf({ listed: [u], rules: [] });
  const leads = [removalOf(u), removalOf(identity('v')), removalOf(a), removalOf(moved)];
  const expected = [[], areas(SUB, IDENTITY), areas(SUB, VM), areas(SUB2, VM)];
  expect(leads.map((lead) => areasOf(snapshot, lead).filter(({ optional }) => !optional))).toEqual(expected);
  expect(new Set([...leads, removalOf(rebuilt), removalOf(a, { place: SUB2 })].map(leadKey)).size).toBe(6);
});

it.each([
  ['whoever is listed with the principal', { searched: [rebuilt, b, moved] }, {}, [moved]],
  ['itself, and whoever could take it over', { searched: [a, b, vm('c')] }, connection, [a, b]],
  ['nobody, before a search', { search: null }, {}, []],
])('the claimants are %s', (_, seen, more, expected) =>
  expect(claimantsOf(snapshotOf(seen), removalOf(a, more))).toEqual(expected),
);
