import { describe, expect, it } from 'vitest';
import { ruleFilter } from '../../../src/policy/rule-filter.ts';
import { identityOf } from '../../../src/reconcile/change.ts';
import { guard, mandateOf } from '../../../src/reconcile/guard/guard.ts';
import { firstState } from '../../../src/reconcile/request.ts';
import {
  changeOf,
  DOWN,
  finding,
  keys,
  mandate,
  MG,
  removalOf,
  saying,
  snapshotOf,
  SUB,
  UNREAD_GROUP,
  vm,
} from '../builder.ts';

const [a, b] = [vm(), vm('b')];
const step = (key, stage, change, more) => ({ key, stage, change: changeOf(a.id, change), ...more });
const old = (more, change) => step('old', 'revoke', { rule: 'web', ...change }, { removal: removalOf(a, more) });
const fresh = step('new', 'grant', { action: 'create', rule: 'next' }, { holder: a });
const ofB = step('b', 'grant', { action: 'create', resource: b.id }, { holder: b });
const update = step('mark', 'grant', { action: 'update', rule: 'web' }, { holder: a });
const role = step('role', 'prepare', { action: 'create' });
const replacement = { label: 'Writer on kv', key: 'new', wider: false };
const replaced = old({ replacements: [replacement] });

const [edited, retagged, unread] = [{ listed: [a] }, { listed: [vm('a', { tags: {} })] }, { read: [[a, DOWN]] }];
const CLEARED = { clears: () => true };
const only = (name) => ({ ...CLEARED, selects: (rule) => rule === name });
const guarded = (seen, steps, run) => guard(snapshotOf(seen), steps, mandate(run));

