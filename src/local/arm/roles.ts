import type { Row } from './tables.ts';

export interface Permission {
  actions: string[];
  notActions: string[];
  dataActions: string[];
  notDataActions: string[];
}

export interface Role extends Row {
  guid: string;
  name: string;
  type: 'BuiltInRole' | 'CustomRole';
  description: string;
  assignableScopes: string[];
  permissions: Permission[];
  createdAt: number;
  updatedAt: number;
}

export const permission = (given: Partial<Permission>): Permission => ({
  actions: given.actions ?? [],
  notActions: given.notActions ?? [],
  dataActions: given.dataActions ?? [],
  notDataActions: given.notDataActions ?? [],
});

const under = (prefix: string, ...actions: string[]): string[] => actions.map((it) => `Microsoft.${prefix}/${it}`);
const blobs = (...actions: string[]): string[] => under('Storage/storageAccounts/blobServices', ...actions);
const queues = (...actions: string[]): string[] => under('Storage/storageAccounts/queueServices/queues', ...actions);
const tables = (...actions: string[]): string[] => under('Storage/storageAccounts/tableServices/tables', ...actions);

const DELEGATION_KEY = 'generateUserDelegationKey/action';
const BUS_READS = under('ServiceBus', '*/queues/read', '*/topics/read', '*/topics/subscriptions/read');
const COMMON = [
  'Microsoft.Authorization/*/read',
  'Microsoft.Insights/alertRules/*',
  'Microsoft.Resources/deployments/*',
  'Microsoft.Resources/subscriptions/resourceGroups/read',
  'Microsoft.Support/*',
];

// prettier-ignore
const BUILT_IN: [guid: string, name: string, Partial<Permission>][] = [
  ['8e3af657-a8ff-443c-a75c-2fe8c4bcb635', 'Owner', { actions: ['*'] }],
  ['b24988ac-6180-42a0-ab88-20f7382dd24c', 'Contributor',
    { actions: ['*'], notActions: under('Authorization', '*/Delete', '*/Write', 'elevateAccess/Action') }],
  ['acdd72a7-3385-48ef-bd42-f606fba81ae7', 'Reader', { actions: ['*/read'] }],
  ['18d7d88d-d35e-4fb5-a5c3-7773c20a72d9', 'User Access Administrator',
    { actions: ['*/read', 'Microsoft.Authorization/*', 'Microsoft.Support/*'] }],
  ['f58310d9-a9f6-439a-9e8d-f62e7b41a168', 'Role Based Access Control Administrator',
    { actions: [...under('Authorization/roleAssignments', 'write', 'delete'), '*/read', 'Microsoft.Support/*'] }],
  ['7f951dda-4ed3-4680-a7ca-43fe172d538d', 'AcrPull', { actions: under('ContainerRegistry/registries', 'pull/read') }],
  ['2a2b9908-6ea1-4ae2-8e65-a410df84e7d1', 'Storage Blob Data Reader',
    { actions: blobs('containers/read', DELEGATION_KEY), dataActions: blobs('containers/blobs/read') }],
  ['ba92f5b4-2d11-453d-a403-e96b0029c9fe', 'Storage Blob Data Contributor',
    { actions: blobs('containers/delete', 'containers/read', 'containers/write', DELEGATION_KEY),
      dataActions: blobs('containers/blobs/delete', 'containers/blobs/read', 'containers/blobs/write') }],
  ['b7e6dc6d-f1e8-4753-8033-0f276bb0955b', 'Storage Blob Data Owner',
    { actions: blobs('containers/*', DELEGATION_KEY), dataActions: blobs('containers/blobs/*') }],
  ['974c5e8b-45b9-4653-ba55-5f855dd0fb88', 'Storage Queue Data Contributor',
    { actions: queues('delete', 'read', 'write'),
      dataActions: queues('messages/delete', 'messages/read', 'messages/write', 'messages/process/action') }],
  ['0a9a7e1f-b9d0-4cc4-a60d-0319b160aaa3', 'Storage Table Data Contributor',
    { actions: tables('delete', 'read', 'write'),
      dataActions: tables('entities/delete', 'entities/read', 'entities/write') }],
  ['4633458b-17de-408a-b874-0445c86b69e6', 'Key Vault Secrets User',
    { dataActions: under('KeyVault/vaults/secrets', 'getSecret/action', 'readMetadata/action') }],
  ['3913510d-42f4-4e42-8a64-420c390055eb', 'Monitoring Metrics Publisher',
    { actions: under('Insights', 'Register/Action'), dataActions: under('Insights', 'Metrics/Write', 'Telemetry/Write') }],
  ['4d97b98b-1d4f-4787-a291-c67834d212e7', 'Network Contributor', { actions: [...COMMON, 'Microsoft.Network/*'] }],
  ['9980e02c-c2be-4d73-94e8-173b1dc7cf3c', 'Virtual Machine Contributor',
    { actions: [...COMMON, ...under('Compute', 'virtualMachines/*', 'virtualMachineScaleSets/*', 'disks/write')] }],
  ['4a9ae827-6dc8-4573-8ac7-8239d42aa03f', 'Tag Contributor', { actions: [...COMMON, 'Microsoft.Resources/tags/*'] }],
  ['69a216fc-b8fb-44d8-bc22-1f3c2cd27a39', 'Azure Service Bus Data Sender',
    { actions: BUS_READS, dataActions: under('ServiceBus', '*/send/action') }],
  ['4f6d3b9b-027b-4f4c-9142-0e5a2a2247e0', 'Azure Service Bus Data Receiver',
    { actions: BUS_READS, dataActions: under('ServiceBus', '*/receive/action') }],
  ['056cd41c-7e88-42e1-933e-88ba6a50c9c3', 'SQL Security Manager',
    { actions: [...COMMON, ...under('Sql/servers', 'read', 'administrators/read', 'azureADOnlyAuthentications/*'),
      ...under('Sql/locations', 'administratorAzureAsyncOperation/read')] }],
  ['6d8ee4ec-f05a-4a1d-8b00-a9b17e38b437', 'SQL Server Contributor',
    { actions: [...COMMON, ...under('Sql', 'locations/*/read', 'servers/*')],
      notActions: under('Sql/servers/azureADOnlyAuthentications', 'write', 'delete') }],
];

/** Azure's own GUIDs, with each role's main actions. */
export const BUILT_IN_ROLES = BUILT_IN.map(([guid, name, given], index): Role => ({
  guid,
  name,
  type: 'BuiltInRole',
  description: name,
  assignableScopes: ['/'],
  permissions: [permission(given)],
  createdAt: 0,
  updatedAt: 0,
  order: index - BUILT_IN.length,
}));
