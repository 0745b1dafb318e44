import { describe, expect, it } from 'vitest';
import { Fault } from '../../../../src/azure/fault.ts';
import { tripleOf } from '../../../../src/reconcile/kinds/assignments/ownership.ts';
import { plan } from '../../../../src/reconcile/kinds/assignments/plan.ts';
import { leads } from '../../../../src/reconcile/kinds/assignments/leads.ts';
import { digest, nameDigest, readMark } from '../../../../src/reconcile/mark.ts';
import {
  BASIS,
  BEYOND,
  cluster,
  DOWN,
  grant,
  GROUP,
  identity,
  keys,
  MG,
  MINUTE,
  NOW,
  rule,
  saying,
  SUB,
  SUB2,
  VAULT,
  vault,
  vm,
} from '../../builder.ts';
import { given, granting, ours, theirs } from './builder.ts';

const [a, u] = [vm(), identity('a')];
const OTHER = vault('other');
const moved = vm('a', { group: `${SUB}/resourceGroups/new` });
const elsewhere = vm('a', { group: `${SUB2}/resourceGroups/far` });
const retagged = { listed: [vm('a', { tags: {} })] };
const named = (name, ...grants) => rule(name, { grants });
const renamed = (...args) => ({ rules: [named('next', grant(...args))] });
const beside = (...args) => ({ rules: [rule('web', { role: 'none' }), named('next', grant(...args))] });
const deletion = (all, seen) => plan(...given(all, seen)).steps.find(({ change }) => change.action === 'delete');

describe('an assignment that nothing desires', () => {
  it('is described for the guard', () => {
    const old = ours();
    const about = {
      label: `Reader on ${VAULT}`,
      resource: { key: a.key },
      principal: 'p-a',
      place: SUB,
      target: VAULT,
    };
    const plain = { due: false, contested: false, heir: undefined, doubt: undefined, replacements: [] };
    expect(deletion([old], retagged)).toMatchObject({
      stage: 'revoke',
      key: tripleOf(old),
      change: { resource: a.id, rule: 'web', role: 'Reader' },
      removal: { ...about, ...plain, basis: BASIS, createdAt: old.createdAt },
      detail: { assignment: old, successors: [] },
    });
  });

  it("is never another's", () =>
    expect(deletion([theirs(), ours({ owner: 'x', scope: OTHER })], retagged)).toBeUndefined());

  const overwritten = { undesired: [{ ...theirs({ scope: OTHER }), triple: 't', whose: 'ours' }] };
  it.each([
    ['it was let go before', [ours({ mark: { due: '' } })], retagged, { removal: { due: true } }],
    ['its role is unknown', [ours({ role: 'g-x' })], retagged, { change: { role: 'g-x' } }],
    [
      'its role could not be read',
      [ours()],
      { ...retagged, lookups: { 'g-reader': DOWN } },
      { change: { role: 'g-reader' } },
    ],
    ['its holder has moved', [ours({ scope: OTHER })], { listed: [moved] }, { removal: { heir: moved } }],
    [
      'its mark is overwritten',
      [],
      { current: overwritten },
      { change: { resource: a.id }, removal: { basis: undefined, due: false } },
    ],
    [
      'its mark is overwritten, and nobody has its principal',
      [],
      { listed: [], current: overwritten },
      { change: { resource: OTHER }, removal: { doubt: undefined } },
    ],
  ])('when %s', (_, all, seen, expected) => expect(deletion(all, seen)).toMatchObject(expected));

  const failing = (...roles) => ({ lookups: Object.fromEntries(roles.map((role) => [role, DOWN])) });
  it.each([
    ['a rule may match under an unread group', ours(), { rules: [rule('web', { where: [MG] })] }, 'management group'],
    ["its holder is another round's", ours({ mark: { resource: elsewhere.id } }), { listed: [] }, 'not been looked at'],
    ['its role could not be looked up by name', ours(), failing('reader'), 'the Reader of rule web'],
    [
      'neither role could be looked up',
      ours(),
      { ...granting('Writer'), ...failing('writer', 'g-reader') },
      'the Writer',
    ],
    ['another role could not be looked up', ours(), { ...granting('Writer'), ...failing('writer') }, undefined],
    ['its role could not be looked up for another scope', ours({ scope: OTHER }), failing('reader'), undefined],
    ['only its own role could not be looked up', ours(), { ...granting('Writer'), ...failing('g-reader') }, undefined],
  ])('is in doubt or not when %s', (_, old, seen, doubt) =>
    expect(deletion([old], seen).removal.doubt).toEqual(doubt && saying(doubt)),
  );
});

