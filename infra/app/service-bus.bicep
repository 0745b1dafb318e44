import { assignment, auditTopicName, queues, roles } from '../names.bicep'

param name string
param location string
param principalId string
param auditTopic bool

resource namespace 'Microsoft.ServiceBus/namespaces@2024-01-01' = {
  name: name
  location: location
  sku: { name: 'Standard' }
  properties: { disableLocalAuth: true, minimumTlsVersion: '1.2' }
}

resource events 'Microsoft.ServiceBus/namespaces/queues@2024-01-01' = {
  parent: namespace
  name: queues.events
  properties: {
    // The longest there is: the host does not renew the locks of a batch.
    lockDuration: 'PT5M'
    maxDeliveryCount: 10
    defaultMessageTimeToLive: 'P14D'
    deadLetteringOnMessageExpiration: true
  }
}

resource parked 'Microsoft.ServiceBus/namespaces/queues@2024-01-01' = {
  parent: namespace
  name: queues.parked
  properties: { defaultMessageTimeToLive: 'P14D' }
}

resource audit 'Microsoft.ServiceBus/namespaces/topics@2024-01-01' = if (auditTopic) {
  parent: namespace
  name: auditTopicName
  properties: { defaultMessageTimeToLive: 'P14D' }
}

resource receivesEvents 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: events
  name: guid(events.id, principalId, roles.busDataReceiver)
  properties: assignment(roles.busDataReceiver, principalId)
}

resource sendsParked 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  scope: parked
  name: guid(parked.id, principalId, roles.busDataSender)
  properties: assignment(roles.busDataSender, principalId)
}

resource sendsAudit 'Microsoft.Authorization/roleAssignments@2022-04-01' = if (auditTopic) {
  scope: audit
  name: guid(audit.id, principalId, roles.busDataSender)
  properties: assignment(roles.busDataSender, principalId)
}

output name string = namespace.name
output id string = namespace.id
