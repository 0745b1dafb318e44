import { describe, expect, it } from 'vitest';
import { addCensus, mergeLosses } from '../../../src/reconcile/guard/losses.ts';
import { census, changeOf, count, keys, losses, SUB, SUB2 } from '../builder.ts';

describe('mergeLosses', () => {
  const showing = (names, total = names.length) => losses(1, { changes: names.map((name) => changeOf(name)), total });
  const [two, many] = [
    [showing(['a'], 4), showing(['b'], 6)],
    [losses(300), losses(250, { from: 1000 })],
  ];
  const named = (number, limit) => [losses(number, { keys: keys(number), limit })];
  const apart = [losses(1), losses(1, { cause: 'resource' }), losses(1, { rule: 'db' })];
  it.each([
    ['keeps rules and causes apart', apart, true, apart],
    ['counts a resource once', [losses(3), losses(3, { from: 2 })], true, [{ keys: keys(5), resources: 5 }]],
    ['adds the unnamed of disjoint parts', many, true, [{ keys: keys(200), resources: 550 }]],
    ['takes the unnamed of a repeat to be the same', [losses(300), losses(250)], false, [{ resources: 300 }]],
    ['names all that a high limit could clear', named(600, 500), true, [{ keys: keys(501), resources: 600 }]],
    ['needs approval if any part does', [losses(1), losses(1, { needsApproval: 'x' })], true, [{ needsApproval: 'x' }]],
    ['is free only if all are', [losses(1, { free: true }), losses(1)], true, [{ free: undefined }]],
    ['is free if they are', [losses(1, { free: true })], true, [{ free: true }]],
    ['names all that are free', [losses(1, { free: true, keys: keys(300) })], true, [{ keys: keys(300) }]],
    [
      'names all if any was cut short',
      [losses(1), losses(1, { cutShort: true, keys: keys(300) })],
      true,
      [{ cutShort: true, keys: keys(300) }],
    ],
    ['keeps the earliest grant', [7, 3, 5].map((grantedAt) => losses(1, { grantedAt })), true, [{ grantedAt: 3 }]],
    ['keeps a few witnesses', [losses(1), losses(1, { witnesses: keys(5) })], true, [{ witnesses: keys(3) }]],
    ['bounds new names', [losses(1), losses(1, { newNames: keys(201) })], true, [{ newNames: keys(200) }]],
    ['bounds former keys', [losses(1), losses(1, { formerKeys: keys(201) })], true, [{ formerKeys: keys(200) }]],
    ['joins places', [losses(1), losses(1, { places: [SUB2, SUB] })], true, [{ places: [SUB, SUB2] }]],
    ['bounds places', [losses(1, { places: keys(201) })], true, [{ places: keys(200) }]],
    ['shows a change once', [showing(['a']), showing(['A'])], true, [{ changes: { length: 1 }, total: 1 }]],
    ['counts changes that it cannot show', [showing(['a', 'b', 'c'])], true, [{ changes: { length: 2 }, total: 3 }]],
    ['adds the unshown changes of disjoint parts', two, true, [{ total: 10 }]],
    ['takes the unshown changes of a repeat to be the same', two, false, [{ total: 7 }]],
  ])('%s', (_, parts, disjoint, expected) => expect(mergeLosses(parts, 2, disjoint)).toMatchObject(expected));
});

it('adds counts by rule, and names a few blind spots', () => {
  const web = (holders, unmatched, unread) => count('web', { holders, unmatched, unread });
  const parts = [
    { ...census(web(10, 2, 1), count('db', { present: false })), blind: ['a', 'b'] },
    { ...census(web(5, 4, 2)), blind: ['b', 'c', 'd'] },
  ];
  expect(addCensus(parts)).toEqual({ rules: [web(15, 6, 3), count('db', { present: false })], blind: ['a', 'b', 'c'] });
});

it('joins the cohorts of several subscriptions', () => {
  const of = (size, since) => [{ match: 'm', size, since }];
  const parts = [
    { recent: undefined, losing: undefined, peers: undefined },
    { recent: of(2, 5), losing: of(1, 1), peers: ['a'] },
    { recent: of(1, 3), losing: of(1, 4), peers: ['a', 'b'] },
  ];
  expect(addCensus(parts.map((each) => census(count('web', each)))).rules).toMatchObject([
    { recent: of(3, 5), losing: of(2, 1), peers: ['a', 'b'] },
  ]);
});

it('keeps cohorts of different ages apart', () => {
  const recent = [1, 2].map((age) => ({ match: 'm', age, size: 1, since: 0 }));
  expect(addCensus([census(count('web', { recent }))]).rules).toMatchObject([{ recent }]);
});
