import { describe, expect, it } from 'vitest';
import { conditionDigest } from '../../../../src/reconcile/kinds/assignments/detail.ts';
import { tripleOf } from '../../../../src/reconcile/kinds/assignments/ownership.ts';
import { plan } from '../../../../src/reconcile/kinds/assignments/plan.ts';
import { matchDigest, nameDigest, readMark, writeMark } from '../../../../src/reconcile/mark.ts';
import {
  BASIS,
  BEYOND,
  cluster,
  DENIED,
  DOWN,
  finding,
  grant,
  identity,
  MG,
  NOW,
  rule,
  saying,
  SUB,
  SUB2,
  VAULT,
  vm,
} from '../../builder.ts';
import { given, granting, ours, theirs } from './builder.ts';

const a = vm();
const planned = (all, seen) => plan(...given(all, seen));
const RELEASED = { tags: undefined, values: undefined, peers: undefined };
const under = (condition) => granting('Reader', VAULT, { condition });
const madeUnder = (condition, more) => ours({ condition, mark: { condition: conditionDigest(condition) }, ...more });
const rules = (...grants) => ({ rules: grants.map((each, index) => rule(`r${index}`, { grants: [each] })) });
const sharing = { listed: [identity('a')] };

describe('what is lacking', () => {
  it('is created with a mark, after a direct read of its holder', () => {
    const { steps, findings, unchanged } = planned([], under('c'));
    const change = { action: 'create', resource: a.id, rule: 'web', role: 'Reader', why: 'rule web matches' };
    const assignment = { name: '', scope: VAULT, principal: 'p-a', role: 'g-reader', condition: 'c' };
    expect(steps).toMatchObject([{ stage: 'grant', key: tripleOf(ours()), holder: a, change, detail: { assignment } }]);
    expect(steps[0].detail.assignment.description).toBe(
      ours({ mark: { condition: conditionDigest('c'), match: matchDigest(rule()), peers: nameDigest('web') } })
        .description,
    );
    expect([steps[0].needs, steps[0].detail.assignment.delegatedTo, findings, unchanged]).toEqual([
      undefined,
      undefined,
      [],
      [],
    ]);
  });

  it.each([
    ['two rules agree', rules(grant(), grant('g-reader'))],
    ['a privileged role is meant', rules(grant('Owner'), grant('Owner', VAULT, { privileged: true }))],
  ])('is created once when %s', (_, seen) =>
    expect(planned([], seen)).toMatchObject({ steps: [{ change: { action: 'create', rule: 'r0' } }], findings: [] }),
  );

  it('waits for its custom role', () => {
    const otherwise = finding('waiting', 'RoleNotCreated', 'Custom on', '`rolecall apply`', { wait: 'appearance' });
    expect(planned([], granting('Custom')).steps).toMatchObject([{ needs: [{ key: 'role g-custom', otherwise }] }]);
    expect(planned([ours({ role: 'g-custom', mark: RELEASED })], granting('Custom')).steps[0].needs).toBeUndefined();
  });

  const privileged = (end) =>
    finding('failed', 'PrivilegedRole', 'Owner', 'privileged: true', { message: expect.stringMatching(end) });
  const [missing, unknown] = [{ missingTargets: new Map([[VAULT.toLowerCase(), DENIED]]) }, granting('Raeder')];
  it.each([
    ['the role is privileged', [], granting('Owner'), [privileged(/\*\.$/)]],
    [
      'a role that it holds has become privileged',
      [ours({ role: 'g-owner' })],
      granting('Owner'),
      [privileged(/still holds/)],
    ],
    [
      'rules disagree',
      [],
      rules(grant(), grant('Reader', VAULT, { condition: 'c' })),
      [finding('failed', 'Conflict', 'r0 and r1', 'same condition')],
    ],
    [
      "another's has a different condition",
      [theirs({ condition: 'c' })],
      {},
      [finding('failed', 'Conflict', `Reader on ${VAULT}`)],
    ],
    ['the target is missing', [], { current: missing }, [finding('failed', DENIED.code, 'cannot be assigned yet')]],
    [
      'the role could not be read',
      [],
      { ...unknown, lookups: { raeder: DOWN } },
      [finding('waiting', DOWN.code, 'does not assign Raeder')],
    ],
    ['the role was not looked up', [], unknown, []],
    ['the listing did not cover it', [], { current: { covers: () => false } }, []],
    ['the target is outside `scopes`', [], granting('Reader', BEYOND), [{ code: 'BadTarget' }]],
  ])('is not made when %s', (_, all, seen, findings) =>
    expect(planned(all, seen)).toMatchObject({ steps: [], findings, unchanged: [] }),
  );
});

