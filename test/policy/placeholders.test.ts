import { expect, test } from 'vitest';
import { fill, fixedRoots } from '../../src/policy/placeholders.ts';
import { UserError } from '../../src/user-error.ts';
import { A, B, candidate, CORP, GUID_A, GUID_B, load, policy } from './policies.ts';

const [tagged] = load(policy({ match: { in: A, tags: { Env: ['Test', 'Prod'] } } })).rules;

test("fills each placeholder, and a tag in the policy's spelling", () => {
  const vm = candidate({ group: 'rg(é)', name: 'vm.1', tags: { env: 'PROD' } });
  expect(fill('${id} ${resourceGroupId} ${subscriptionId} ${resourceGroup} ${name} ${tags.ENV}', vm, tagged)).toBe(
    `${vm.id} ${A}/resourceGroups/rg(é) ${GUID_A} rg(é) vm.1 Prod`,
  );
});

test("does not read a resource's name as a placeholder", () => {
  expect(fill('a-${name}', candidate({ name: '${id}$&' }), tagged)).toBe('a-${id}$&');
});

test.each(['a/b', '..', 'a?b', 'a#b', 'a%2Fb', 'a\\b', ' a', 'a\nb', ''])('refuses to fill in the name %j', (name) => {
  expect(() => fill('${resourceGroupId}/x/${name}', { ...candidate(), name }, tagged)).toThrow(UserError);
});

test.each(['example.com', 'a@b', 'a:1'])("keeps the name %j out of a secret's URL", (name) => {
  const url = 'https://${name}.vault.azure.net/secrets/a';
  expect(() => fill(url, candidate({ name }), tagged)).toThrow('only letters, digits and hyphens');
  expect(fill(url, candidate({ name: 'aks-1' }), tagged)).toBe('https://aks-1.vault.azure.net/secrets/a');
});

test('refuses a tag value that the rule does not list', () => {
  expect(() => fill('${tags.env}', candidate({ tags: { env: 'dev' } }), tagged)).toThrow('no value for ${tags.env}');
});

test("lists the roots that grants reach beyond the resource's own subscription", () => {
  const rootsOf = (...scopes) => {
    const match = { in: A, names: 'a*', tags: { sub: [GUID_A, GUID_B.toUpperCase()], tier: [1, 2] } };
    const grant = scopes.map((scope) => ({ role: 'Reader', scope }));
    return fixedRoots(load(policy({ match, grant }, { scopes: CORP })).rules[0]);
  };
  expect(rootsOf('${id}', '${resourceGroupId}', '/Subscriptions/${subscriptionId}/resourceGroups/a')).toEqual([]);
  expect(rootsOf(`${B}/resourceGroups/\${name}`, `${B}/resourceGroups/\${subscriptionId}`)).toEqual([B]);
  expect(rootsOf('/subscriptions/${tags.sub}/resourceGroups/a${tags.tier}')).toEqual([A, B]);
  expect(rootsOf(`${CORP}-\${tags.tier}`)).toEqual([`${CORP}-1`.toLowerCase(), `${CORP}-2`.toLowerCase()]);
});