describe('what replaces it', () => {
  const [made, refused] = [
    { key: expect.any(String), wider: false },
    { key: undefined, wider: false },
  ];
  const MISSING = new Fault('RoleNotFound', 'No such role.');
  const unknown = (role, fault) => ({ ...renamed(role, OTHER), lookups: { [role.toLowerCase()]: fault } });
  const wider = { ...made, wider: true };
  const group = (below) => ({ scopes: [SUB, SUB2, MG], hierarchy: { [MG]: below }, ...granting('Reader', MG) });
  const several = {
    rules: [named('web', grant('Writer'), grant('Reader', OTHER), grant('Writer', GROUP), grant('Writer', OTHER))],
  };
  const [conditioned, sharing] = [ours({ condition: 'c' }), { listed: [vm('a', { tags: {} }), u] }];
  it.each([
    ['another role', ours(), granting('Writer'), [{ ...made, guessed: false, label: `Writer on ${VAULT}` }]],
    ['another target', ours(), granting('Reader', OTHER), [made]],
    ['another role and target', ours(), granting('Writer', OTHER), [made]],
    ['a narrower scope', ours({ scope: GROUP }), {}, [made]],
    ['a wider scope', ours(), granting('Reader', '${resourceGroupId}'), [{ ...wider, label: `Reader on ${GROUP}` }]],
    ['a management group above it', ours(), group([SUB]), [wider]],
    ['a management group elsewhere', ours(), group([SUB2]), [made]],
    ['a management group whose members are unknown', ours(), { ...group([]), hierarchy: {} }, [wider]],
    ['another role, with no condition', conditioned, granting('Writer'), [wider]],
    ['another target, with no condition', conditioned, granting('Reader', OTHER), [wider]],
    ['another role, with a condition', conditioned, granting('Writer', VAULT, { condition: 'c' }), [made]],
    ['a privileged role', ours(), granting('Owner'), [refused]],
    ['a misspelt role', ours(), granting('Raeder', OTHER), [refused]],
    ['a target outside `scopes`', ours(), granting('Reader', BEYOND), [{ ...refused, label: `Reader on ${BEYOND}` }]],
    ["a renamed rule's new target", ours(), renamed('Reader', OTHER), [{ ...made, guessed: true }]],
    ['the same, with the role by its GUID', ours(), renamed('g-reader', OTHER), [made]],
    ["a renamed rule's new role", ours(), renamed('Writer'), [made]],
    ["a renamed rule's new target and role, for the same service", ours(), renamed('Officer', OTHER), [made]],
    [
      "a renamed rule's role within one for every service",
      ours({ role: 'g-any', scope: GROUP }),
      renamed('Writer'),
      [made],
    ],
    ['nothing, within one that only reads', ours({ role: 'g-viewer', scope: GROUP }), renamed('Writer'), []],
    [
      "another rule's target, when it was taken out of a rule that still matches",
      ours(),
      { rules: [named('web'), named('next', grant('Reader', OTHER))] },
      [{ ...made, guessed: true }],
    ],
    ['nothing, in the same beside it', ours({ role: 'g-any' }), renamed('Writer', OTHER), []],
    ['nothing, in the same service under a rule that is still there', ours(), beside('Officer', OTHER), []],
    ["another rule's role on the same scope", ours(), beside('Writer'), [{ ...made, guessed: false }]],
    ["another rule's grant of the role on a wider scope", ours(), beside('Reader', GROUP), [wider]],
    ["a renamed rule's misspelt role", ours(), unknown('Raedor', MISSING), [refused]],
    ['nothing, in an unlike role that does not exist', ours(), unknown('Builder', MISSING), []],
    ['one that does not exist, but is named for the same service', ours(), unknown('Reader Plus', MISSING), [refused]],
    ['one that could not be looked up', ours(), unknown('Builder', DOWN), [refused]],
    ['any, if the old one could not be', ours({ role: 'g-x' }), renamed('Writer', OTHER), [made]],
    [
      'nothing, in a like role that does',
      ours(),
      { ...renamed('Leader', OTHER), lookups: { leader: { guid: 'g', services: [] } } },
      [],
    ],
    ['of several, only those of its scope or role, or around it', ours(), several, [made, made, wider]],
    ['a new id of the same holder', ours({ scope: OTHER }), { listed: [moved] }, [made]],
    ['nothing, in an unrelated rule', ours(), renamed('Writer', OTHER), []],
    ["nothing, in another rule's other target", ours(), beside('Reader', OTHER), []],
    ['nothing, in what another holder of the identity gets', ours({ scope: OTHER }), sharing, []],
    ["nothing, in another machine's grant", ours({ scope: OTHER }), { listed: [...retagged.listed, vm('b')] }, []],
  ])('%s', (_, old, seen, replacements) => expect(deletion([old], seen).removal).toMatchObject({ replacements }));

  it.each([
    ["another rule's", [named('web', grant()), named('db', grant('Owner'))], [named('db', grant('Owner'))], []],
    ["its own rule's", [named('web', grant(), grant('Owner'))], [named('web', grant('Owner'))], [refused]],
    ['a wider one', [rule(), named('db', grant('Reader', GROUP))], [named('db', grant('Reader', GROUP))], [wider]],
    [
      'one that has been edited since',
      [named('web', grant(), grant('Owner'))],
      [named('web', grant('Writer'))],
      [made],
    ],
    [
      'one of a rule that did not match',
      [rule(), rule('db', { role: 'db', grants: [grant('Owner')] })],
      [named('db', grant('Owner'))],
      [refused],
    ],
  ])('is or is not a grant that stood beside it: %s', (_, before, rules, replacements) => {
    const [{ detail }] = plan(...given([], { rules: before })).steps;
    expect(deletion([detail.assignment], { rules }).removal).toMatchObject({ replacements });
  });

  it('a mark names at most 16 grants beside its own', () => {
    const rules = keys(20).map((name) => named(name, grant('Reader', vault(name)), grant('Writer', vault(name))));
    const marks = plan(...given([], { rules })).steps.map(({ detail }) => readMark(detail.assignment.description));
    expect(marks.map(({ fields }) => fields.beside.split(' ').length)).toEqual(Array(40).fill(16));
  });

  it.each([
    ['is there', ours({ role: 'g-writer' })],
    ['needs only a new mark', ours({ role: 'g-writer', mark: { rule: 'old' } })],
    ["is someone else's", theirs({ role: 'g-writer' })],
  ])('is not waited for if it %s', (_, present) =>
    expect(deletion([ours(), present], granting('Writer'))).toMatchObject({
      removal: { replacements: [] },
      detail: { successors: [present] },
    }),
  );

  const at = (name, role = 'g-writer') => ours({ scope: vault(name), role });
  it.each([
    ['those of its role or scope', [at('x'), at('y', 'g-reader'), at('kv')], [at('y', 'g-reader'), at('kv')]],
    ['or else any two', [at('x'), at('y'), at('z')], [at('x'), at('y')]],
  ])('the holder relies on %s', (_, present, successors) => {
    const rules = [named('web', ...present.map(({ role, scope }) => grant(role, scope)))];
    expect(deletion([ours(), ...present], { rules }).detail).toMatchObject({ successors });
  });

  it('the holder relies on what is still to be made, and on nothing unrelated', () => {
    const rules = [
      named('web', grant('Writer'), grant('Owner'), grant('Raeder')),
      named('next', grant('Writer', OTHER)),
    ];
    expect(deletion([ours(), at('other')], { rules }).detail.successors).toEqual([tripleOf(at('kv'))]);
  });

  it('says in its mark what it replaces', () => {
    const olds = ['w', 'x', 'y', 'z'].map((name) => at(name));
    const { steps } = plan(...given(olds, { listed: [a, vm('b')] }));
    const marks = steps.slice(0, 2).map(({ detail }) => readMark(detail.assignment.description).fields);
    const replaces = olds
      .slice(0, 3)
      .map((old) => digest(tripleOf(old)))
      .join(' ');
    expect(marks).toEqual([
      { ...readMark(ours().description).fields, match: expect.any(String), peers: expect.any(String), replaces },
      expect.not.objectContaining({ replaces: expect.anything() }),
    ]);
  });

  const replacing = (other, age) => ({ mark: { replaces: digest(tripleOf(other)) }, createdAt: NOW - age });
  const writer = (more) => ours({ role: 'g-writer', ...more });
  it.each([
    ['it has just replaced what this policy desires', writer(replacing(ours(), 10 * MINUTE - 1)), ours(), true],
    ["it has just replaced someone else's", writer(replacing(ours(), 0)), theirs(), true],
    ['that was ten minutes ago', writer(replacing(ours(), 10 * MINUTE)), ours(), false],
    ['it replaced something else', writer(replacing(at('x'), 0)), ours(), false],
    ['it replaced nothing', writer({ createdAt: NOW }), ours(), false],
    ['it has itself been replaced since', writer(replacing(ours(), 0)), ours(replacing(writer(), 0)), false],
  ])('is contested or not when %s', (_, old, present, contested) => {
    const rules = [named('web', grant(), grant('Writer', OTHER), grant('Custom'))];
    expect(deletion([old, present, at('kv', 'g-custom')], { rules }).removal.contested).toBe(contested);
  });
});

