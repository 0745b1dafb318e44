import { describe, expect, it } from 'vitest';
import { judge } from '../../../src/reconcile/guard/verdict.ts';
import {
  BEYOND,
  changeOf,
  cluster,
  DOWN,
  identity,
  mandate,
  MG,
  NOW,
  removalOf,
  rule,
  saying,
  snapshotOf,
  SUB,
  SUB2,
  UNREAD_GROUP,
  vault,
  vm,
} from '../builder.ts';

const [a, u, k] = [vm(), identity(), cluster()];
const moved = vm('a', { group: `${SUB2}/resourceGroups/new` });
const far = vm('a', { group: `${BEYOND}/resourceGroups/far` });
const QUARANTINE = { tags: { role: 'web', 'rolecall-quarantine': '' } };

const edited = { listed: [a] };
const retagged = { listed: [vm('a', { tags: {} })] };
const quarantined = { listed: [vm('a', QUARANTINE)] };
const expired = { listed: [a], rules: [rule('web', { expires: NOW })] };
const undecided = { unreadGroups: [MG], rules: [rule(), rule('corp', { where: [MG] })] };

const [SWEEP, EVENT] = [{}, { actsOnPolicy: false }];
const [APPROVED, CLEARED] = [{ approves: () => true }, { clears: () => true }];
const MADE = { ...EVENT, made: new Set(['old']) };

const outside = { target: vault('kv', `${BEYOND}/resourceGroups/far`) };
const replacement = (more) => ({ replacements: [{ label: 'Writer on kv', key: 'new', wider: false, ...more }] });
const [refused, wider] = [replacement({ key: undefined }), replacement({ wider: true })];
const widerGuess = replacement({ wider: true, guessed: true });
const guessed = replacement({ key: undefined, guessed: true });
const [BY_ID, BY_RULE] = [
  { ...APPROVED, explicit: true },
  { ...APPROVED, ofRules: true },
];
const [nameless, doubt] = [{ resource: undefined }, { doubt: 'who knows' }];

function verdict(seen, more = {}, run = SWEEP, name = 'web') {
  const removal = removalOf(more.resource ?? a, more);
  const change = changeOf(a.id, { rule: name || undefined, why: 'as planned' });
  return judge(snapshotOf(seen), { key: 'old', change, removal }, removal, mandate(run));
}

describe('goes', () => {
  it.each([
    ['the resource is gone', {}, {}, EVENT, 'gone', 'is gone'],
    ['it is quarantined', quarantined, {}, EVENT, 'quarantine', 'quarantined'],
    ['it is quarantined, whatever else is in doubt', quarantined, { ...doubt, ...refused }, EVENT, 'quarantine', ''],
    ['the rule has expired', expired, refused, EVENT, 'expiry', 'rule web has expired'],
    ['the run made it', edited, {}, MADE, 'undo', 'no rule asks'],
    ['a retag is cleared, whatever becomes of other grants', retagged, refused, CLEARED, 'resource', 'no rule matches'],
    ['a retag is approved', retagged, {}, APPROVED, 'resource', 'no rule matches'],
    ['an edit is cleared', edited, {}, CLEARED, 'policy', 'no rule asks'],
    ['an edit is approved', edited, wider, APPROVED, 'policy', 'no rule asks'],
    ['a person who names it overrules a guessed replacement', edited, guessed, BY_ID, 'policy', 'no rule asks'],
    ['it is quarantined, whatever would replace it', quarantined, wider, EVENT, 'quarantine', ''],
    ['it was let go before', edited, { due: true }, EVENT, 'policy', 'no rule asks'],
    ['a new condition is cleared', edited, { edit: { wider: false } }, CLEARED, 'policy', 'as planned'],
  ])('when %s, after a direct read', (_, seen, more, run, cause, why) =>
    expect(verdict(seen, more, run)).toMatchObject({ is: 'go', cause, why: saying(why), confirm: [a] }),
  );

  it.each([
    ['a move', { listed: [moved] }, { heir: moved }, [a, moved]],
    ['a shared identity', { listed: [identity('k')] }, { resource: k, heir: identity('k') }, [k, identity('k')]],
  ])('after direct reads of both ends of %s', (_, seen, more, confirm) =>
    expect(verdict(seen, more, CLEARED)).toMatchObject({ is: 'go', confirm }),
  );

  it.each([
    ['its target is outside `scopes`', edited, outside, 'its target lies outside'],
    ['its target is outside, and a group unread', { ...edited, unreadGroups: [MG] }, outside, 'lies outside'],
    ['nothing says whose it was', {}, nameless, 'overwritten'],
    ['the policy has no rules, whatever could be read', { rules: [], read: [[a, DOWN]] }, {}, 'no rules'],
  ])('on approval alone when %s', (_, seen, more, why) => {
    const expected = { is: 'go', cause: 'policy', why: saying(why), confirm: [] };
    for (const run of [APPROVED, { ...BY_RULE, ...BY_ID }]) expect(verdict(seen, more, run)).toEqual(expected);
  });
});

