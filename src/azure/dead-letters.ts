/** Messages that were set aside: parking them, looking at them, and putting them back. */
import { randomUUID } from 'node:crypto';
import type { ServiceBusClient, ServiceBusReceivedMessage, ServiceBusReceiver } from '@azure/service-bus';
import { bytesOf, resourcesIn, tryEvents } from './events.ts';
import { causeOf, EVENT_QUEUE, PARKED_QUEUE, sendAll, within } from './service-bus.ts';

/** Leaves room for the reason within the Standard tier's 256 KiB. */
const MAX_PARKED_BYTES = 240 * 1024;
/** Well inside a message's lock, which is a minute by default. */
const CALL_MS = 20_000;
const RECEIVE_WAIT_MS = 3000;
const BATCH = 100;

/** A parked message whose lock runs out too often, as under interrupted replays, is dead-lettered in its turn. */
const STORES = [
  { name: PARKED_QUEUE, queue: PARKED_QUEUE },
  { name: `${PARKED_QUEUE}/$DeadLetterQueue`, queue: PARKED_QUEUE, subQueueType: 'deadLetter' as const },
  { name: `${EVENT_QUEUE}/$DeadLetterQueue`, queue: EVENT_QUEUE, subQueueType: 'deadLetter' as const },
];

export interface BadMessage {
  body: unknown;
  messageId?: string;
  reason: string;
  deliveryCount: number;
}

/** All that may be shown of a message. Its body holds personal data. */
export interface DeadLetter {
  queue: string;
  id: string;
  time?: string;
  reason: string;
  deliveryCount: number;
  /** It is not usable events, so the app would only park it again. */
  bad: boolean;
  resources: string[];
  sweep: boolean;
  /** What a replay did. `left` means that it was locked, or taken, by another receiver. */
  outcome?: 'resent' | 'dropped' | 'left';
}

interface Store {
  receiver: ServiceBusReceiver;
  /** By sequence number. */
  letters: Map<string, DeadLetter>;
}

export async function park(client: ServiceBusClient, bad: BadMessage[]): Promise<void> {
  const messages = bad.map(({ body, messageId, ...applicationProperties }) => ({
    messageId,
    body: bytesOf(body).subarray(0, MAX_PARKED_BYTES),
    applicationProperties,
  }));
  await within(CALL_MS, sendAll(client, PARKED_QUEUE, messages)).catch((error: unknown) => {
    throw new Error(`Bad messages could not be parked in ${PARKED_QUEUE}: ${causeOf(error)}`);
  });
}

function describe(queue: string, message: ServiceBusReceivedMessage): DeadLetter {
  const { reason, deliveryCount } = message.applicationProperties ?? {};
  const parsed = tryEvents(message.body);
  const hints = typeof parsed === 'string' ? [] : parsed;
  return {
    queue,
    id: String(message.messageId ?? ''),
    time: message.enqueuedTimeUtc?.toISOString(),
    reason: String(reason ?? message.deadLetterReason ?? 'unknown'),
    deliveryCount: Number(deliveryCount ?? message.deliveryCount ?? 0),
    bad: typeof parsed === 'string',
    resources: resourcesIn(hints).resourceIds,
    sweep: hints.some(({ look }) => look === 'everywhere'),
  };
}

/** Peeking takes no lock and counts as no delivery. */
async function peekStores(client: ServiceBusClient): Promise<Store[]> {
  const stores: Store[] = [];
  for (const { name, queue, subQueueType } of STORES) {
    const options = { subQueueType, skipParsingBodyAsJson: true, maxAutoLockRenewalDurationInMs: 0 };
    const receiver = client.createReceiver(queue, options);
    const letters = new Map<string, DeadLetter>();
    for (;;) {
      const page = await within(CALL_MS, receiver.peekMessages(BATCH));
      if (page.length === 0) break;
      for (const message of page) letters.set(String(message.sequenceNumber), describe(name, message));
    }
    stores.push({ receiver, letters });
  }
  return stores;
}

const lettersIn = (stores: Store[]): DeadLetter[] => stores.flatMap(({ letters }) => [...letters.values()]);

export async function listDeadLetters(client: ServiceBusClient): Promise<DeadLetter[]> {
  return lettersIn(await peekStores(client));
}

async function replayStore(client: ServiceBusClient, { receiver, letters }: Store, dropBad: boolean): Promise<void> {
  const letterOf = (message: ServiceBusReceivedMessage): DeadLetter | undefined =>
    letters.get(String(message.sequenceNumber));
  const fateOf = ({ bad }: DeadLetter): DeadLetter['outcome'] => (dropBad && bad ? 'dropped' : 'resent');
  const settle = async (message: ServiceBusReceivedMessage): Promise<void> => {
    const letter = letterOf(message);
    if (!letter) return receiver.abandonMessage(message);
    await receiver.completeMessage(message);
    letter.outcome = fateOf(letter);
  };

  for (let left = letters.size; left > 0;) {
    const receiving = receiver.receiveMessages(Math.min(left, BATCH), { maxWaitTimeInMs: RECEIVE_WAIT_MS });
    const batch = await within(CALL_MS, receiving);
    const copies = batch.flatMap((message) => {
      const letter = letterOf(message);
      if (!letter || fateOf(letter) === 'dropped') return [];
      // Under its old id, the event queue's duplicate detection would discard the copy.
      return { messageId: randomUUID(), body: bytesOf(message.body), contentType: message.contentType };
    });
    // Sending first means that an interruption can repeat a message, which is harmless, but cannot lose one.
    if (copies.length > 0) await within(CALL_MS, sendAll(client, EVENT_QUEUE, copies));
    await within(CALL_MS, Promise.all(batch.map(settle)));
    // Messages come oldest first, so a newcomer means that no older one is free.
    left = batch.length > 0 && batch.every(letterOf) ? left - batch.length : 0;
  }
}

/** Takes only what is there at the start, so it ends even if the app parks it all again. */
export async function replayDeadLetters(client: ServiceBusClient, dropBad: boolean): Promise<DeadLetter[]> {
  const stores = await peekStores(client);
  for (const store of stores) await replayStore(client, store, dropBad);
  return lettersIn(stores).map((letter) => ({ ...letter, outcome: letter.outcome ?? 'left' }));
}
