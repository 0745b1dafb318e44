// Gives the app its rights on each scope, whatever the level.
targetScope = 'subscription'

import { right } from 'shared.bicep'

param name string
param principalId string
param rights right[]

var inSubscriptions = filter(rights, given => startsWith(given.scope, '/subscriptions/'))
var onManagementGroups = filter(rights, given => !startsWith(given.scope, '/subscriptions/'))

module subscriptions 'subscription.bicep' = [
  for given in filter(inSubscriptions, given => length(split(given.scope, '/')) == 3): {
    scope: subscription(split(given.scope, '/')[2])
    name: '${name}-rights-here'
    params: { name: name, principalId: principalId, right: given }
  }
]

module groups 'resource-group.bicep' = [
  for given in filter(inSubscriptions, given => length(split(given.scope, '/')) == 5): {
    scope: resourceGroup(split(given.scope, '/')[2], split(given.scope, '/')[4])
    name: '${name}-rights-here'
    params: { name: name, principalId: principalId, right: given }
  }
]

module managementGroups 'tenant.bicep' = if (!empty(onManagementGroups)) {
  scope: tenant()
  name: '${name}-rights'
  params: { name: name, principalId: principalId, rights: onManagementGroups }
}
