import { isUtf8 } from 'node:buffer';
import { ServiceBusClient } from '@azure/service-bus';
import type { AppHost } from '../../src/local/host/host.ts';
import { EVENTS, type Broker } from './broker.ts';

/**
 * Does what the Functions host's batch trigger does, with the real client: receives a batch under lock, calls
 * the app, and completes all of it on a return or abandons all of it on a throw. Returns how the batch ended.
 */
export async function pumpOnce(broker: Broker, host: Pick<AppHost, 'sendServiceBus'>) {
  const client = new ServiceBusClient(broker.connectionString, { retryOptions: { maxRetries: 0 } });
  try {
    const receiver = client.createReceiver(EVENTS, { skipParsingBodyAsJson: true, maxAutoLockRenewalDurationInMs: 0 });
    // Asking for no more than there is saves the client's wait for stragglers.
    const waiting = broker.queue(EVENTS).messages.filter(({ lock }) => !lock).length;
    const batch = waiting > 0 ? await receiver.receiveMessages(Math.min(waiting, 1000)) : [];
    if (batch.length === 0) return 'empty';
    const bodies = batch.map(({ body }) => (isUtf8(body) ? body.toString() : body));
    const ids = batch.map(({ messageId }) => String(messageId));
    const returned = await host.sendServiceBus(bodies, ids).then(
      () => true,
      () => false,
    );
    const settled = await Promise.allSettled(
      batch.map((message) => (returned ? receiver.completeMessage(message) : receiver.abandonMessage(message))),
    );
    if (settled.some(({ status }) => status === 'rejected')) return 'lockLost';
    return returned ? 'completed' : 'abandoned';
  } finally {
    await client.close();
  }
}

/** Pumps until the queue is empty and every run has ended. */
export async function pump(broker: Broker, host: AppHost) {
  while ((await pumpOnce(broker, host)) !== 'empty');
  await host.settled();
}
