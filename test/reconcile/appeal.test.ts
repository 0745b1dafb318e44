import { describe, expect, it } from 'vitest';
import { afterRuling, appealOf, finalReport, inspectionOf, withInspection } from '../../src/reconcile/appeal.ts';
import { afterPasses, next } from '../../src/reconcile/next.ts';
import { EVERYWHERE } from '../../src/reconcile/request.ts';
import { census, changeOf, count, losses, NOW, saying, SUB, SUB2 } from './builder.ts';
import { a, after, EVENT, FAILED, ids, NONE, output, PERSON, roots, slow, SWEEP } from './runs.ts';

const ruled = (run, ...decisions) => afterRuling(run, appealOf(run), { decisions });
const [GO, WAIT, HOLD] = [{ is: 'go' }, { is: 'wait' }, { is: 'hold', reason: 'so' }];

describe('what is put to the brake', () => {
  const web = (holders) => ({ census: census(count('web', { holders })) });
  const losing = { losses: [losses(2)], ...web(10) };
  const others = { census: census(count('db'), count('old', { unread: 1 })) };
  it.each([
    ['nothing, by an event run with no loss', EVENT, [{}], undefined],
    ['nothing, by a sweep that has more to see', SWEEP, [{ pending: slow }], undefined],
    ['nothing, without a policy', SWEEP, [{ policy: '' }], undefined],
    ['a whole sweep, even with no loss', SWEEP, [{}], { whole: true, open: [], policy: 'p1' }],
    ["an event run's losses, with no count", EVENT, [losing], { whole: false, open: [losses(2)], census: undefined }],
    ["a person's ids, counted as they stand", PERSON, [losing], { whole: false, ...web(10) }],
    [
      'no count until every subscription is in',
      SWEEP,
      [{ ...losing, pending: slow }],
      { whole: false, census: undefined },
    ],
    [
      'then the sum of them',
      SWEEP,
      [
        { ...losing, pending: slow },
        { losses: [losses(2, { from: 1 })], ...web(5) },
      ],
      { open: [losses(3)], ...web(15) },
    ],
    ['a new count after a restart', SWEEP, [{ ...losing, pending: { unseen: roots(EVERYWHERE) } }, losing], web(10)],
    [
      'only the counts that matter',
      SWEEP,
      [[losing, others]],
      { census: { rules: [{ rule: 'web' }, { rule: 'old' }] } },
    ],
    [
      'the counts of what may be new names',
      SWEEP,
      [[{ ...losing, losses: [losses(5, { newNames: ['db'] })] }, others]],
      { census: { rules: [{ rule: 'web' }, { rule: 'db' }, { rule: 'old' }] } },
    ],
    ['a blind spot for a pass that failed', SWEEP, [[losing, FAILED]], { census: { blind: ['the run'] } }],
  ])('%s', (_, request, waves, expected) =>
    expect({ appeal: appealOf(after(request, ...waves)) }).toMatchObject({ appeal: expected }),
  );

  it('no count that was made under another policy', () => {
    const run = after(SWEEP, { ...web(100), pending: { again: ids(a) } }, { policy: 'p2', losses: [losses(5)] });
    expect(appealOf(run)?.census).toBeUndefined();
  });

  it('what was held and cleared before', () => {
    const all = [losses(1), losses(1, { cause: 'resource' }), losses(1, { rule: 'db' })];
    const { run } = ruled(after(SWEEP, { losses: all }), GO, GO, HOLD);
    expect(appealOf(run)).toBeUndefined();
    const appeal = appealOf(afterPasses(run, [output({ losses: [losses(1, { from: 5 })] })]));
    const cleared = [{ rule: 'web', cause: 'policy', key: 'm0' }];
    expect(appeal).toMatchObject({ whole: false, cleared, losses: [{ rule: 'db' }, { rule: 'web' }] });
  });

  it('what an inspection found, which writes nothing and decides nothing', () => {
    const run = after(EVENT, { losses: [losses(1)] });
    const state = { inspect: true, unseen: NONE, again: ids('m7', 'm8'), alsoIn: [SUB2], cleared: [] };
    expect(inspectionOf(run, { resourceIds: ['m7', 'm8'], places: [SUB2] }, 1)).toMatchObject({ state });
    const found = output({ losses: [losses(1, { from: 7 })], examined: ['m7'] });
    const seen = { open: [losses(1)], losses: [{ keys: ['m0', 'm7'] }], tried: ['m7', 'm8'], examined: ['m7'] };
    expect(withInspection(appealOf(run), ['m7', 'm8'], found)).toMatchObject(seen);
  });
});

describe('after a ruling', () => {
  const change = changeOf(a);
  const one = losses(1, { changes: [change], total: 30 });
  const atOnce = {
    is: 'again',
    inputs: [{ state: { again: ids('m0'), alsoIn: [SUB], cleared: [{ key: 'm0', policy: 'p1' }] } }],
  };
  const [DONE, held] = [{ is: 'done' }, (level) => [{ level, code: 'BrakeHeld', message: saying('as so') }]];
  it.each([
    ['what is cleared gets another pass', {}, GO, atOnce, { changes: [], held: [] }],
    ['at once, whatever else waits', { pending: { ...slow, afterMs: 9000 } }, GO, atOnce, {}],
    ['a plan shows it instead', { dryRun: true }, GO, DONE, { changes: [change], counts: { delete: 1 } }],
    [
      'what is held is reported, and counted in full',
      {},
      HOLD,
      DONE,
      { held: [change], counts: { held: 30 }, findings: held('failed') },
    ],
    ['a plan notes it', { dryRun: true }, HOLD, DONE, { changes: [], held: [change], findings: held('note') }],
  ])('%s', (_, wave, decision, then, report) => {
    const { run } = ruled(after(SWEEP, { losses: [one], ...wave }), decision);
    expect([next(run, NOW).next, finalReport(run), run.open]).toMatchObject([then, report, []]);
  });

  it.each([
    ['at once', {}, { awaitsOutside: true, hurried: false, again: ids('m0') }],
    ['before a wait', { pending: { ...slow, afterMs: 9000 } }, { awaitsOutside: true, again: ids('m0') }],
    ['after work that is due', { pending: { again: ids(a) } }, { again: ids(a) }],
  ])('what would be held after a search that was cut short is sought again, %s', (_, wave, state) => {
    const { run, news } = ruled(after(SWEEP, { losses: [{ ...one, cutShort: true }], ...wave }), HOLD);
    expect([next(run, NOW).next, run.held, news]).toMatchObject([{ is: 'again', inputs: [{ state }] }, [], []]);
  });

  it('what is undecided stays open', () =>
    expect(ruled(after(SWEEP, { losses: [one], pending: slow }), WAIT).run).toMatchObject({ open: [one], held: [] }));

  function heldTwice() {
    const first = ruled(after(SWEEP, { losses: [losses(1)], pending: slow }), HOLD);
    return [first, ruled(afterPasses(first.run, [output({ losses: [losses(1, { from: 1 })] })]), HOLD)];
  }

  it('a hold is news once', () => expect(heldTwice().map(({ news }) => news.length)).toEqual([1, 0]));

  it('the remedy covers all that the run held', () =>
    expect(finalReport(heldTwice()[1].run).findings).toMatchObject([{ remedy: saying('m0 m1') }]));
});
