/** The Service Bus client, made from the same settings as the Functions host's trigger. */
import type { TokenCredential } from '@azure/core-auth';
import { ManagedIdentityCredential } from '@azure/identity';
import type { ServiceBusClient, ServiceBusMessage } from '@azure/service-bus';
import { UserError } from '../user-error.ts';

export const CONNECTION = 'ServiceBusConnection';
export const EVENT_QUEUE = 'rolecall-events';
/** A batch trigger cannot dead-letter one message alone, so bad ones are moved here instead. */
export const PARKED_QUEUE = 'rolecall-parked';

const NAMESPACE = `${CONNECTION}__fullyQualifiedNamespace`;
const OPTIONS = { retryOptions: { maxRetries: 2, retryDelayInMs: 500, timeoutInMs: 10_000 } };

export function hasServiceBus(): boolean {
  return Boolean(process.env[CONNECTION] || process.env[NAMESPACE]);
}

export async function openServiceBus(credential: () => Promise<TokenCredential>): Promise<ServiceBusClient> {
  const {
    [CONNECTION]: connectionString,
    [NAMESPACE]: namespace,
    [`${CONNECTION}__credential`]: kind,
    [`${CONNECTION}__clientId`]: clientId,
  } = process.env;
  const sdk = await import('@azure/service-bus');
  if (connectionString) {
    try {
      return new sdk.ServiceBusClient(connectionString, OPTIONS);
    } catch {
      // The SDK's message could quote the key.
      throw new UserError(`${CONNECTION} is not a Service Bus connection string.`);
    }
  }
  if (!namespace)
    throw new UserError(`Neither ${NAMESPACE} nor ${CONNECTION} is set, so there is no Service Bus to use.`);
  const managed = kind?.toLowerCase() === 'managedidentity';
  return new sdk.ServiceBusClient(
    namespace,
    managed ? new ManagedIdentityCredential({ clientId }) : await credential(),
    OPTIONS,
  );
}

/** Sends in as few batches as fit. */
export async function sendAll(
  client: ServiceBusClient,
  queueOrTopic: string,
  messages: ServiceBusMessage[],
): Promise<void> {
  const sender = client.createSender(queueOrTopic);
  try {
    let batch = await sender.createMessageBatch();
    for (const message of messages) {
      if (batch.tryAddMessage(message)) continue;
      if (batch.count > 0) await sender.sendMessages(batch);
      batch = await sender.createMessageBatch();
      if (!batch.tryAddMessage(message)) throw new Error(`A message is too large for ${queueOrTopic}.`);
    }
    await sender.sendMessages(batch);
  } finally {
    await sender.close();
  }
}
