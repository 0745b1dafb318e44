import { describe, expect, it } from 'vitest';
import { appealTo } from '../../../src/reconcile/guard/brake.ts';
import { mergeLosses } from '../../../src/reconcile/guard/losses.ts';
import { census, count, holdOf, keys, losses, MINUTE, NOW, saying, SUB } from '../builder.ts';

const retags = (number, more) => losses(number, { cause: 'resource', ...more });
const db = { rule: 'db', from: 500 };
const SWEEP = { census: census(count('web')), whole: true };
const appealOf = (open, more) => ({ policy: 'p1', open, losses: open, cleared: [], tried: [], examined: [], ...more });

/** A run that sees `open`, to its ruling. Its inspections find that `retagged` still lose, and cannot read `unread`. */
function run(before, open, { retagged = [], unread = [], now = NOW, ...more } = {}) {
  let [state, appeal] = [{ recent: [], ...before }, appealOf(open, more)];
  for (let round = 0; round < 5; round += 1) {
    const { brake, ruling } = appealTo(state, appeal, now);
    if (ruling.decisions) return { ...ruling, brake, is: ruling.decisions.map(({ is }) => is), read: appeal.tried };
    const tried = [...appeal.tried, ...ruling.inspect.resourceIds];
    const found = retagged.filter((key) => tried.includes(key)).map((key) => retags(1, { keys: [key] }));
    const examined = tried.filter((key) => !unread.includes(key));
    [state, appeal] = [brake, { ...appeal, tried, examined, losses: mergeLosses([...open, ...found], 0, false) }];
  }
  throw new Error('The brake never ruled.');
}

describe('the allowance', () => {
  const drew = (at, rule) => ({ recent: keys(20, 100).map((key) => (rule ? [key, at, rule] : [key, at])) });
  it.each([
    ['counts all runs of the last hour', drew(NOW - 60 * MINUTE + 1), retags(1), 'hold'],
    ['comes back after an hour', drew(NOW - 60 * MINUTE), retags(20), 'go'],
    ["is not drawn on by a rule's own", drew(NOW, 'db'), retags(20), 'go'],
    ['of a rule is its own', drew(NOW, 'web'), retags(1, { own: true }), 'hold'],
    ['does not bound an edit', drew(NOW), losses(20), 'go'],
  ])('%s', (_, brake, open, is) => expect(run(brake, [open], SWEEP).is).toEqual([is]));

  const recent = [
    ['m0', NOW - 1],
    ['m0', NOW - 1, 'db'],
    ['m9', NOW - 1],
    ['old', 0],
  ];
  it.each([
    ['a retag that goes draws once', retags(1), [recent[1], recent[2], ['m0', NOW, '']]],
    ['what is held draws nothing', retags(21), recent.slice(0, 3)],
    ['an edit draws nothing', losses(1), recent.slice(0, 3)],
  ])('%s', (_, open, expected) => expect(run({ recent }, [open], SWEEP).brake.recent).toEqual(expected));

  it('lets no more than the limit of a rolling slip through, however long it goes on', () => {
    let brake = {};
    const rulings = keys(60).flatMap((_, from) => {
      const ruled = run(brake, [retags(1, { from })], { now: NOW + from ** 2 * 8000, retagged: keys(from) });
      brake = ruled.brake;
      return ruled.is;
    });
    expect(rulings).toEqual([...Array(20).fill('go'), ...Array(40).fill('hold')]);
  });
});

describe('a new hold', () => {
  const made = (cause, number) => holdOf(number, { cause, since: NOW, reason: expect.any(String) });
  const blind = { census: { rules: [], blind: [SUB] } };
  it.each([
    ['is made of too many retags', [retags(21)], {}, ['hold'], [made('resource', 21)]],
    ['is made of too wide an edit', [losses(21)], {}, ['hold'], [made('policy', 21)]],
    ['is not made before the count is in', [losses(1), retags(1)], {}, ['wait', 'go'], []],
    ['is not made of a count that failed', [losses(1), retags(1)], blind, ['hold', 'go'], []],
    [
      "covers its rule's retags, and not another's",
      [losses(21), retags(1), retags(1, db)],
      {},
      ['hold', 'hold', 'go'],
      [made('policy', 21), made('resource', 1)],
    ],
  ])('%s', (_, open, more, is, holds) => expect(run({}, open, more)).toMatchObject({ is, brake: { holds } }));
});