describe('is for the brake', () => {
  const bare = { listed: [vm('a', { principals: { own: undefined } })] };
  const sharedRetagged = { listed: [identity('u', { tags: {} })] };
  it.each([
    ['a retag, in any run', retagged, {}, EVENT, 'resource', true],
    ['a retag, though what it gains is refused', retagged, { ...refused, contested: true }, EVENT, 'resource', true],
    ['a retag of a shared identity', sharedRetagged, { resource: u }, EVENT, 'resource', true],
    ['a lost identity', bare, {}, EVENT, 'resource', false],
    ['a move, with no search', { listed: [moved], search: DOWN }, { heir: moved }, EVENT, 'resource', false],
    ['a grant taken out of a rule', edited, {}, SWEEP, 'policy', false],
    ['a grant replaced', edited, replacement(), SWEEP, 'policy', false],
    ['a rule removed', { ...edited, rules: [rule('other')] }, {}, SWEEP, 'policy', false],
    ['all rules removed', { read: [[a]], rules: [] }, {}, SWEEP, 'policy', false],
    ['a rule that stops matching', { ...edited, rules: [rule('web', { role: 'wbe' })] }, {}, SWEEP, 'policy', true],
    ['the same, renamed only in case', { ...edited, rules: [rule('Web', { role: 'wbe' })] }, {}, SWEEP, 'policy', true],
    ['a new condition on its own write', edited, { edit: {} }, { made: MADE.made }, 'policy', false],
    [
      'a new condition, with no search',
      { listed: [u], search: DOWN },
      { resource: u, edit: {} },
      SWEEP,
      'policy',
      false,
      'shared',
    ],
    ['an edit, for a user-assigned identity', { listed: [u] }, { resource: u }, SWEEP, 'policy', false, 'shared'],
    ['an edit, for a cluster', { read: [[k]] }, { resource: k }, SWEEP, 'policy', true, 'shared'],
    ['a wider replacement', edited, wider, SWEEP, 'policy', false, 'Writer on kv, is wider'],
    ["the same, of the run's own write", edited, wider, { made: MADE.made }, 'policy', false, 'is wider'],
    ["another rule's, of the run's own write", edited, widerGuess, { made: MADE.made }, 'policy', false, 'is wider'],
    [
      'a retag that hides a wider replacement',
      retagged,
      { ...wider, unexplained: true },
      SWEEP,
      'policy',
      true,
      'is wider',
    ],
    ["a retag into another rule's wider grant", retagged, widerGuess, EVENT, 'resource', true],
    ["a retag beside the rule's other, wider grant", retagged, wider, EVENT, 'resource', true],
    ['a move that widens', { listed: [moved] }, { ...wider, heir: moved }, EVENT, 'resource', false],
    ['a condition dropped', edited, { edit: { wider: true } }, SWEEP, 'policy', false, 'condition'],
  ])('%s', (_, seen, more, run, cause, unmatched, approval) => {
    const needsApproval = approval && saying(approval);
    const holder = { key: (more.heir ?? more.resource ?? a).key };
    const loss = { rule: 'web', cause, holder, unmatched, needsApproval };
    expect(verdict(seen, more, run)).toMatchObject({ is: 'hold', cause, loss });
  });

  it.each([
    [SUB, undefined],
    [SUB2, SUB2],
  ])('names its place only if a run for the holder would not look there (%#)', (place, named) =>
    expect(verdict(edited, { place }).loss.place).toBe(named),
  );

  it('a mark that names no rule', () => expect(verdict(edited, {}, SWEEP, '').loss.rule).toBe(''));
});

