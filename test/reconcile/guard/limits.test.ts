import { describe, expect, it } from 'vitest';
import { decideChanged, decideEdited } from '../../../src/reconcile/guard/limits.ts';
import { nameDigest } from '../../../src/reconcile/mark.ts';
import { census, count, keys, losses, saying, SUB2 } from '../builder.ts';

const [GO, WAIT] = [{ is: 'go' }, { is: 'wait' }];
const held = (text, lasting = true) => ({ is: 'hold', reason: saying(text), lasting });
const db = (number, more) => losses(number, { rule: 'db', from: 100, ...more });
const own = (limit) => ({ own: true, limit });

describe('losses from changed resources', () => {
  const over = held('more than 20 resources (maxRevoke) would lose access within an hour');
  it.each([
    ['as many as the limit', [losses(20)], {}, [GO]],
    ['one more', [losses(21)], {}, [over]],
    ['one, where none is allowed', [losses(1, { limit: 0 })], {}, [held('more than 0')]],
    ['more than are named', [losses(1, { resources: 21 })], {}, [over]],
    ["one more than the hour's allowance", [losses(1)], { '': keys(20, 1) }, [over]],
    ['one that has drawn already', [losses(1)], { '': keys(20) }, [GO]],
    ['two rules that share the allowance', [losses(11), db(10)], {}, [over, over]],
    ['the same resources under two rules', [losses(20), db(20, { from: 0 })], {}, [GO, GO]],
    ['a rule with its own allowance', [losses(20), db(50, own(50))], {}, [GO, GO]],
    ['an own allowance, with the shared one spent', [losses(1), db(1, own(5))], { '': keys(20, 1) }, [over, GO]],
    ['an own allowance that is spent', [losses(1), db(1, own(5))], { db: keys(5) }, [GO, held('more than 5')]],
  ])('%s', (_, all, recent, expected) => {
    const decisions = decideChanged(all, (allowance) => recent[allowance] ?? []);
    expect(all.map((each) => decisions.get(each))).toEqual(expected);
  });
});

