// A subscription's deployment can reach a management group only by way of the tenant.
targetScope = 'tenant'

import { right } from 'shared.bicep'

param name string
param principalId string
param rights right[]

module onManagementGroups 'management-group.bicep' = [
  for given in rights: {
    scope: managementGroup(split(given.scope, '/')[4])
    name: '${name}-rights-here'
    params: { name: name, principalId: principalId, right: given }
  }
]