describe('while a subscription cannot be listed, a grant that may replace one there', () => {
  const group = { scopes: [SUB, SUB2, MG], hierarchy: { [MG]: [SUB, SUB2] }, ...granting('Reader', MG) };
  const [down, denied] = [
    { level: 'waiting', wait: 'recovery', resource: SUB2 },
    { level: 'failed', resource: SUB2 },
  ];
  it.each([
    ['waits in a sweep', {}, down, {}, true],
    ["goes ahead at an event's home", {}, down, { sweeping: false }, false],
    ['waits in an event run, on a management group', group, denied, { sweeping: false }, true],
    ['goes ahead if nothing was ever held there', {}, down, { former: [] }, false],
    ['goes ahead if the fault will not pass', {}, denied, {}, false],
    ['goes ahead if only a resource is unread', group, { ...down, resource: a.id }, {}, false],
    ['goes ahead once approved', group, down, { approved: true }, false],
  ])('%s', (_, seen, gap, more, waits) => {
    const { steps, findings } = planned([], {
      ...seen,
      current: { findings: [gap], former: [SUB2], sweeping: true, ...more },
    });
    const named = { ...gap, resource: a.id, message: saying(`may replace a grant in ${SUB2}`) };
    expect([steps.length, findings]).toEqual(waits ? [0, [gap, named]] : [1, [gap]]);
  });
});

describe('what is there', () => {
  const heldBy = (text) => [finding('note', 'HeldByOthers', text)];
  const long = { rules: [{ ...rule(), match: { ...rule().match, except: [{ tags: [['x'.repeat(2048), ['y']]] }] } }] };
  it.each([
    ['ours', [ours()], {}, []],
    ['ours, with a note', [ours({ mark: { note: 'hello', replaces: 'x' } })], {}, []],
    ['ours, with its condition reflowed', [madeUnder('a  b')], under('a\nb'), []],
    ['ours, under either of two rules', [ours({ mark: { rule: 'more' } })], { rules: [rule(), rule('more')] }, []],
    ['ours, with no room for a basis', [ours({ mark: RELEASED })], long, []],
    [
      'made for an unread cluster that shares the identity',
      [ours({ mark: { resource: cluster().id } })],
      { listing: DOWN, ...sharing },
      [],
    ],
    ["someone else's", [theirs()], {}, heldBy("someone else's assignment, n1")],
    ["another owner's", [ours({ owner: 'security', mark: { rule: 'x' } })], {}, heldBy('the owner security')],
    ["a later release's", [theirs({ description: writeMark('platform', {}).replace(':1', ':2') })], {}, heldBy('n1')],
  ])('is left alone if it is %s', (_, all, seen, findings) =>
    expect(planned(all, seen)).toMatchObject({ steps: [], findings, unchanged: ['web'] }),
  );

  const overwritten = {
    current: { assignments: new Map([[tripleOf(ours()), { ...theirs({ description: 'hello' }), whose: 'ours' }]]) },
  };
  it.each([
    ["it is the first release's", ours({ mark: RELEASED }), {}, 'out of date'],
    ['the rule looks at other tags', ours({ mark: { tags: 'env' } }), {}, 'out of date'],
    ['it records a limit that its rule has given up', ours({ mark: { limit: '0' } }), {}, 'out of date'],
    ['it names no peers', ours({ mark: { peers: undefined } }), {}, 'out of date'],
    ['it records another condition', ours({ mark: { condition: 'x' } }), {}, 'out of date'],
    ['it was let go, and is desired again', ours({ mark: { due: 'x' } }), {}, 'out of date'],
    ['the rule was renamed', ours({ mark: { rule: 'old' } }), {}, 'another resource or rule'],
    ['the resource moved', ours({ mark: { resource: vm('b').id } }), { listing: DOWN }, 'another resource or rule'],
    [
      'the cluster that shared the identity is gone',
      ours({ mark: { resource: cluster().id } }),
      {},
      'another resource',
    ],
    ['it was overwritten', theirs(), overwritten, 'overwritten', 'hello'],
  ])('has its mark mended in place when %s', (_, assignment, seen, why, note) => {
    const { steps, unchanged } = planned([assignment], seen);
    const detail = { assignment: { name: 'n1', createdAt: assignment.createdAt } };
    expect(steps).toMatchObject([
      { stage: 'grant', upkeep: true, change: { action: 'update', why: saying(why) }, detail },
    ]);
    const { fields } = readMark(steps[0].detail.assignment.description);
    const ofRule = { rule: 'web', ...BASIS, match: matchDigest(rule()), peers: nameDigest('web') };
    expect([{ ...fields, joined: undefined }, unchanged]).toEqual([
      { owner: 'platform', resource: a.id, ...ofRule, note },
      [],
    ]);
  });

  it("keeps Azure's spelling of the scope, and a delegation", () => {
    const old = ours({ mark: RELEASED, scope: VAULT.toUpperCase(), delegatedTo: 'x' });
    expect(planned([old]).steps[0].detail.assignment).toMatchObject({ scope: old.scope, delegatedTo: a.id });
  });
});

