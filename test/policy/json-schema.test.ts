import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { fromJSONSchema } from 'zod';
import { policyJsonSchema } from '../../src/policy/json-schema.ts';
import { A, errorsOf, policy, rule } from './policies.ts';

test('rolecall.schema.json is current (to regenerate: npx vitest run test/policy/json-schema --update)', async () => {
  await expect(policyJsonSchema()).toMatchFileSnapshot('../../rolecall.schema.json');
});

test.each([
  ['the sample', parse(readFileSync('rolecall.yaml', 'utf8')), true],
  ['numbers and flags as tag values', policy({ match: { in: [A], tags: { a: 7, b: [true, 'x'] } } }), true],
  ['a type from each', policy({ each: { t: 'arcMachine' }, match: { in: A, types: '${each.t}' } }), true],
  ['no rules', policy({}, { rules: [], maxRevoke: 0, mode: 'audit' }), true],
  ['an unknown key', policy({ grants: [] }), false],
  ['an unknown type', policy({ match: { in: A, types: 'vm' } }), false],
  ['a grant with no scope', policy({ grant: [rule().grant, { role: 'Reader' }] }), false],
  ['an empty list', policy({ match: { in: [] } }), false],
  ['missing rules', policy({}, { rules: undefined }), false],
])('an editor and the loader agree on %s', (_, data, valid) => {
  expect(fromJSONSchema(JSON.parse(policyJsonSchema())).safeParse(data).success).toBe(valid);
  expect(errorsOf(data).length === 0).toBe(valid);
});