describe('is kept, and named', () => {
  const shared = { listed: [cluster('k', QUARANTINE)], search: DOWN, rules: [rule('web', { types: [k.type] })] };
  const movedFar = { ...UNREAD_GROUP, rules: [rule()], read: [[far]] };
  const sure = { cause: 'policy', sure: true };
  it.each([
    ['an event run meets an edit', edited, {}, EVENT, 'LeftToSweep', 'only a sweep', sure],
    ['its replacement cannot be made', edited, refused, APPROVED, 'NotReplaced', 'Writer on kv, cannot be made', sure],
    ["another policy's run made it", edited, { contested: true }, APPROVED, 'Contested', 'another policy', sure],
    [
      'the run made it, and what replaces it cannot be made',
      edited,
      refused,
      MADE,
      'NotReplaced',
      'Writer',
      { cause: 'undo', sure: true },
    ],
    [
      'it is outside, and what replaces it cannot be made',
      edited,
      { ...outside, ...refused },
      APPROVED,
      'NotReplaced',
      'Writer',
      { sure: true },
    ],
    ["its own rule's replacement fails, though it is named", edited, refused, BY_ID, 'NotReplaced', 'Writer', sure],
    ['a guessed replacement fails, and it is not named', edited, guessed, APPROVED, 'NotReplaced', 'Writer', sure],
    ['the same, named but not approved', edited, guessed, { explicit: true }, 'NotReplaced', 'Writer', sure],
    [
      "it is outside, and only a rule's hold is approved",
      edited,
      outside,
      BY_RULE,
      'NeedsApproval',
      'outside',
      { sure: true },
    ],
    ["the same, named by a hold's remedy", edited, guessed, { ...BY_ID, ...BY_RULE }, 'NotReplaced', 'Writer', sure],
    [
      'the same, outside',
      edited,
      { ...outside, ...guessed },
      { ...BY_ID, ...BY_RULE },
      'NotReplaced',
      'Writer',
      { sure: true },
    ],
    [
      'a retag hides a wider replacement that fails',
      retagged,
      { ...refused, unexplained: true },
      APPROVED,
      'NotReplaced',
      'Writer',
      sure,
    ],
    [
      'it is outside, and holds back a wider replacement',
      edited,
      { ...outside, ...wider },
      SWEEP,
      'NeedsApproval',
      'the wider Writer',
      sure,
    ],
    ['it cannot be read', { read: [[a, DOWN]] }, {}, APPROVED, DOWN.code, 'not be read', { unread: true }],
    ['the planner is in doubt', retagged, doubt, APPROVED, 'Unconfirmed', 'who knows', { cause: 'resource' }],
    ['it is gone, but the planner is in doubt', {}, doubt, APPROVED, 'Unconfirmed', 'who knows', {}],
    [
      'a rule may match under an unread group',
      { ...edited, ...undecided },
      {},
      APPROVED,
      'Unconfirmed',
      'may match',
      { cause: 'policy' },
    ],
    [
      'it has moved under an unread group',
      movedFar,
      { heir: far },
      APPROVED,
      'Unconfirmed',
      'may match',
      { cause: 'resource' },
    ],
    [
      'others may share its quarantined identity',
      shared,
      { resource: k },
      SWEEP,
      DOWN.code,
      'may have a holder',
      { cause: 'quarantine' },
    ],
    [
      'it is outside `scopes`, unapproved',
      { search: DOWN },
      outside,
      CLEARED,
      'NeedsApproval',
      'lies outside',
      { sure: true },
    ],
    [
      'it is outside, and may have moved in',
      { search: DOWN },
      { resource: far },
      APPROVED,
      DOWN.code,
      'may have a holder',
      {},
    ],
    ['it is nameless, unapproved', {}, nameless, SWEEP, 'NeedsApproval', 'overwritten', { sure: true }],
    ['it is nameless, and a search failed', { search: DOWN }, nameless, SWEEP, DOWN.code, 'may have a holder', {}],
    ['it is nameless, and a group is unread', UNREAD_GROUP, nameless, APPROVED, 'Unconfirmed', 'may lie under', {}],
  ])('when %s', (_, seen, more, run, code, text, rest) => {
    const finding = expect.objectContaining({ code, message: saying(text) });
    expect(verdict(seen, more, run)).toEqual({ is: 'keep', finding, ...rest });
  });

  it.each([
    [outside, '`rolecall apply --approve-revocations'],
    [{ contested: true }, 'the same policy'],
    [guessed, 'the id of the resource'],
  ])('with a remedy (%#)', (more, remedy) => expect(verdict(edited, more).finding.remedy).toContain(remedy));
});

