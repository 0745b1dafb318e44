// Sends one subscription's events to the queue.
import { containers, queues } from '../names.bicep'

param name string
param topicName string
param busId string
param storageId string
param actionGroupId string

var managedTypes = [
  'Microsoft.Compute/virtualMachines'
  'Microsoft.Compute/virtualMachineScaleSets'
  'Microsoft.ManagedIdentity/userAssignedIdentities'
  'Microsoft.HybridCompute/machines'
  'Microsoft.ContainerService/managedClusters'
  'Microsoft.Sql/servers'
]

// Whole names keep out extensions, restarts and our own assignment writes. Event Grid allows 25 values.
var operations = [
  ...map(managedTypes, type => '${type}/write')
  ...map(managedTypes, type => '${type}/delete')
  'Microsoft.Resources/tags/write'
  'Microsoft.Resources/tags/delete'
  'Microsoft.Resources/subscriptions/resourceGroups/delete'
  'Microsoft.Resources/subscriptions/resourceGroups/moveResources/action'
  'Microsoft.Authorization/roleAssignments/delete'
]

resource topic 'Microsoft.EventGrid/systemTopics@2022-06-15' existing = { name: topicName }

resource wiring 'Microsoft.EventGrid/systemTopics/eventSubscriptions@2022-06-15' = {
  parent: topic
  name: name
  properties: {
    eventDeliverySchema: 'EventGridSchema'
    filter: {
      // An operation that failed or was cancelled may still have changed its resource.
      includedEventTypes: flatten(map(
        ['Write', 'Delete', 'Action'],
        verb => map(['Success', 'Failure', 'Cancel'], outcome => 'Microsoft.Resources.Resource${verb}${outcome}')
      ))
      advancedFilters: [{ key: 'data.operationName', operatorType: 'StringIn', values: operations }]
    }
    deliveryWithResourceIdentity: {
      identity: { type: 'SystemAssigned' }
      destination: { endpointType: 'ServiceBusQueue', properties: { resourceId: '${busId}/queues/${queues.events}' } }
    }
    deadLetterWithResourceIdentity: {
      identity: { type: 'SystemAssigned' }
      deadLetterDestination: {
        endpointType: 'StorageBlob'
        properties: { resourceId: storageId, blobContainerName: containers.deadLetters }
      }
    }
  }
}

resource undelivered 'Microsoft.Insights/metricAlerts@2018-03-01' = {
  name: '${name}-undelivered-events'
  location: 'global'
  properties: {
    description: 'Event Grid could not reach the queue, and wrote events to the dead-letters container. Sweeps make up for them meanwhile.'
    severity: 2
    enabled: true
    scopes: [topic.id]
    evaluationFrequency: 'PT5M'
    windowSize: 'PT15M'
    criteria: {
      'odata.type': 'Microsoft.Azure.Monitor.SingleResourceMultipleMetricCriteria'
      allOf: [
        {
          name: 'any'
          criterionType: 'StaticThresholdCriterion'
          metricName: 'DeadLetteredCount'
          dimensions: [{ name: 'EventSubscriptionName', operator: 'Include', values: [wiring.name] }]
          timeAggregation: 'Total'
          operator: 'GreaterThan'
          threshold: 0
        }
      ]
    }
    actions: [{ actionGroupId: actionGroupId }]
  }
}