describe('a condition that differs', () => {
  it.each([
    ['stripped', madeUnder('c', { condition: undefined }), 'c'],
    ['added', ours({ condition: 'c' }), undefined],
  ])('is mended at once if it was %s by hand', (_, assignment, condition) => {
    const { steps } = planned([assignment], under(condition));
    const change = { action: 'update', why: saying('by hand') };
    expect(steps).toMatchObject([{ stage: 'grant', change, detail: { assignment: { condition } } }]);
    expect([steps[0].removal, steps[0].upkeep]).toEqual([undefined, undefined]);
  });

  const marked = (mark) => ours({ mark, condition: 'c' });
  it.each([
    ['the policy added it', ours(), 'd', false, BASIS],
    ['the policy changed it', madeUnder('c'), 'd', false, BASIS],
    ['the policy dropped it', madeUnder('c'), undefined, true, BASIS],
    ["the first release's mark cannot tell", marked(RELEASED), undefined, true, undefined],
    ['the mark is of another resource', marked({ resource: vm('b').id }), 'd', false, undefined],
    ['the mark names no resource', marked({ resource: undefined }), 'd', false, undefined],
    ['its rule was renamed too', marked({ rule: 'old' }), 'd', false, BASIS, 'old'],
  ])('is a loss if %s', (_, assignment, condition, wider, basis, rule = 'web') => {
    const { steps } = planned([assignment], under(condition));
    const about = { label: `The condition of Reader on ${VAULT}`, resource: a, principal: 'p-a', place: SUB };
    const removal = { ...about, target: VAULT, basis, edit: { wider }, replacements: [] };
    const change = { action: 'update', rule, why: saying('differs from the policy') };
    expect(steps).toMatchObject([{ stage: 'revoke', change, removal, detail: { assignment: { condition } } }]);
  });

  it.each([
    ['is a loss', 'd', { stage: 'revoke', change: { rule: 'web' }, removal: { basis: undefined, unexplained: false } }],
    ['is put back if it is gone', undefined, { stage: 'grant', change: { why: saying('by hand') } }],
  ])('when the mark was overwritten, %s', (_, condition, step) => {
    const assignments = new Map([[tripleOf(ours()), { ...theirs({ condition }), whose: 'ours' }]]);
    expect(planned([], { ...under('c'), current: { assignments } }).steps).toMatchObject([step]);
  });

  it("is judged by the mark's basis if another sharer's rule takes over from one that stands", () => {
    const rules = [
      rule('old', { role: 'db', grants: [grant('Writer'), grant('Reader', VAULT, { condition: 'c' })] }),
      ...under('d').rules,
    ];
    const { steps } = planned([marked({ rule: 'old', resource: vm('b').id })], { rules });
    const unread = planned([marked({ rule: 'old', resource: vm('b').id })], { rules, listing: null, read: [[a]] });
    expect([...steps, ...unread.steps]).toMatchObject([
      { removal: { basis: BASIS } },
      { removal: { basis: undefined } },
    ]);
  });

  it.each([
    ['web', true],
    ['old', false],
  ])("of a mark that names rule %s is or is not the policy's doing for certain", (name, unexplained) =>
    expect(planned([marked({ rule: name })], under('d')).steps).toMatchObject([{ removal: { unexplained } }]),
  );
});

