targetScope = 'managementGroup'

import * as shared from 'shared.bicep'

param name string
param principalId string
param right shared.right

resource role 'Microsoft.Authorization/roleDefinitions@2022-04-01' = if (!empty(right.actions)) {
  name: shared.customRoleGuid(name, right)
  properties: shared.customRole(name, right)
}

resource given 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for properties in shared.assignments(name, right, principalId): {
    name: guid(toLower(right.scope), principalId, properties.roleDefinitionId)
    properties: properties
    dependsOn: [role]
  }
]