describe('a typo in what may be its rule', () => {
  const mistyped = (name, ...grants) => rule(name, { role: 'wbe', grants: [grant('Writer'), ...grants] });
  const found = 'rule next gives the same role, and may be mistyped: it has "wbe" where a has "web"';
  it.each([
    ['under another name', { rules: [rule('db', { role: 'db' }), mistyped('next', grant())] }, found],
    ['under its own, which the brake counts', { rules: [mistyped('web', grant())] }, undefined],
    ['that gives another role', { rules: [mistyped('next')] }, undefined],
    [
      'that another resource fits',
      { rules: [mistyped('next', grant())], listed: [a, vm('b', { tags: { role: 'wbe' } })] },
      undefined,
    ],
    [
      'that matches all the same',
      {
        rules: [
          rule('next', {
            role: 'web',
            match: { ...rule().match, tags: [['role', ['wbe', 'web']]] },
            grants: [grant('Reader', OTHER)],
          }),
        ],
      },
      undefined,
    ],
    ['when its holder is gone', { rules: [mistyped('next', grant())], listed: [] }, undefined],
  ])('%s', (_, seen, typo) => expect(deletion([ours()], seen).removal.typo).toBe(typo));

  it.each([
    [20, 2],
    [21, 0],
  ])(
    'is sought for one holder more than maxRevoke, and one speaks for the rest: after %i others',
    (others, expected) => {
      const listed = [...keys(others).map((name) => vm(name, { tags: { role: 'db' } })), a, vm('z', { tags: {} })];
      const all = listed.map(({ id, principals }) => ours({ principal: principals.own, mark: { resource: id } }));
      const { steps } = plan(...given(all, { listed, rules: [mistyped('next', grant())] }));
      expect(steps.filter(({ removal }) => removal.typo === found)).toHaveLength(expected);
    },
  );
});