describe('what the plan tells the run', () => {
  const b = vm('b');
  const ofB = (more) => ours({ principal: 'p-b', ...more, mark: { resource: b.id, ...more?.mark } });
  it.each([
    ['living holders', [ours(), ofB(), ofB({ role: 'g-writer' })], { web: [a.key, b.key] }, []],
    ['a rule that is gone', [ours({ mark: { rule: 'old' } })], { old: [a.key] }, []],
    ['one that its rule no longer matches', [ours({ mark: { rule: 'db' } })], { db: [] }, []],
    ['a mark with no rule', [ours({ mark: { rule: undefined } })], { '': [a.key] }, []],
    [
      'the dead, the nameless and the foreign',
      [ours({ principal: 'p-x' }), ofB({ mark: { resource: '' } }), ours({ owner: 'x' })],
      { web: [] },
      [],
    ],
    [
      'other subscriptions, and no group outside `scopes`',
      [SUB2, BEYOND, MG].map((scope) => ours({ scope })),
      { web: [a.key] },
      [SUB2, BEYOND],
    ],
  ])('of %s', (_, all, holders, remember) => {
    const result = planned(all, { listed: [a, b], rules: [rule(), rule('db', { role: 'db' })] });
    const byRule = Object.fromEntries(Array.from(result.holders, ([name, { cohorts }]) => [name, [...cohorts.keys()]]));
    expect([byRule, result.remember]).toEqual([holders, remember]);
  });

  it.each([
    ['a match, a moment ago', [['m', 0]], ['m', 0, 0]],
    ['a match, 15 seconds ago', [['m', 15_000]], ['m', 15_000, 1]],
    ['a match, 16 seconds ago', [['m', 16_000]], ['m', 16_000, 2]],
    ['none', [[undefined, 0]], undefined],
    [
      'several, by the first',
      [
        ['m', 1],
        ['first', 3],
        ['m', 2],
        ['m', 3],
      ],
      ['first', 3, 0],
    ],
    [
      'several, of which one does not tell',
      [
        ['m', 1],
        [undefined, 0],
        ['m', 2],
      ],
      undefined,
    ],
  ])('of the cohort of a holder that was granted under %s', (_, grants, expected) => {
    const all = grants.map(([match, ago], role) => ours({ role: `${role}`, mark: { match }, createdAt: NOW - ago }));
    const cohort = expected && { match: expected[0], since: NOW - expected[1], age: expected[2], size: 1 };
    expect([...planned(all).holders.get('web').cohorts.values()]).toEqual([cohort]);
  });

  it('of when a holder came from another rule, allowing for the clock', () => {
    const all = [ours({ mark: { match: 'm', joined: new Date(NOW - 5).toISOString() } })];
    expect([...planned(all).holders.get('web').cohorts.values()]).toMatchObject([{ since: NOW + 1995 }]);
  });

  it('of the rules that are gone, and that its marks name', () => {
    const named = [`${nameDigest('web')} x`, 'x y', undefined];
    const all = named.map((peers, role) => ours({ role: `${role}`, mark: { peers } }));
    expect(planned(all).holders.get('web').peers).toEqual(['x', 'y', '*']);
  });

  it('of all that the marks of a rule that is gone name', () => {
    const all = [ours({ mark: { rule: 'old', peers: nameDigest('web') } })];
    expect(planned(all).holders.get('old').peers).toEqual([nameDigest('web')]);
  });

  it('of places that it could not list', () => {
    const findings = [SUB2, a.id].map((resource) => ({ level: 'failed', resource }));
    expect(planned([ours()], { current: { findings } })).toMatchObject({ findings, hidden: [SUB2] });
  });

  it.each([
    ['an update whose mark is there', { action: 'update', resource: a.id }, false, true],
    ['one whose mark is not', { action: 'update', resource: b.id }, false, false],
    ["one that is another round's", { action: 'delete' }, true, undefined],
  ])('of %s', (_, change, others, expected) =>
    expect(planned([ours()], { current: { isOthers: () => others } }).exists(tripleOf(ours()), change)).toBe(expected),
  );

  it('of what exists, where that was seen', () => {
    const { exists } = planned([ours(), theirs({ role: 'x' })], {
      current: { covers: ({ scope, principal }) => scope === VAULT && principal === 'p-a' },
    });
    const answers = [ours(), ours({ role: 'x' }), ours({ role: 'y' }), ours({ scope: SUB2 })].map((each) =>
      exists(tripleOf(each), each),
    );
    expect(answers).toEqual([true, false, false, undefined]);
  });
});

it('a grant that two sharers desire is made for the first, and names the second', () => {
  const listed = [identity('a'), identity('b', { principals: { own: 'p-a' } })];
  expect(planned([], { listed, rules: [rule(), rule('more')] }).steps).toMatchObject([
    { holder: listed[0], sharers: [listed[1], listed[1]] },
  ]);
});