it.each([
  ['a wider grant that it holds back fails the run', wider, SWEEP, { finding: { level: 'failed' } }],
  ['a person who names it overrules a guess', guessed, BY_ID, { is: 'go' }],
])('outside `scopes`, %s', (_, more, run, expected) =>
  expect(verdict(edited, { ...outside, ...more }, run)).toMatchObject(expected),
);

it.each([
  [
    'is put to the brake',
    SWEEP,
    {
      is: 'hold',
      why: saying(SUB2),
      cause: 'gone',
      loss: { rule: 'web', cause: 'missing', holder: a, unmatched: false },
    },
  ],
  ['goes once cleared', CLEARED, { is: 'go', cause: 'gone' }],
  ['goes once approved', APPROVED, { is: 'go', cause: 'gone' }],
])('what a missing resource held, when a search for it failed, %s', (_, run, expected) => {
  const [snapshot, removal] = [snapshotOf(), removalOf(a, { reachedBy: () => false })];
  snapshot.readings.searches.get(`${SUB2} ${a.type}`).fault = DOWN;
  expect(judge(snapshot, { change: changeOf(a.id, { rule: 'web' }), removal }, removal, mandate(run))).toMatchObject(
    expected,
  );
});

it('a typo in what may be its rule needs a person', () =>
  expect(verdict(edited, { typo: 'it has wbe' }).loss.needsApproval).toBe('it has wbe'));

const movedCluster = cluster('a', { group: `${SUB}/resourceGroups/moved` });

it.each([
  ['under its new id', { listed: [moved] }, { heir: moved }, { holder: { key: moved.key }, formerKey: a.key }],
  [
    'under its old id, outside `scopes`',
    { read: [[far]] },
    { heir: far },
    { holder: { key: a.key }, formerKey: a.key },
  ],
  [
    'with the time and match of its grant',
    edited,
    { match: 'm', joinedAt: 5, limit: 2 },
    { match: 'm', grantedAt: 5, limit: 2 },
  ],
  [
    'under its old id, if it is a cluster',
    { listed: [movedCluster] },
    { resource: k, heir: movedCluster, moved: true, principal: undefined },
    { holder: { key: k.key } },
  ],
  ['by its principal', edited, {}, { identity: 'p-a' }],
  [
    'by its key, if it is a cluster',
    { listed: [k], rules: [rule('web', { types: [k.type] })] },
    { resource: k },
    { identity: undefined },
  ],
  [
    'with what may be the new names of its rule',
    { listed: [a], rules: [rule('x', { role: 'x' })] },
    { newNames: ['x'] },
    { unmatched: false, newNames: ['x'] },
  ],
  [
    'as a retag, whatever became of its rule',
    { listed: [vm('a', { tags: {} })], rules: [] },
    { newNames: ['x'] },
    { cause: 'resource', unmatched: false, newNames: undefined },
  ],
])('a loss is counted %s', (_, seen, more, loss) => expect(verdict(seen, more).loss).toMatchObject(loss));

it('a quarantined identity loses what it holds, whoever may use it', () =>
  expect(verdict({ listed: [identity('u', QUARANTINE)] }, { resource: u, ...doubt }, EVENT)).toMatchObject({
    is: 'go',
  }));

it('a living sharer waits for a listing that still shows another', () => {
  const other = cluster('j', { principals: k.principals });
  const seen = { listed: [k], searched: [other], read: [[other, 'gone']], rules: [rule('web', { types: [k.type] })] };
  expect(verdict(seen, { resource: k }).finding).toMatchObject({
    code: 'ListingDisagrees',
    level: 'waiting',
    wait: 'appearance',
  });
});
