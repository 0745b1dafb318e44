import { describe, expect, it } from 'vitest';
import { fateOf, stays } from '../../../src/reconcile/guard/evidence.ts';
import {
  BEYOND,
  cluster,
  DENIED,
  DOWN,
  identity,
  keys,
  MG,
  MINUTE,
  NOW,
  removalOf,
  saying,
  snapshotOf,
  SUB,
  SUB2,
  UNREAD_GROUP,
  VAULT,
  vault,
  vm,
} from '../builder.ts';

const a = vm();
const moved = vm('a', { group: `${SUB2}/resourceGroups/new` });
const far = vm('a', { group: `${BEYOND}/resourceGroups/far` });
const rebuilt = vm('a', { principals: { own: 'new' } });
const bare = vm('a', { principals: { own: undefined } });
const cached = (resource) => ({ ...resource, cached: true });
const farTarget = { target: vault('kv', `${BEYOND}/resourceGroups/far`) };
const aged = (ms) => ({ createdAt: NOW - ms });
const [k, k2] = [cluster(), cluster('k', { principals: { controlPlane: 'new', kubelet: undefined } })];
const k3 = cluster('k', { principals: { controlPlane: 'new', kubelet: 'new' } });
const fate = (seen, more) => fateOf(snapshotOf(seen), removalOf(more.resource ?? a, more));

describe('a fate that is known', () => {
  const gone = { is: 'gone', why: 'the resource is gone' };
  const renewed = { is: 'gone', why: 'the resource has a new principal' };
  const outside = (text) => ({ is: 'outside', why: saying(text) });
  it.each([
    ['it is as it was', { listed: [a] }, {}, { is: 'living', holder: a }],
    ['the listing misses it, and a read finds it', { read: [[a]] }, {}, { is: 'living', holder: a }],
    [
      'it holds a connection',
      { listed: [a] },
      { principal: undefined, target: undefined },
      { is: 'living', holder: a },
    ],
    ['it is nowhere', {}, {}, gone],
    ['it is nowhere, and the grant just old enough', {}, aged(10 * MINUTE + 1), gone],
    ['there is nowhere to search', { followed: false }, { principal: undefined }, gone],
    ['only the generic listing still has it', { searched: [cached(a)], read: [[a, 'gone']] }, {}, gone],
    [
      'the generic listing gives another its principal',
      { searched: [cached(moved)], read: [[moved, rebuilt]] },
      {},
      gone,
    ],
    ['it was rebuilt', { listed: [rebuilt] }, {}, renewed],
    ['its identity was turned off', { listed: [bare] }, {}, { is: 'unidentified', holder: bare }],
    ['one of its identities is missing', { listed: [k2] }, { resource: k }, { is: 'unidentified', holder: k2 }],
    ['another id has its principal', { listed: [moved] }, { heir: moved }, { is: 'moved', holder: moved }],
    ['it moved into `scopes`', { listing: null }, { resource: far, heir: a }, { is: 'moved', holder: a }],
    ['a cluster has moved', {}, { resource: k, heir: k2, moved: true }, { is: 'moved', holder: k2 }],
    [
      'a cluster has put its identity aside',
      { listed: [k3] },
      { resource: k, heir: identity('k') },
      { is: 'unidentified', holder: k3 },
    ],
    [
      'the same, but it was deleted meanwhile',
      { listed: [k3], partition: { root: SUB, deleted: [k.key] } },
      { resource: k, heir: identity('k') },
      renewed,
    ],
    ["it is nowhere, and only a rule's group is unread", { unreadGroups: [MG] }, {}, gone],
    ['its shared identity outlives it', { listed: [identity('k')] }, { resource: k, heir: identity('k') }, gone],
    [
      'another takes its connection',
      { listed: [moved] },
      { principal: undefined, heir: moved, passesTo: () => true },
      gone,
    ],
    ['its target is outside `scopes`', { listed: [a] }, farTarget, outside('its target lies outside')],
    ['it is outside `scopes`', {}, { resource: far }, outside('the resource lies outside')],
    ['it and its heir are outside `scopes`', {}, { resource: far, heir: far }, outside('the resource lies outside')],
    ['nothing says whose it was', {}, { resource: undefined }, outside('description was overwritten')],
  ])('%s', (_, seen, more, expected) => expect(fate(seen, more)).toEqual(expected));

  it('it is nowhere, and a search failed only where no rule could give it the same', () => {
    const fates = [false, true].map((reached) => {
      const snapshot = snapshotOf();
      snapshot.readings.searches.get(`${SUB2} ${a.type}`).fault = DOWN;
      return fateOf(snapshot, removalOf(a, { reachedBy: () => reached })).is;
    });
    expect(fates).toEqual(['gone', 'doubtful']);
  });

  it.each([
    ['missing, and a search failed', {}, { [SUB2]: DOWN }, { root: SUB2, forGood: false }],
    ['rebuilt, and a search failed', { listed: [rebuilt] }, { [SUB2]: DOWN }, { root: SUB2, forGood: false }],
    ['missing, and one was refused', {}, { [SUB2]: DENIED }, { root: SUB2, forGood: true }],
    ['missing, and one failed outside `scopes`', {}, { [BEYOND]: DOWN }, { root: BEYOND, forGood: false }],
    ['missing, and one was refused there', {}, { [BEYOND]: DENIED }, { root: BEYOND, forGood: true }],
    [
      'missing, and both',
      { scopes: [SUB, SUB2, BEYOND], outside: [] },
      { [SUB2]: DENIED, [BEYOND]: DOWN },
      { root: BEYOND, forGood: false },
    ],
  ])('it is %s', (_, seen, faults, unsearched) => {
    const snapshot = snapshotOf({ outside: [BEYOND], ...seen });
    for (const [root, fault] of Object.entries(faults))
      snapshot.readings.searches.set(`${root} ${a.type}`, {
        byPrincipal: new Map(),
        fault,
        cutShort: root === BEYOND && !seen.scopes,
      });
    expect(fateOf(snapshot, removalOf(a, { reachedBy: () => false }))).toMatchObject({ is: 'gone', unsearched });
  });

  it.each([
    ['missing', [], { root: saying('outside `scopes`'), forGood: false }],
    ['deleted, as an event says', [a.key], undefined],
  ])('it is %s, and subscriptions could not be listed', (_, deleted, unsearched) => {
    const snapshot = snapshotOf({ partition: { root: SUB, deleted } });
    snapshot.readings.outsideUnknown = true;
    expect(fateOf(snapshot, removalOf(a))).toEqual({ is: 'gone', why: saying('gone'), unsearched });
  });
});