describe('leads', () => {
  const madeFor = ({ id }) => ours({ scope: OTHER, mark: { resource: id } });
  const far = vm('a', { group: `${BEYOND}/resourceGroups/far` });
  it.each([
    ['a holder that is there', madeFor(a), {}, 0],
    ['a holder that is missing', madeFor(a), { listed: [] }, 1],
    ['a rebuilt holder', madeFor(a), { listed: [vm('a', { principals: { own: 'new' } })] }, 1],
    ["another round's holder", madeFor(elsewhere), { listed: [elsewhere] }, 1],
    ['an identity that others may share', madeFor(u), { listed: [u] }, 1],
    ['a mark that names nobody', madeFor({ id: '' }), { listed: [] }, 1],
    ['a holder outside `scopes`', madeFor(far), {}, 0],
    ['a target outside `scopes`', ours({ scope: BEYOND }), { listed: [] }, 0],
    ['the same, once approved', ours({ scope: BEYOND }), { listed: [], current: { approved: true } }, 1],
  ])('for %s', (_, old, seen, length) => expect(leads(...given([old], seen))).toHaveLength(length));

  const later = { partition: { root: SUB, named: [u] }, listing: null, read: [[u]], current: { sweeping: true } };
  const sharer = ours({ mark: { resource: identity('b').id } });
  it.each([
    ["in a sweep's later pass", sharer, later, [identity('b').key]],
    ['not in its first', sharer, { ...later, partition: { root: SUB } }, []],
    ["not in an event's run", sharer, { ...later, current: {} }, []],
    [
      'in any run, if the condition differs',
      { ...sharer, condition: 'c' },
      { ...later, current: {} },
      [identity('b').key],
    ],
    ['not once it is read', ours({ mark: { resource: u.id } }), later, []],
    ['not if it is a machine', ours(), later, []],
    ["not for another owner's", ours({ owner: 'x', mark: { resource: identity('b').id } }), later, []],
  ])('for the sharer that a desired mark names: %s', (_, old, seen, expected) =>
    expect(leads(...given([old], seen)).map(({ resource }) => resource.key)).toEqual(expected),
  );

  it('reach the rules that grant in the same place', () => {
    const [{ reachedBy }] = leads(...given([ours()], { listed: [] }));
    expect([rule(), named('db', grant('Reader', SUB2))].map(reachedBy)).toEqual([true, false]);
  });
});