describe('a hold on 30 retags', () => {
  const hold = holdOf(30, { cause: 'resource' });
  const [still, another] = [{ retagged: keys(30) }, retags(1, { from: 99 })];
  const last = { unread: ['m29'] };
  it.each([
    ['stays, though only one is seen', [retags(1)], {}, ['hold'], [30], 0],
    ['takes in a later loss', [another], still, ['hold'], [31], 3],
    ['takes in a later loss, if none of it can be read', [another], { unread: keys(30) }, ['hold'], [31], 30],
    ['stays for the last that is left', [another], { retagged: ['m29'] }, ['hold'], [2], 30],
    ["covers an edit's losses too", [losses(1, { from: 99 })], { ...SWEEP, ...still }, ['hold'], [30, 1], 3],
    ['lets another rule go on, and uses none of its allowance', [retags(20, db)], still, ['go'], [30], 0],
    ['stays beside a new one', [retags(21, db)], still, ['hold'], [30, 21], 0],
    ['outlasts a sweep whose listing lags', [], { ...SWEEP, ...still }, [], [30], 3],
    ['ends in a sweep, once undone', [], SWEEP, [], [], 30],
    ['ends at the next loss, once undone', [another], {}, ['go'], [], 30],
    ['does not last for one that cannot be read', [another], last, ['go'], [1], 30],
  ])('%s', (_, open, more, is, sizes, reads) => {
    const { brake, ...ruled } = run({ holds: [hold] }, open, more);
    expect([ruled.is, brake.holds.map(({ keys }) => keys.length), ruled.read.length]).toEqual([is, sizes, reads]);
  });

  it('says only once that it was held before', () => {
    const reason = 'it was held before, when so';
    expect(run({ holds: [{ ...hold, reason }] }, [retags(1)]).decisions).toMatchObject([{ reason }]);
  });

  it('keeps its first reason and time', () =>
    expect(run({ holds: [hold] }, [retags(1)])).toMatchObject({
      decisions: [{ reason: saying(hold.reason) }],
      brake: { holds: [hold] },
    }));

  it('says where to read, and forgets nothing meanwhile', () => {
    const before = { recent: [['m9', NOW]], holds: [hold], holding: true };
    const ruling = { inspect: { resourceIds: keys(3), places: [SUB] } };
    expect(appealTo(before, appealOf([another]), NOW)).toMatchObject({ brake: before, ruling });
  });

  const dormant = { ...hold, undone: true, dormant: true };
  it.each([
    ['costs an event no reads', [another], ['go'], { dormant: true, resources: 30 }],
    ['wakes for one of its own', [retags(1)], ['hold'], { dormant: false, resources: 30 }],
    ['wakes for a new slip', [retags(21, { from: 99 })], ['hold'], { dormant: false, undone: false, resources: 51 }],
  ])('when it sleeps, %s', (_, open, is, expected) =>
    expect(run({ holds: [dormant] }, open)).toMatchObject({ is, read: [], brake: { holds: [expected] } }),
  );

  it('when it sleeps, is not woken by a count that failed', () => {
    const holds = [{ ...dormant, cause: 'policy' }];
    const blind = { census: { rules: [], blind: [SUB] } };
    expect(run({ holds }, [losses(1, { from: 99 })], blind)).toMatchObject({ is: ['hold'], brake: { holds } });
  });
});

it('a hold on more than it can name stays when only the named are undone', () => {
  const { brake } = run({}, [retags(215)], SWEEP);
  expect(run(brake, [retags(15, { from: 200 })], SWEEP).is).toEqual(['hold']);
});