describe('losses from an edit', () => {
  const [over, shared] = [held('more than 20 resources (maxRevoke)'), { needsApproval: 'it is shared' }];
  const web = (more) => census(count('web', more));
  const unread = (rule, more) => census(count('web'), count(rule, { unread: 20, ...more }));
  /** Each cohort is its size, its match and its time. */
  function came(...texts) {
    const [losing, recent] = texts.map((text) =>
      text
        .split(', ')
        .map((each) => each.split(' '))
        .map(([size, match, since]) => ({ match, size: Number(size), since: Number(since) })),
    );
    const [unmatched, staying] = [losing, recent].map((cohorts) => cohorts.reduce((sum, { size }) => sum + size, 0));
    return web({ holders: Math.max(unmatched + staying, 10), unmatched, recent, losing });
  }
  const renamed = [losses(3, { newNames: ['x', 'y'], grantedAt: 5 })];
  const firstGranted = (times) => census(count('x', { recent: times.map((since) => ({ since })) }));
  const gone = (others = {}) =>
    census(
      count('web', { present: false, holders: 3 }),
      ...Object.entries(others).map(([rule, peers]) => count(rule, { peers })),
    );
  const unsure = held('counting 20', false);
  const cleared = (rule, cause) => keys(20, 50).map((key) => ({ rule, cause, key }));
  const [same, blind] = [(lasting) => held('held under rule web', lasting), { ...web(), blind: [SUB2, 'the run'] }];
  it.each([
    ['as many as the limit', [losses(20)], web(), [GO]],
    ['a few, before all are counted', [losses(20)], undefined, [WAIT]],
    ['too many, before all are counted', [losses(21)], undefined, [over]],
    ['one that needs approval', [losses(1, shared)], undefined, [held('it is shared')]],
    ['a rule that no count names', [losses(1)], census(count('db', { unmatched: 100 })), [GO]],
    ['half of the holders', [losses(5)], web({ holders: 10, unmatched: 5 }), [GO]],
    ['over half', [losses(5)], web({ holders: 9, unmatched: 5 }), [held('5 of its 9 holders')]],
    [
      "over half, without the edit's newcomers",
      [losses(5)],
      came('5 old 1', '1 old 0, 4 new 2'),
      [held('5 of its 6 earlier holders')],
    ],
    ['half, when the edit undoes one that brought those who lose', [losses(5)], came('5 new 2', '5 old 1'), [GO]],
    ['half, when the others came at the same time', [losses(5)], came('5 new 2', '5 old 2'), [GO]],
    ['half, when all came under the same match', [losses(5)], came('5 old 1', '5 old 2'), [GO]],
    [
      'over half, though one of the newcomers loses too',
      [losses(6)],
      came('5 old 1, 1 new 2', '1 old 1, 30 new 2'),
      [held('5 of its 6 earlier')],
    ],
    ['half, when a sweep has judged all since the others came', [losses(5)], came('5 old 1', '5 new 2'), [GO], [], 2],
    [
      'over half, when the last came after it',
      [losses(5)],
      came('5 old 1', '5 new 3'),
      [held('5 of its 5 earlier')],
      [],
      2,
    ],
    ['a rule that may be renamed', renamed, gone(), [held('rule x may be the same rule renamed')]],
    ['when one of its new names granted before it', renamed, firstGranted([9, 4]), [held('rule y may be')]],
    ['when it granted before a clean sweep', renamed, firstGranted([8]), [held('rule y may be')], [], 9],
    ['when it granted after one', renamed, firstGranted([9]), [held('rule x may be')], [], 9],
    [
      'when its own marks name one',
      renamed,
      census(count('web', { peers: [nameDigest('x')] })),
      [held('rule y may be')],
    ],
    [
      "while the other's holders are unread",
      renamed,
      census(count('x', { unread: 1 })),
      [held('rule x may be', false)],
    ],
    ['when it granted at the same time or later', renamed, firstGranted([5, 9]), [held('rule x may be')]],
    [
      'when one of its new names granted beside it',
      renamed,
      gone({ x: ['other', nameDigest('web')] }),
      [held('rule y may be')],
    ],
    ['when both did, or did before marks told', renamed, gone({ x: [nameDigest('web')], y: ['*'] }), [GO]],
    [
      'when they granted beside other rules',
      renamed,
      gone({ x: ['other'], y: undefined, z: ['*'] }),
      [held('rule x may be')],
    ],
    ['the only holder', [losses(1)], web({ holders: 1, unmatched: 1 }), [held('1 of its 1')]],
    ['every holder, while the rule still matches', [losses(9)], web({ holders: 9 }), [GO]],
    ['half, with the unread', [losses(3)], web({ holders: 8, unmatched: 3, unread: 2 }), [GO]],
    ['over half, with the unread', [losses(3)], web({ holders: 7, unmatched: 3, unread: 2 }), [held('2 more', false)]],
    ['most unread, while the rule still matches', [losses(1)], web({ holders: 1, unread: 5 }), [GO]],
    ['the limit, with the unread', [losses(1)], web({ unread: 19 }), [GO]],
    ['one more, with the unread', [losses(1)], web({ unread: 20 }), [unsure]],
    ["another rule's unread holders", [losses(1)], unread('db'), [GO]],
    ["a removed rule's unread holders", [losses(1)], unread('db', { present: false }), [unsure]],
    ['the same, for an own allowance', [losses(1, own(5))], unread('db', { present: false }), [GO]],
    ['a blind spot', [losses(1)], blind, [held(`${SUB2}, the run could not be counted`, false)]],
    ['two rules that share the allowance', [losses(11), db(10)], web(), [over, over]],
    ['a removed rule within its former limit', [losses(3, { formerLimit: 3 }), db(17)], web(), [GO, GO]],
    ['and past the shared one', [losses(3, { formerLimit: 3 }), db(18)], web(), [over, over]],
    ['past its former limit', [losses(4, { formerLimit: 3 }), db(20)], web(), [held('more than 3'), GO]],
    ['at it, with the unread', [losses(1, { formerLimit: 3 })], web({ unread: 2 }), [GO]],
    ['past it, with the unread', [losses(1, { formerLimit: 3 })], web({ unread: 3 }), [held('counting 3', false)]],
    ['a rule with its own allowance', [losses(21), db(50, own(50))], web(), [over, GO]],
    ['other resources, under another rule', [losses(1, shared), db(2)], web(), [held('shared'), GO]],
    [
      'the same resource, under another rule',
      [losses(1, shared), db(2, { from: 0 })],
      web(),
      [held('shared'), same(true)],
    ],
    [
      'the same, when it is held only for now',
      [losses(1), db(1, { from: 0 })],
      web({ holders: 2, unmatched: 1, unread: 1 }),
      [held('1 more', false), same(false)],
    ],
    ['one more than the run has had cleared', [losses(1)], web(), [over], cleared('db', 'policy')],
    ['one, after retags were cleared', [losses(1)], web(), [GO], cleared('web', 'resource')],
    ['one more, under an own allowance', [losses(1, own(20))], web(), [over], cleared('web', 'policy')],
    ["an own allowance, after another's were cleared", [losses(1, own(20))], web(), [GO], cleared('db', 'policy')],
  ])('%s', (_, all, counted, expected, cleared = [], countedAt?) => {
    const decisions = decideEdited(all, { census: counted, cleared, countedAt });
    expect(all.map((each) => decisions.get(each))).toEqual(expected);
  });
});
