import { randomUUID } from 'node:crypto';
import { GROUP, scaleSet, SUB, vault, vm } from './tenant.ts';

export const SCHEMAS = ['eventGrid', 'cloudEvent'] as const;
export type Schema = (typeof SCHEMAS)[number];

/** Personal data that every built event carries, and that must never come out again. */
export const PLANTED = ['planted-person@example.com', '198.51.100.23'];
export const SOMEONE = '0a0a0a0a-1b1b-4c2c-8d3d-4e4e4e4e4e4e';

export interface EventSpec {
  subject: string;
  operation?: string;
  outcome?: 'Success' | 'Failure' | 'Cancel';
  /** The caller's object id. */
  by?: string;
}

function envelope(schema: Schema, type: string, subject: string, data: object): Record<string, any> {
  const [id, time] = [randomUUID(), new Date().toISOString().replace('Z', '4321Z')];
  return schema === 'eventGrid'
    ? { id, topic: SUB, subject, eventType: type, eventTime: time, data, dataVersion: '2', metadataVersion: '1' }
    : { id, source: SUB, subject, type, time, data, specversion: '1.0' };
}

/** What a subscription's system topic publishes. By default, for a machine's write. */
export function resourceEvent(spec: EventSpec, schema: Schema = 'eventGrid') {
  const { subject, operation = 'Microsoft.Compute/virtualMachines/write', outcome = 'Success', by = SOMEONE } = spec;
  const verb = operation.slice(operation.lastIndexOf('/') + 1).toLowerCase();
  return envelope(schema, `Microsoft.Resources.Resource${verb[0]!.toUpperCase()}${verb.slice(1)}${outcome}`, subject, {
    authorization: { scope: subject, action: operation },
    claims: {
      'http://schemas.microsoft.com/identity/claims/objectidentifier': by,
      'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn': PLANTED[0],
      ipaddr: PLANTED[1],
    },
    operationName: operation,
    resourceProvider: operation.split('/')[0],
    resourceUri: subject,
    status: { Success: 'Succeeded', Failure: 'Failed', Cancel: 'Canceled' }[outcome],
  });
}

/** What Azure Resource Notifications publishes. */
export function notification(id: string, change: 'CreatedOrUpdated' | 'Deleted', schema: Schema = 'eventGrid') {
  return envelope(schema, `Microsoft.ResourceNotifications.Resources.${change}`, id, {
    resourceInfo: { id, name: id.split('/').at(-1) },
    operationalInfo: { resourceEventTime: new Date().toISOString() },
  });
}

export const MACHINE = vm('web-1');
export const SCALE_SET = scaleSet('web-set');
export const ASSIGNMENT_DELETED = {
  subject: `${GROUP}/providers/Microsoft.Authorization/roleAssignments/${SOMEONE}`,
  operation: 'Microsoft.Authorization/roleAssignments/delete',
};

export interface Shape {
  name: string;
  /** A resource's id, `sweep` or `nothing`. */
  asks: string;
  /** Whether it says that the resource is gone. */
  deleted?: boolean;
  build: (schema: Schema) => Record<string, any>;
}

const shape = (name: string, asks: string, subject: string, operation: string, more: Partial<EventSpec> = {}) => ({
  name,
  asks,
  build: (schema: Schema) => resourceEvent({ subject, operation, ...more }, schema),
});

const VMS = 'Microsoft.Compute/virtualMachines';
const SETS = 'Microsoft.Compute/virtualMachineScaleSets';
const GROUPS = 'Microsoft.Resources/subscriptions/resourceGroups';
const TAGS = 'Microsoft.Resources/tags';
const TAGS_OF_MACHINE = `${MACHINE}/providers/${TAGS}/default`;
const DATABASE = `${GROUP}/providers/Microsoft.Sql/servers/db/databases/orders%202`;

/** Every kind of event that reaches the app, and what it asks for. */
export const SHAPES: Shape[] = [
  shape('a machine written', MACHINE, MACHINE, `${VMS}/write`),
  shape('a machine written, in other casing', MACHINE, MACHINE.toUpperCase(), `${VMS}/write`.toUpperCase()),
  shape('a failed write', MACHINE, MACHINE, `${VMS}/write`, { outcome: 'Failure' }),
  shape('a failed deletion', MACHINE, MACHINE, `${VMS}/delete`, { outcome: 'Failure' }),
  { ...shape('a machine deleted', MACHINE, MACHINE, `${VMS}/delete`), deleted: true },
  shape('tags written', MACHINE, MACHINE, `${TAGS}/write`),
  shape('tags written, under their own id', MACHINE, TAGS_OF_MACHINE, `${TAGS}/write`),
  shape('tags deleted', MACHINE, MACHINE, `${TAGS}/delete`),
  shape('tags deleted, under their own id', MACHINE, TAGS_OF_MACHINE, `${TAGS}/delete`),
  shape('a scale set written', SCALE_SET, SCALE_SET, `${SETS}/write`),
  shape("a scale set's instances removed", SCALE_SET, SCALE_SET, `${SETS}/delete/action`),
  { name: 'a notification of a write', asks: MACHINE, build: (s) => notification(MACHINE, 'CreatedOrUpdated', s) },
  {
    name: 'a notification of a deletion',
    asks: MACHINE,
    deleted: true,
    build: (s) => notification(MACHINE, 'Deleted', s),
  },

  shape('a group deleted', 'sweep', GROUP.toLowerCase(), `${GROUPS}/delete`.toLowerCase()),
  shape('a move', 'sweep', GROUP, `${GROUPS}/moveResources/action`),
  shape("someone else's deletion of an assignment", 'sweep', ASSIGNMENT_DELETED.subject, ASSIGNMENT_DELETED.operation),

  shape('an extension written', 'nothing', `${MACHINE}/extensions/agent`, `${VMS}/extensions/write`),
  shape('one instance deleted', 'nothing', `${SCALE_SET}/virtualMachines/3`, `${SETS}/virtualMachines/delete`),
  shape('a child with an odd name', 'nothing', DATABASE, 'Microsoft.Sql/servers/databases/write'),
  shape('a vault written', 'nothing', vault('kv'), 'Microsoft.KeyVault/vaults/write'),
  shape('an id of another shape', 'nothing', `${SUB}/tagNames/env`, 'Microsoft.Resources/subscriptions/tagNames/write'),
  shape('a group written', 'nothing', GROUP, `${GROUPS}/write`),
  shape("a group's tags deleted", 'nothing', GROUP, `${TAGS}/delete`),
  shape(
    'an assignment written',
    'nothing',
    ASSIGNMENT_DELETED.subject,
    'Microsoft.Authorization/roleAssignments/write',
  ),
  {
    name: "another service's event",
    asks: 'nothing',
    build: (schema) => envelope(schema, 'Microsoft.Storage.BlobCreated', MACHINE, {}),
  },
];
