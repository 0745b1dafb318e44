import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { compileGlob } from '../../src/policy/glob.ts';
import { matchRules, mayMatch, reaches, whyNot } from '../../src/policy/match.ts';
import { managementGroupsOf, withinScopes } from '../../src/policy/scopes.ts';
import { A, B, candidate, CORP, GUID_A, GUID_B, hierarchyOf, load, policy, rule } from './policies.ts';

const UNREAD = hierarchyOf({});
const CORP_HOLDS_A = hierarchyOf({ [CORP]: [A, `${CORP}-child`] });
const matching = (match) => load(policy({ match: { in: '/subscriptions/*', ...match } }, { scopes: [A, B] }));

describe('matching', () => {
  test.each([
    [{ in: '/SUBSCRIPTIONS/*/resourcegroups/Rg-A' }, { group: 'RG-a' }, true],
    [{ in: `${A}/resourceGroups/web` }, { group: 'web-1' }, false],
    [{ in: `${A}/resourceGroups/rg(prod)-*` }, { group: 'rg(prod)-é' }, true],
    [{ in: `${A}/resourceGroups/a.b` }, { group: 'axb' }, false],
    [{ in: `${A}/resourceGroups/web-*vm` }, { group: 'web-1', name: 'vm' }, false],
    [{ in: B }, {}, false],
    [{ in: [B, CORP] }, {}, true],
    [{ in: CORP }, { subscription: B }, false],
    [{}, { type: 'virtualMachineScaleSet' }, true],
    [{}, { type: 'userAssignedIdentity' }, false],
    [{ names: ['api', 'WEB-*'] }, { name: 'web-' }, true],
    [{ names: 'ab*ba' }, { name: 'aba' }, false],
    [{ tags: { env: 'prod' } }, { tags: { Env: 'Prod' } }, true],
    [{ tags: { env: 'prod' } }, {}, false],
    [{ tags: { city: 'Zürich' } }, { tags: { city: 'ZU\u0308RICH' } }, true],
    [{ tags: { env: '*' } }, { tags: { env: 'prod' } }, false],
    [{ tags: { env: ['test', 'prod'], role: 'web' } }, { tags: { env: 'prod' } }, false],
    [{ tags: { constructor: 'a' } }, { tags: { constructor: 'a' } }, true],
  ])('%j against %j is %s', (match, resource, expected) => {
    const loaded = matching(match);
    const matched = expected ? loaded.rules : [];
    expect(matchRules(loaded, candidate(resource), CORP_HOLDS_A)).toEqual({ matched, undecided: [] });
  });

  test('is undecided only where an unread management group is all that is missing', () => {
    const loaded = matching({ in: [B, CORP], names: 'vm' });
    expect(matchRules(loaded, candidate(), UNREAD)).toEqual({ matched: [], undecided: loaded.rules });
    expect(matchRules(loaded, candidate({ name: 'x' }), UNREAD)).toEqual({ matched: [], undecided: [] });
    expect(matchRules(loaded, candidate({ subscription: B }), UNREAD).matched).toEqual(loaded.rules);
    expect(matchRules(loaded, candidate(), CORP_HOLDS_A).matched).toEqual(loaded.rules);
  });

  test('agrees with testing every rule by regular expression', () => {
    const word = (...units) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 4 });
    const some = (item) => fc.array(item, { minLength: 1, maxLength: 3 });
    const [text, glob] = [word('a', 'B'), word('A', 'b', '*')];
    const tags = (value) => fc.dictionary(fc.constantFrom('k', 'L'), value, { minKeys: 1 });
    const root = fc.constantFrom(A, B, '/subscriptions/*');
    const place = fc.oneof(
      root,
      fc.constant(CORP),
      fc.tuple(root, glob).map((parts) => parts.join('/resourceGroups/')),
    );
    const match = fc.record({ in: some(place), names: some(glob), tags: tags(some(text)) }, { requiredKeys: ['in'] });
    const resource = fc.record({ subscription: fc.constantFrom(A, B), group: text, name: text, tags: tags(text) });
    const fits = (pattern, value) => new RegExp(`^${pattern.replaceAll('*', '[^/]*')}(/|$)`, 'i').test(value);
    let hits = 0;

    const property = fc.property(fc.array(match, { maxLength: 12 }), fc.array(resource), (matches, resources) => {
      const rules = matches.map((one, n) => rule({ name: `r${n}`, match: one }));
      const loaded = load(policy({}, { scopes: [A, B], rules }));
      for (const one of resources) {
        const subject = candidate(one);
        const expected = loaded.rules.filter((_, n) => {
          const { in: places, names = ['*'], tags: wanted = {} } = matches[n];
          return (
            places.some((pattern) => fits(pattern === CORP ? A : pattern, subject.id)) &&
            names.some((pattern) => fits(pattern, one.name)) &&
            Object.entries(wanted).every(([key, values]) => values.some((value) => fits(value, one.tags[key] ?? '')))
          );
        });
        hits += expected.length;
        expect(matchRules(loaded, subject, CORP_HOLDS_A).matched).toEqual(expected);
        expect(loaded.rules.filter((each) => whyNot(each, subject, CORP_HOLDS_A).length === 0)).toEqual(expected);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
    expect(hits).toBeGreaterThan(300);
  });

  test('finishes on a pattern that would make a regular expression backtrack', () => {
    expect(compileGlob(`${'*a'.repeat(200)}*b*`)('a'.repeat(1000))).toBe(false);
  });

  test('says every reason that a rule does not match', () => {
    const [only] = matching({
      in: B,
      types: 'arcMachine',
      names: 'web-*',
      tags: { env: ['a', 'b'], role: 'web' },
    }).rules;
    expect(whyNot(only, candidate({ tags: { env: 'c' } }), UNREAD)).toEqual([
      'its type is virtualMachine, not arcMachine',
      `it is not in ${B}`,
      'its name does not fit web-*',
      'its tag env is "c", not "a" or "b"',
      'it has no tag role, which must be "web"',
    ]);
    expect(whyNot(matching({ in: CORP }).rules[0], candidate(), UNREAD)).toEqual([
      `it may be in ${CORP}, which could not be read`,
    ]);
  });

  test('judges an id without its tags, giving an unread group the benefit of the doubt', () => {
    const [only] = matching({ in: CORP, names: 'vm', tags: { env: 'a' } }).rules;
    expect(mayMatch(only, candidate(), CORP_HOLDS_A)).toBe(true);
    expect(mayMatch(only, candidate({ subscription: B }), CORP_HOLDS_A)).toBe(false);
    expect(mayMatch(only, candidate({ subscription: B }), UNREAD)).toBe(true);
    expect(mayMatch(only, candidate({ name: 'x' }), UNREAD)).toBe(false);
  });

  test.each([
    [`${A}/resourceGroups/web-*`, UNREAD, [true, false]],
    [CORP, CORP_HOLDS_A, [true, false]],
    [CORP, UNREAD, [true, true]],
  ])('knows which subscriptions %s reaches', (place, hierarchy, expected) => {
    const [only] = matching({ in: place }).rules;
    expect([GUID_A.toUpperCase(), GUID_B].map((guid) => reaches(only, guid, hierarchy))).toEqual(expected);
  });
});

describe('scopes', () => {
  const loaded = load(
    policy({ match: { in: [CORP.toUpperCase(), `${CORP}2`] } }, { scopes: [CORP, `${B}/resourceGroups/Web`] }),
  );

  test.each([
    [candidate().id, 'yes', 'unknown'],
    [CORP.toUpperCase(), 'yes', 'yes'],
    [`${CORP}-child`, 'yes', 'unknown'],
    [`${CORP}2`, 'no', 'unknown'],
    [candidate({ subscription: B, group: 'WEB' }).id, 'yes', 'yes'],
    [`${B}/resourceGroups/web-1`, 'no', 'unknown'],
    [B, 'no', 'unknown'],
    ['/', 'no', 'unknown'],
  ])('hold %s: %s, or %s when the group is unread', (id, read, unread) => {
    expect([withinScopes(loaded, id, CORP_HOLDS_A), withinScopes(loaded, id, UNREAD)]).toEqual([read, unread]);
  });

  test('name each management group once', () => {
    expect(managementGroupsOf(loaded)).toEqual([CORP.toLowerCase(), `${CORP}2`.toLowerCase()]);
  });
});
