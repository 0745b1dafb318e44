import { TENANT, type Caller } from './callers.ts';
import { nameOf } from './paths.ts';

const OBJECT_ID_CLAIM = 'http://schemas.microsoft.com/identity/claims/objectidentifier';
const UPN_CLAIM = 'http://schemas.xmlsoap.org/ws/2005/05/identity/claims/upn';

/** What a subscription's system topic publishes, in the Event Grid schema. */
export interface ResourceEvent {
  id: string;
  topic: string;
  subject: string;
  eventType: string;
  eventTime: string;
  data: { operationName: string; resourceUri: string; claims: Record<string, string>; [field: string]: unknown };
  dataVersion: '2';
  metadataVersion: '1';
}

const KINDS: Record<string, string> = { write: 'Write', delete: 'Delete', action: 'Action' };

export function resourceEvent(
  id: string,
  topic: string,
  subject: string,
  operation: string,
  by: Caller,
): ResourceEvent {
  return {
    id,
    topic,
    subject,
    eventType: `Microsoft.Resources.Resource${KINDS[nameOf(operation)]}Success`,
    eventTime: new Date(Date.now()).toISOString().replace('Z', '0000Z'),
    data: {
      authorization: { scope: subject, action: operation, evidence: { principalId: by.objectId.replaceAll('-', '') } },
      claims: {
        appid: by.clientId,
        ipaddr: '203.0.113.7',
        [OBJECT_ID_CLAIM]: by.objectId,
        [UPN_CLAIM]: `${by.name}@example.com`,
      },
      correlationId: id,
      resourceProvider: operation.split('/')[0],
      resourceUri: subject,
      operationName: operation,
      status: 'Succeeded',
      subscriptionId: nameOf(topic),
      tenantId: TENANT,
    },
    dataVersion: '2',
    metadataVersion: '1',
  };
}
