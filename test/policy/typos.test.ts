import { expect, it } from 'vitest';
import { servicesOf } from '../../src/policy/services.ts';
import { typoIn } from '../../src/policy/typos.ts';
import { policyOf, rule, SUB, vm } from '../reconcile/builder.ts';

const machine = vm('shop-01', { group: `${SUB}/resourceGroups/Team-A-prod`, tags: { role: 'Web', tier: 'db' } });
const tags = (pairs) => ({ tags: Object.entries(pairs).map(([key, values]) => [key, [values].flat()]) });
const group = (pattern) => ({ in: [`/subscriptions/*/resourceGroups/${pattern}`] });

it.each([
  ['swapped letters', tags({ role: 'wbe' }), 'wbe'],
  ['swapped letters in a short word', tags({ tier: 'bd' }), 'bd'],
  ['a wrong letter', { names: ['shoo-*'] }, 'shoo-*'],
  ['no wrong letter in a short word', tags({ role: 'wen' }), undefined],
  ['no letter too few in a shorter', tags({ tier: 'd' }), undefined],
  ['a letter too many', tags({ role: ['api', 'weeb'] }), 'weeb'],
  ['a letter too few', tags({ role: 'wb' }), 'wb'],
  ['a key', tags({ Rloe: 'web' }), 'Rloe'],
  ['a key and its value', tags({ rol: 'wbe' }), 'rol'],
  ['a name', { names: ['shpo-*'] }, 'shpo-*'],
  ['a separator', { names: ['shop_*'] }, 'shop_*'],
  ['a group', group('*-prdo'), '*-prdo'],
  ['no other word', tags({ role: 'api' }), undefined],
  ['no word of two letters', tags({ tier: 'dc' }), undefined],
  ['no added number', tags({ role: 'web2' }), undefined],
  ['no other number', { names: ['shop-02'] }, undefined],
  ['no other letter of a series', group('team-b-*'), undefined],
  ['nothing, if it would not match anyway', { ...tags({ role: 'wbe' }), names: ['cart-*'] }, undefined],
  ['nothing, if it is excepted', { ...tags({ role: 'wbe' }), except: [tags({ tier: 'db' })] }, undefined],
  ['nothing that another resource fits', tags({ role: 'webs' }), undefined],
])('a typo is %s', (_, match, typed) => {
  const [edited, others] = [
    rule('web', { match: { ...rule().match, ...match } }),
    [vm('b', { tags: { role: 'WEBS' } })],
  ];
  expect(typoIn(policyOf(), edited, machine, [machine, ...others], new Map())?.typed).toBe(typed);
});

it.each([
  [
    ['Microsoft.Authorization/*/read', 'Microsoft.Sql/*'],
    ['Microsoft.KeyVault/vaults/*'],
    'microsoft.sql microsoft.keyvault',
  ],
  [['Microsoft.Support/*'], ['Microsoft.Insights/Metrics/Write'], 'microsoft.support microsoft.insights'],
  [['*/read'], [], '*'],
])('a role with %j and %j is for %s', (actions, dataActions, services) =>
  expect(servicesOf([{ actions, dataActions, notActions: [], notDataActions: [] }]).join(' ')).toBe(services),
);