describe("the first release's hold", () => {
  it('holds every retag', () =>
    expect(run({ holding: true }, [retags(1)])).toMatchObject({
      decisions: [{ is: 'hold', reason: saying('upgrade') }],
      brake: { holding: true, holds: [] },
    }));

  it.each([
    ['ends in a sweep that finds nothing', [], [], 0],
    ['becomes a hold in a sweep that finds too many', [retags(21)], ['hold'], 1],
  ])('%s', (_, open, is, length) =>
    expect(run({ holding: true }, open, SWEEP)).toMatchObject({ is, brake: { holding: false, holds: { length } } }),
  );
});

describe('missing resources that could not be searched for', () => {
  const missing = (number, more) => losses(number, { cause: 'missing', from: 100, ...more });
  const drew = { recent: keys(20, 300).map((key) => [key, NOW, '?']) };
  const free = missing(21, { free: true });
  const [theirs, edit] = [holdOf(30, { cause: 'missing', keys: keys(30, 100) }), holdOf(30)];
  const sawMoved = (more) => ({ holds: [holdOf(30, { formerKeys: ['m101'], ...more })] });
  it.each([
    ['draw on the allowance', {}, [missing(20)], ['go'], 20, []],
    ['need none if we may not look', {}, [free], ['go'], 0, []],
    ['past it, make a hold', {}, [missing(21)], ['hold'], 0, ['missing']],
    ['make none after a search that was cut short', {}, [missing(21, { cutShort: true })], ['hold'], 0, []],
    ['use a quarter after such a search', {}, [missing(5, { cutShort: true }), retags(9)], ['go', 'go'], 14, []],
    ['and no more', {}, [missing(6, { cutShort: true })], ['hold'], 0, []],
    ['within the hour', { recent: [['x', NOW, '?']] }, [missing(5, { cutShort: true })], ['hold'], 1, []],
    ['get only what retags leave', {}, [missing(20), retags(1)], ['hold', 'go'], 1, ['missing']],
    ['stay under their hold', { holds: [theirs] }, [missing(1)], ['hold'], 0, ['missing']],
    ['leave it if we may not look', { holds: [theirs] }, [free], ['go'], 0, ['missing']],
    ['do not take retags into it', { holds: [theirs] }, [retags(1)], ['go'], 1, ['missing']],
    [
      'count as changed once they are found',
      { holds: [theirs] },
      [retags(1, { formerKeys: ['m100'] })],
      ['go'],
      1,
      ['missing'],
    ],
    ["fall under their rule's hold", { holds: [edit] }, [missing(1), losses(1)], ['hold', 'hold'], 0, ['policy']],
    ['not if we may not look', { holds: [edit] }, [free, losses(1)], ['go', 'hold'], 0, ['policy']],
    ['unless it has seen them moved', sawMoved(), [free, losses(1)], ['hold', 'hold'], 0, ['policy']],
    ["do not fall under another rule's", sawMoved({ rule: 'db' }), [missing(2)], ['go'], 2, ['policy']],
    ['make their own beside it', sawMoved({ rule: 'db' }), [missing(21)], ['hold'], 0, ['policy', 'missing']],
    ['make retags wait for the allowance, with no hold', drew, [retags(20)], ['hold'], 20, []],
    ['unless those are too many by themselves', drew, [retags(21)], ['hold'], 20, ['resource']],
    ['count against each other', drew, [missing(1)], ['hold'], 20, ['missing']],
    ['wait if the app could not be asked', { unknown: 'x' }, [missing(1)], ['hold'], 0, []],
    ['go even then if we may not look', { unknown: 'x' }, [free], ['go'], 0, []],
  ])('%s', (_, before, open, is, drawn, causes) => {
    const { brake, ...ruled } = run(before, open);
    expect([ruled.is, brake.recent.length, brake.holds.map(({ cause }) => cause)]).toEqual([is, drawn, causes]);
  });

  it('draw under a name that no rule can have', () =>
    expect(run({}, [missing(1)]).brake.recent).toEqual([['m100', NOW, '?']]));

  it('are told why', () =>
    expect(run({}, [missing(21)]).decisions).toEqual([
      { is: 'hold', reason: saying('could not be searched'), lasting: true },
    ]));
});

