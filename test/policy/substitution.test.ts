import { describe, expect, test } from 'vitest';
import { A, errorsOf, load, policy } from './policies.ts';

const one = (text) => [expect.stringContaining(text)];

describe('vars', () => {
  test('mean what their text would, anywhere', () => {
    const vars = {
      root: A,
      own: '${resourceGroupId}',
      key: 'env',
      n: 3,
      place: '${vars.root}/resourceGroups/${each.g}',
    };
    const using = policy(
      {
        each: { g: '${vars.n}' },
        match: { in: '${vars.place}', tags: { '${vars.key}': 'a' } },
        grant: { role: 'Reader', scope: '${vars.own}' },
      },
      { vars, scopes: '${vars.root}', maxRevoke: '${vars.n}' },
    );
    expect(load(using)).toEqual(
      load(policy({ each: { g: 3 }, match: { in: `${A}/resourceGroups/3`, tags: { env: 'a' } } }, { maxRevoke: 3 })),
    );
  });

  const doubling = Object.fromEntries(Array.from({ length: 15 }, (_, n) => [`v${n + 1}`, `\${vars.v${n}}`.repeat(9)]));

  test.each([
    [{ hob: A }, 'no variable "hub". Did you mean "hob"?'],
    [undefined, 'Add it to "vars"'],
    [{ hub: '${vars.b}', b: '${vars.hub}' }, 'depends on itself'],
    [{ hub: A, blank: '' }, 'blank value'],
    [{ hub: A, list: [A] }, 'a single value'],
    [{ hub: A, v0: 'x', ...doubling }, 'over 16000000'],
  ])('refuse case %#', (vars, message) => {
    expect(errorsOf(policy({ match: { in: '${vars.hub}' } }, { vars }))).toEqual(one(message));
  });
});

describe('a matrix', () => {
  const named = (each) => policy({ name: '${each.a}${each.b}', each });

  test.each([
    [{ a: ['x', 'y'], b: [1, 2] }, 'x1 x2 y1 y2'],
    [{ a: 'x', b: 1 }, 'x1'],
    [
      [
        { a: 'x', b: [1, 2] },
        { a: 'y', b: 3 },
      ],
      'x1 x2 y3',
    ],
  ])('%j makes %s', (each, names) =>
    expect(
      load(named(each))
        .rules.map(({ name }) => name)
        .join(' '),
    ).toBe(names),
  );

  test('is refused if empty, or too large to write out', () => {
    expect(errorsOf(named({ a: [], b: 1 }))).toEqual(one('empty list'));
    const huge = Object.fromEntries(Array.from({ length: 1500 }, (_, n) => [`k${n}`, [1, 2]]));
    expect(errorsOf(named(huge))).toEqual(one('more than 10000 rules'));
  });
});

test('a grant inside what is excluded is refused', () => {
  const exclude = `${A}/resourceGroups/Lab`;
  const granting = (scope) => errorsOf(policy({ grant: { role: 'Reader', scope } }, { exclude }));
  expect(granting(`${A}/resourceGroups/lab/providers/a/b/c`)).toEqual(one('by "exclude"'));
  expect(granting(`${A}/resourceGroups/lab-2`)).toEqual([]);
});
