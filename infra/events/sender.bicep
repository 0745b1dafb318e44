// Lets one system topic send to the queue, and write what it could not deliver.
import { assignment, containers, queues, roles } from '../names.bicep'

param principalId string
param busName string
param storageName string

resource queue 'Microsoft.ServiceBus/namespaces/queues@2024-01-01' existing = {
  name: '${busName}/${queues.events}'
}

resource container 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-05-01' existing = {
  name: '${storageName}/default/${containers.deadLetters}'
}

resource sends 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: queue
  name: guid(queue.id, principalId, roles.busDataSender)
  properties: assignment(roles.busDataSender, principalId)
}

// Not on the account, which also holds the app's code.
resource deadLetters 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: container
  name: guid(container.id, principalId, roles.blobDataContributor)
  properties: assignment(roles.blobDataContributor, principalId)
}