it("a person's run that could not ask the app holds only what changed resources would lose", () =>
  expect(run({ unknown: 'It is stopped.' }, [retags(1), losses(1)], SWEEP)).toMatchObject({
    is: ['hold', 'go'],
    decisions: { 0: { reason: saying('(It is stopped.)') } },
    brake: { holds: [], unknown: 'It is stopped.' },
  }));

it.each([
  ['one that it names', holdOf(5), 4, 'hold'],
  ['another', holdOf(5), 5, 'go'],
  ['any, if it holds more than it names', holdOf(5, { partial: true }), 5, 'hold'],
])('of losses whose description was overwritten, a hold covers %s', (_, hold, from, is) =>
  expect(run({ holds: [hold] }, [losses(1), losses(2, { rule: '', from })], SWEEP).is[1]).toBe(is),
);

it("a hold's witnesses are read with every inspection", () => {
  const witnesses = [{ resource: 'M9' }];
  expect(appealTo({ recent: [], holds: [holdOf(10, { witnesses })] }, appealOf([], SWEEP), NOW).ruling).toEqual({
    inspect: { resourceIds: [...keys(3), 'm9'], places: [SUB], witnesses },
  });
});

describe('a hold on a rule that may have been renamed', () => {
  const seenGone = (held) => () => run(run({}, [held]).brake, [{ ...held, match: undefined }]).brake;
  const later = (more) => [retags(1, { ...db, match: 'm', ...more })];
  it.each([
    ['covers retags under the same match', seenGone(retags(21, { match: 'm' })), {}, 'hold'],
    ['not while the rule is there', () => run({}, [retags(21, { match: 'm' })]).brake, {}, 'go'],
    ['not under another match', seenGone(retags(21, { match: 'x' })), {}, 'go'],
    ['not under none', seenGone(retags(21)), { match: undefined }, 'go'],
    ['not if it is on an edit', seenGone(losses(21, { match: 'm' })), {}, 'go'],
  ])('%s', (_, brake, more, is) => expect(run(brake(), later(more), { retagged: keys(21) }).is).toEqual([is]));

  it('ends for those retags too, once it is undone', () =>
    expect(run(seenGone(retags(21, { match: 'm' }))(), later()).is).toEqual(['go']));
});

it.each([
  ['a sweep that has judged every holder', SWEEP, NOW - 60 * MINUTE],
  ['no other run', { ...SWEEP, whole: false }, 5],
  ['none with a blind spot', { ...SWEEP, census: { rules: [], blind: [SUB] } }, 5],
  ['none with a holder unread', { ...SWEEP, census: census(count('web'), count('db', { unread: 1 })) }, 5],
])('newcomers are settled by %s', (_, seen, countedAt) =>
  expect(run({ countedAt: 5 }, [], seen).brake.countedAt).toBe(countedAt),
);

it.each([
  ['finds a loss by the policy', [], [losses(1)], 5],
  ['leaves a hold on one', [holdOf(5)], [], 5],
  ['finds only retags', [holdOf(5, { cause: 'resource' })], [retags(1)], NOW - 60 * MINUTE],
])('whether newcomers are settled by a sweep that %s', (_, holds, open, countedAt) =>
  expect(run({ countedAt: 5, holds }, open, { ...SWEEP, unread: keys(5) }).brake.countedAt).toBe(countedAt),
);

it.each([
  [2, 'go'],
  [1, 'hold'],
])('an edit is judged by what was settled before it, at %i', (countedAt, is) => {
  const [losing, recent] = ['old', 'new'].map((match, at) => [{ match, size: 1, since: at + 1 }]);
  const counted = census(count('web', { holders: 2, unmatched: 1, losing, recent }));
  expect(run({ countedAt }, [losses(1)], { census: counted, whole: true }).is).toEqual([is]);
});
