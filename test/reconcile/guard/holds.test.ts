import { describe, expect, it } from 'vitest';
import { joined, review } from '../../../src/reconcile/guard/holds.ts';
import { holdOf, keys, losses, SUB, SUB2 } from '../builder.ts';

describe('a hold on five resources', () => {
  const all = keys(5);
  const read = (examined, tried = examined) => ({ tried, examined });
  const still = (number, more) => ({ losses: [losses(number, more)] });
  const reviewed = (hold, seen) => review(holdOf(5, hold), { policy: 'p1', losses: [], ...read([]), ...seen });
  const flipped = { cause: 'resource', edited: true };
  const [asleep, partial] = [{ undone: true, dormant: true }, { partial: true }];
  it.each([
    ['stands while one still loses', {}, still(1), {}, []],
    ['stands when more lose than can be named', {}, still(300, { from: 50 }), {}, []],
    ['follows the policy under which they still lose', {}, { ...still(1), policy: 'p2' }, { policy: 'p2' }, []],
    [
      'drops only those that were read and do not lose',
      {},
      { ...still(1), ...read(keys(2)) },
      { keys: ['m0', 'm2', 'm3', 'm4'] },
      [],
    ],
    ['takes its count from a whole sweep', {}, { ...still(2), whole: true }, { resources: 2 }, []],
    ['of more stands for any loss of its rule', partial, { ...still(1, { from: 9 }), ...read(all) }, { keys: [] }, []],
    ['of more is not ended by reads alone', partial, read(all), {}, []],
    ['does not end on what a listing leaves out', {}, {}, {}, keys(3)],
    ["is not borne out by others' losses", {}, still(1, { from: 9 }), {}, keys(3)],
    ["is not borne out by another rule's", {}, still(1, { rule: 'db' }), {}, keys(3)],
    ["is borne out by a retag's, under the edited match", {}, still(1, flipped), {}, []],
    ['is not, under another policy', {}, { ...still(1, flipped), policy: 'p2' }, { undone: true }, keys(3)],
    ['is not, under another rule', {}, still(1, { ...flipped, rule: 'db' }), {}, keys(3)],
    ["is not by a missing resource's", {}, still(1, { ...flipped, cause: 'missing' }), {}, keys(3)],
    ['is by one that it has seen moved', { formerKeys: ['m0'] }, still(1, { cause: 'missing' }), {}, []],
    ['is borne out under a new id', {}, still(1, { from: 9, formerKeys: ['m0'] }), {}, []],
    ['is borne out under an overwritten description', {}, { ...still(1, { rule: '' }), whole: true }, {}, []],
    ["is not borne out by another cause's", {}, still(1, { cause: 'resource' }), {}, keys(3)],
    [
      'has the rest read when the first are undone',
      {},
      read(['m0']),
      { keys: keys(4, 1), resources: 4, undone: true },
      keys(4, 1),
    ],
    ['stands when none can be read', {}, read([], all), {}, []],
    [
      'sleeps when some are undone, and the rest unread',
      {},
      read(keys(4), all),
      { ...asleep, keys: ['m4'], resources: 1 },
      [],
    ],
    ['sleeps when the edit is undone, and none can be read', {}, { ...read([], all), policy: 'p2' }, asleep, []],
    ['of retags does not sleep for an edit', { cause: 'resource' }, { ...read([], all), policy: 'p2' }, {}, []],
    ['sleeps on', asleep, {}, asleep, keys(3)],
    ['wakes when one of its losses shows', asleep, still(1), {}, []],
  ])('%s', (_, hold, seen, expected, inspect) => {
    const standing = { keys: all, resources: 5, policy: 'p1', undone: false, dormant: false, ...expected };
    expect(reviewed({ undone: false, dormant: false, ...hold }, seen)).toMatchObject({ hold: standing, inspect });
  });

  it('ends when all were read, and none loses', () => expect(reviewed({}, read(all))).toEqual({ inspect: [] }));

  it('of more ends when a whole sweep finds no loss either', () =>
    expect(reviewed(partial, { ...read(all), whole: true })).toEqual({ inspect: [] }));
});

it.each([
  ['new resources and places', losses(2, { from: 4, places: [SUB2] }), { resources: 6, places: [SUB2, SUB] }],
  ["a whole sweep's count", losses(2), { keys: keys(5), resources: 2 }, {}, true],
  ['the latest witnesses', losses(1, { witnesses: ['b'] }), { witnesses: ['b'] }, { witnesses: ['a'] }],
  ['former keys', losses(1, { formerKeys: keys(200) }), { formerKeys: keys(200) }, { formerKeys: ['a'] }],
  ['and keeps its own', losses(1), { formerKeys: ['a'] }, { formerKeys: ['a'] }],
  ['the same again', losses(2), { keys: keys(5), resources: 5, places: [SUB] }],
  [
    'more than it can name',
    losses(300, { from: 5, places: keys(200) }),
    { keys: { length: 200 }, resources: 300, partial: true, places: { length: 200 } },
  ],
  ['just as many as it can name', losses(200), { resources: 200, partial: false }],
  ['one more', losses(196, { from: 5 }), { resources: 201, partial: true }],
  [
    'a few, when it has more than it names',
    losses(1),
    { resources: 300, partial: true },
    { resources: 300, partial: true },
  ],
])('a hold takes in %s', (_, more, expected, hold, whole) =>
  expect(joined(holdOf(5, hold), more, whole)).toMatchObject(expected),
);
