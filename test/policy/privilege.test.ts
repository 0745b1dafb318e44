import { expect, test } from 'vitest';
import { allows, privilegeOf } from '../../src/policy/privilege.ts';

const block = (actions, notActions = []) => ({ actions, notActions, dataActions: ['*'], notDataActions: [] });
const ASSIGN = 'Microsoft.Authorization/roleAssignments/write';

test.each([
  [['*'], ['*'], '*'],
  [['*/Write'], ['Microsoft.*'], '*/Write'],
  [['*/delete'], [], '*/delete'],
  [['microsoft.authorization/*'], [], ASSIGN],
  [
    ['Microsoft.Authorization/*'],
    ['Microsoft.Authorization/*/Write'],
    'Microsoft.Authorization/roleAssignments/delete',
  ],
  [['Microsoft.Authorization/denyAssignments/*'], [], 'Microsoft.Authorization/denyAssignments/write'],
  [['Microsoft.Resources/*'], [], 'Microsoft.Resources/tags/write'],
  [['Microsoft.Compute/*'], ['Microsoft.Compute/virtualMachines/*'], 'Microsoft.Compute/virtualMachineScaleSets/write'],
  [['Microsoft.HybridCompute/*/write'], [], 'Microsoft.HybridCompute/machines/write'],
  [['Microsoft.Authorization/*'], ['Microsoft.Authorization/*/Write', 'Microsoft.Authorization/*/Delete'], undefined],
  [['*/read', 'Microsoft.Resources/deployments/*', 'Microsoft.Compute/snapshots/write'], [], undefined],
  [[], [], undefined],
])('%j less %j is privileged through %s', (actions, notActions, expected) => {
  expect(privilegeOf([block(actions, notActions)])).toBe(expected);
});

test('notActions takes nothing from another block', () => {
  const contributor = block(['*'], ['Microsoft.Authorization/*/Write']);
  expect(allows([contributor], ASSIGN)).toBe(false);
  expect(allows([contributor, block([ASSIGN.toUpperCase()])], ASSIGN)).toBe(true);
});
