// Names that several modules, and the app's code, must agree on.

@export()
var queues = { events: 'rolecall-events', parked: 'rolecall-parked' }

@export()
var auditTopicName = 'rolecall-audit'

@export()
var containers = { package: 'package', deadLetters: 'dead-letters' }

@export()
var roles = {
  reader: 'acdd72a7-3385-48ef-bd42-f606fba81ae7'
  rbacAdministrator: 'f58310d9-a9f6-439a-9e8d-f62e7b41a168'
  blobDataOwner: 'b7e6dc6d-f1e8-4753-8033-0f276bb0955b'
  blobDataContributor: 'ba92f5b4-2d11-453d-a403-e96b0029c9fe'
  queueDataContributor: '974c5e8b-45b9-4653-ba55-5f855dd0fb88'
  tableDataContributor: '0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3'
  busDataReceiver: '4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0'
  busDataSender: '69a216fc-b8fb-44d8-bc22-1f3c2cd27a39'
  metricsPublisher: '3913510d-42f4-4e42-8a64-420c390055eb'
}

@description('The properties of a role assignment to a managed identity.')
@export()
func assignment(role string, principalId string) object => {
  roleDefinitionId: '/providers/Microsoft.Authorization/roleDefinitions/${role}'
  principalId: principalId
  principalType: 'ServicePrincipal'
}