describe('guard', () => {
  const half = old({ replacements: [replacement, { label: 'Owner on kv', wider: false }] });
  const DEFERS = { ...CLEARED, defersGrants: true };
  it.each([
    ['what takes nothing goes', edited, [role, fresh, update], {}, ['role', 'new', 'mark']],
    ['a cleared replacement goes whole', edited, [fresh, replaced], CLEARED, ['old', 'new']],
    ['a held replacement is held whole', edited, [fresh, replaced, update], {}, ['mark']],
    ['an event run makes neither half', edited, [fresh, replaced], { actsOnPolicy: false }, []],
    ['a replacement is not made in part', edited, [fresh, half], CLEARED, []],
    ["a retag's new grant does not wait for the brake", retagged, [fresh, replaced], {}, ['new']],
    [
      'what one revocation needs is made, though another is kept',
      edited,
      [fresh, half, replaced],
      CLEARED,
      ['old', 'new'],
    ],
    [
      'a chosen rule brings its replacement and its roles',
      edited,
      [role, fresh, replaced],
      only('web'),
      ['old', 'role', 'new'],
    ],
    ['choosing the new half alone makes neither', edited, [fresh, replaced], only('next'), []],
    ['other rules are left alone', edited, [fresh, update, old()], only('next'), ['new']],
    ['only new grants are deferred', edited, [role, fresh, update], DEFERS, ['role', 'mark'], [a.id]],
    ["others' grants wait for a revocation", retagged, [old(), fresh, ofB], { brakeFirst: true }, ['new'], [b.id]],
    ['but not if there is none', retagged, [fresh, ofB], { brakeFirst: true }, ['new', 'b']],
    ['a known replacement is not deferred', edited, [fresh, replaced], DEFERS, ['old', 'new']],
  ])('%s', (_, seen, steps, run, go, deferred = []) => {
    const result = guarded(seen, steps, run);
    expect([result.go.map(({ key }) => key), result.deferred]).toEqual([go, deferred]);
  });

  it('has every write for a resource confirmed by a direct read', () =>
    expect(guarded(edited, [old(), role, fresh], CLEARED).go.map(({ confirm }) => confirm)).toEqual([[a], [], [a]]));

  it('revokes for an edit only after the replacement, even its own write, and for a retag at once', () => {
    const otherwise = { code: 'NotReplaced', resource: a.id, message: saying('Writer on kv') };
    expect(guarded(edited, [replaced, fresh], CLEARED).go[0].needs).toMatchObject([{ key: 'new', otherwise }]);
    expect(guarded(edited, [replaced, fresh], { made: new Set(['old']) }).go[0].needs).toMatchObject([{ key: 'new' }]);
    expect(guarded(retagged, [replaced, fresh], CLEARED).go[0].needs).toBeUndefined();
  });

  it.each([
    ['next', [finding('failed', 'NotReplaced', 'of rule web', '`--rule`', { resource: a.id })]],
    ['other', []],
  ])('says why --rule %s does not make a replacement', (name, findings) =>
    expect(guarded(edited, [replaced, fresh], only(name)).findings).toMatchObject(findings),
  );

  it('waits for no replacement that a person has overruled', () => {
    const removal = old({ replacements: [replacement, { label: 'x', guessed: true }, { key: 'y', guessed: true }] });
    expect(guarded(edited, [removal], { approves: () => true, explicit: true }).go[0].needs).toMatchObject([
      { key: 'new' },
    ]);
  });

  it('says how to overrule a guess', () =>
    expect(
      guarded(edited, [old({ replacements: [{ ...replacement, guessed: true }] })], CLEARED).go[0].needs,
    ).toMatchObject([{ otherwise: { remedy: saying('unrelated') } }]));

  it('hands on a resource whose search is left to the next pass', () => {
    const scopes = [SUB, ...keys(32).map((key) => `/subscriptions/${key}`)];
    expect(guarded({ scopes, partition: { root: SUB, leavesSearchTo: 'pass' } }, [old()]).deferred).toEqual([a.id]);
  });

  const wide = step('wide', 'grant', { action: 'create', scope: MG });
  const mayWiden = (level, wait) => [finding(level, 'Unconfirmed', 'may widen', '`exclude`', { wait })];
  it.each([
    [undefined, [wide, fresh], []],
    ['yet', [fresh], mayWiden('waiting', 'recovery')],
    ['for good', [fresh], mayWiden('failed')],
  ])('grants on a management group only when no subscription is unseen (%s)', (incomplete, go, findings) =>
    expect(guarded(edited, [wide, fresh], { incomplete })).toMatchObject({ go, findings }),
  );

  it('shows both halves of a held replacement', () => {
    const changes = [{ action: 'delete', cause: 'policy' }, fresh.change];
    expect(guarded(edited, [replaced, fresh, update]).held).toMatchObject([{ rule: 'web', holder: a, changes }]);
  });

  const blocks = { code: 'NameInUse' };
  const [stays, counted] = [{ code: DOWN.code }, [{ rule: 'web', resource: a.id }]];
  it.each([
    ['unread', unread, old(), {}, [stays], counted, [a.id]],
    ['unread, under no rule', unread, old({}, { rule: undefined }), {}, [stays], [{ rule: '' }], [a.id]],
    ['in doubt', retagged, old({ doubt: 'x' }), {}, [{ code: 'Unconfirmed' }], [], [a.id]],
    ['not yet replaceable', edited, half, {}, [{ code: 'NotReplaced' }], counted, []],
    ["held, and in another's way", edited, old({ blocks }), {}, [blocks], [], []],
    ["going, and in another's way", edited, old({ blocks }), CLEARED, [], [], []],
  ])('names and counts what is %s', (_, seen, removal, run, findings, unread, unsure) =>
    expect(guarded(seen, [removal], run)).toMatchObject({ findings, unread, unsure }),
  );

  it.each([
    ['a deletion', old(), 'no rule asks for it any more'],
    ['a new condition', old({ edit: {} }, { action: 'update', why: 'it differs' }), 'it differs'],
    ['a hand-over', old({}, { action: 'update', why: 'it passes' }), 'no rule asks for it any more, so it passes'],
  ])('gives the reason for %s', (_, removal, why) =>
    expect(guarded(edited, [removal], CLEARED).go[0].change).toMatchObject({ why, cause: 'policy' }),
  );
});