describe('when its holder has changed', () => {
  const either = (...grants) => rule('web', { grants, match: { ...rule().match, tags: [['role', ['kv', 'other']]] } });
  const [byTag, other] = [grant('Reader', vault('${tags.role}')), vm('a', { tags: { role: 'other' } })];
  const [own, inGroup] = [granting('Reader', '${resourceGroupId}'), ours({ scope: GROUP })];
  it.each([
    ['a move leads its own group away', inGroup, { listed: [moved], ...own }, false],
    ['a tag leads its scope away', ours(), { listed: [other], rules: [either(grant('Writer'), byTag)] }, false],
    ['its rule no longer matches', ours(), retagged, false],
    ['its rule is gone', ours(), { listed: [moved], rules: [rule('db', { role: 'db' })] }, false],
    ['it moves, but the role was swapped', ours(), { listed: [moved], ...granting('Writer') }, true],
    ['it moves, but the scope was cut', ours(), { listed: [moved], ...own }, true],
    [
      'it is retagged, but the scope was fixed',
      ours(),
      { listed: [other], rules: [either(grant('Reader', OTHER))] },
      true,
    ],
  ])('the policy is or is not to blame if %s', (_, old, seen, unexplained) =>
    expect(deletion([old], seen).removal.unexplained).toBe(unexplained),
  );

  const k = cluster('a');
  const shares = (name) => cluster(name, { group: `${SUB}/resourceGroups/new`, principals: k.principals });
  it.each([
    ['has its name', { listed: [shares('b'), shares('A')] }, true],
    ['has another', { listed: [shares('b')] }, false],
    ['has its name, after a deletion', { listed: [shares('a')], partition: { root: SUB, deleted: [k.key] } }, false],
  ])('a cluster has moved or not if its heir %s', (_, seen, expected) => {
    const rules = [rule('web', { types: [k.type], grants: [] })];
    expect(deletion([ours({ mark: { resource: k.id } })], { rules, ...seen }).removal.moved).toBe(expected);
  });

  it.each([
    ['the same grant replaces it', 'web', ['Reader', VAULT], 'c-a', 1],
    ["another rule's does not", 'next', ['Reader', VAULT], 'p-a', 0],
    ['another role does not', 'web', ['Writer', VAULT], 'p-a', 0],
    ['another target does not', 'web', ['Reader', OTHER], 'p-a', 0],
  ])("to a cluster's other identity, %s", (_, name, granted, group, length) => {
    const rules = [rule(name, { types: [k.type], grants: [grant(...granted, { identity: 'controlPlane' })] })];
    expect(deletion([ours({ mark: { resource: k.id } })], { listed: [k], rules })).toMatchObject({
      group,
      removal: { replacements: { length } },
    });
  });
});

describe('what may be its rule under a new name', () => {
  const aimed = (name, more) => rule(name, { role: 'other', ...more });
  const elsewhere = { grants: [grant('Writer'), grant('Reader', OTHER)] };
  const beside = (...names) => ours({ mark: { peers: ['web', ...names].map(nameDigest).join(' ') } });
  it.each([
    [
      'is a new rule with the same grant',
      [aimed('x', { grants: [grant('Writer', OTHER), grant('Reader', OTHER), grant()] })],
      ['x'],
    ],
    ['or with a target that cannot be told', [aimed('x', { grants: [grant('Reader', vault('${tags.team}'))] })], ['x']],
    ['or with the same role, if `each` wrote it', [aimed('x', { ...elsewhere, fromEach: true })], ['x']],
    ['is none with another target', [aimed('x', elsewhere)], []],
    ['is none with another role', [aimed('x', { grants: [grant('Writer')], fromEach: true })], []],
    ['is none that its mark names', [aimed('db'), aimed('x')], ['x']],
    ['is none that matches its holder', [rule('x', { ...elsewhere, fromEach: true })], []],
    ['is none while the rule is there', [aimed('web'), aimed('x')], []],
  ])('%s', (_, rules, names) => expect(deletion([beside('db')], { rules }).removal.newNames).toEqual(names));

  it('is at most 200', () => {
    const rules = keys(201).map((name) => aimed(name));
    expect(deletion([ours({ mark: { peers: undefined } })], { rules }).removal.newNames).toEqual(keys(200));
  });

  it.each([
    ['its holder has moved', ours(), [vm('a', { group: `${SUB}/resourceGroups/moved` })], ['x']],
    ['its holder is gone', ours(), [], []],
    ['its mark names no rule', ours({ mark: { rule: undefined } }), [a], []],
  ])('when %s', (_, old, listed, names) =>
    expect(deletion([old], { rules: [aimed('x')], listed }).removal.newNames).toEqual(names),
  );

  it('follows each mark', () => {
    const all = [beside('x'), { ...beside(), scope: OTHER }];
    const { steps } = plan(...given(all, { rules: [aimed('x', { fromEach: true })] }));
    expect(steps.map(({ removal }) => removal.newNames)).toEqual([[], ['x']]);
  });
});