describe('when in doubt it stays, and is named', () => {
  const unreadMove = { searched: [moved], read: [[moved, DOWN]] };
  const passing = { principal: undefined, passesTo: () => true };
  it.each([
    ['its read failed', { listed: [a], read: [[a, DENIED]] }, {}, DENIED.code, 'the resource could not be read', true],
    ['its read failed, though it has an heir', { read: [[a, DOWN]] }, { heir: moved }, DOWN.code, 'stays', true],
    ['its listing failed', { listing: DOWN }, {}, 'Unconfirmed', 'could not be listed', true],
    ['it may be under an unread group', UNREAD_GROUP, { resource: far }, 'Unconfirmed', 'may lie under', true],
    ['its target may be', { ...UNREAD_GROUP, listed: [a] }, farTarget, 'Unconfirmed', 'may lie under', true],
    ['it may have moved under one', UNREAD_GROUP, {}, 'Unconfirmed', 'may have moved under'],
    ['its lead was not followed', { followed: false }, {}, 'Unconfirmed', 'not been looked for'],
    ['a search was not made', { search: null }, {}, 'Unconfirmed', 'not been looked for'],
    ['a search failed', { search: DOWN }, {}, DOWN.code, `may have a holder in ${SUB}`],
    [
      'a cluster has moved, but others may share with it',
      { search: DOWN },
      { resource: k, heir: k2, moved: true },
      DOWN.code,
      'may have a holder',
    ],
    ['a listed holder cannot be read', unreadMove, {}, DOWN.code, `${moved.id} is listed as its holder`],
    ['its provider still lists it', { listed: [a], read: [[a, 'gone']] }, {}, 'ListingDisagrees', 'still listed'],
    ['its provider lists the old principal', { listed: [a], read: [[a, rebuilt]] }, {}, 'ListingDisagrees', a.id],
    ['a new id is listed before it reads', { searched: [cached(moved)] }, {}, 'ListingDisagrees', moved.id],
    ["a connection's heir is listed before it reads", { searched: [moved] }, passing, 'ListingDisagrees', moved.id],
    ['the grant is ten minutes old', {}, aged(10 * MINUTE), 'TooYoung', 'under 10 minutes old'],
    ['it seems rebuilt, and the grant is young', { listed: [rebuilt] }, aged(MINUTE), 'TooYoung', 'stays'],
    ["the grant's age is unknown", {}, { createdAt: NaN }, 'TooYoung', 'stays'],
  ])('%s', (_, seen, more, code, text, unread) => {
    const finding = { resource: (more.resource ?? a).id, code, message: saying(text) };
    expect(fate(seen, more)).toMatchObject({ is: 'doubtful', finding, unread });
  });

  it.each([
    ['pass', true],
    ['sweep', false],
  ])('a large estate is searched by the next %s', (leavesSearchTo, deferred) => {
    const scopes = [SUB, ...keys(32).map((key) => `/subscriptions/${key}`)];
    const finding = { code: 'LeftToSweep', message: saying('may have moved') };
    expect(fate({ scopes, partition: { root: SUB, leavesSearchTo } }, {})).toMatchObject({ finding, deferred });
  });

  it('says when a young grant will be old enough', () =>
    expect(fate({}, aged(4 * MINUTE)).finding.retryAfterMs).toBe(6 * MINUTE + 1000));

  it.each([
    [{}, a.id],
    [{ resource: undefined }, VAULT],
    [{ resource: undefined, target: undefined }, SUB],
  ])('names the most exact thing that it knows (%#)', (more, resource) => {
    const message = 'Reader on kv stays, as it must.';
    expect(stays(removalOf(a, more), 'Code', 'it must')).toEqual({ level: 'note', resource, code: 'Code', message });
  });
});