describe('mandateOf', () => {
  function of({ state, partition = { root: SUB }, seen, ...request } = {}) {
    const { policy, places } = snapshotOf(seen);
    const input = { source: 'timer', ...request, state: { ...firstState(request), ...state } };
    return mandateOf({ input, policy, places, partition, made: new Set() });
  }

  it.each([
    ['nothing', undefined, false],
    ['everything', true, true],
    ['an empty list', [], false],
    ['what was shown', [identityOf(old().change)], true],
    ['something else that was shown', [identityOf(changeOf(vm('b').id))], false],
  ])('approves, given %s', (_, approved, expected) => expect(of({ approved }).approves(old())).toBe(expected));

  it.each([
    ['that loss', {}, 'policy', true],
    ['another resource', { key: vm('b').key }, 'policy', false],
    ['another rule', { rule: 'db' }, 'policy', false],
    ['another cause', { cause: 'resource' }, 'policy', false],
    ['an edit, under an earlier policy', { policy: 'p0' }, 'policy', false],
    ['a retag, under an earlier policy', { cause: 'resource', policy: 'p0' }, 'resource', true],
  ])('clears, given a clearance for %s', (_, more, cause, expected) => {
    const cleared = [{ rule: 'web', cause: 'policy', key: a.key, policy: 'p1', ...more }];
    expect(of({ state: { cleared } }).clears({ rule: 'web', cause, holder: a })).toBe(expected);
  });

  const ids = { resourceIds: [a.id] };
  it.each([
    ['a sweep', {}, true, true],
    ['a sweep of one subscription', { seen: { scopes: [SUB] } }, true, false],
    ["a sweep's later pass", { state: { unseen: { roots: [SUB] } } }, true, false],
    ["a sweep's look at some resources", { partition: { root: SUB, named: [a] } }, true, false],
    ['a sweep that misses a management group', { seen: UNREAD_GROUP }, true, false],
    ['a sweep of one group', { within: [SUB] }, true, false],
    ['a plan', { dryRun: true }, true, false],
    ['a repair', { targets: [SUB] }, false, false],
    ['an event run', { ...ids, source: 'event' }, false, false],
    ['an HTTP run with ids', { ...ids, source: 'http' }, false, false],
    ["an event run's inspection", { ...ids, source: 'event', state: { inspect: true } }, true, false],
    ["a person's run with ids", { ...ids, source: 'cli' }, true, false],
  ])('for %s', (_, request, actsOnPolicy, defersGrants) =>
    expect(of(request)).toMatchObject({ actsOnPolicy, defersGrants }),
  );

  const later = { state: { incomplete: 'yet', wave: 1 } };
  it.each([
    ['a sweep with more to see', later, { incomplete: 'yet', explicit: false, ofRules: false }],
    ['its first pass', { state: { incomplete: 'yet' } }, { incomplete: undefined }],
    ['one that has seen all', { state: { wave: 1 } }, { incomplete: undefined }],
    ['one that misses a management group', { ...later, seen: UNREAD_GROUP }, { incomplete: undefined }],
    ['one that a person approved', { ...later, approved: true }, { incomplete: undefined }],
    ['a plan of a group', { ...later, dryRun: true, within: [SUB] }, { incomplete: undefined, explicit: true }],
    ['ids and rules', { ...later, ...ids, rules: ['web'] }, { incomplete: undefined, explicit: true, ofRules: true }],
  ])('for %s', (_, request, expected) => expect(of(request)).toMatchObject(expected));

  it.each([
    ['a first pass', {}, true],
    ['a later one', { state: { wave: 1 } }, false],
    ['a plan', { dryRun: true }, false],
    ['a burst', { partition: { root: SUB, named: keys(17) } }, false],
  ])('whether %s asks the brake first', (_, request, expected) => expect(of(request).brakeFirst).toBe(expected));
});

it.each([
  [undefined, 'web', true],
  [['db', ' WEB '], 'Web', true],
  [['web'], 'web-prod', false],
  [['web-*'], 'web-prod', true],
  [['cafe\u0301'], 'caf\u00e9', true],
  [['web'], undefined, false],
  [['*'], undefined, true],
])('--rule %j selects %s: %s', (patterns, name, expected) => expect(ruleFilter(patterns)(name)).toBe(expected));
