/** The two triggers that hear of provisioning. */
import type { InvocationContext } from '@azure/functions';
import type { ServiceBusMessage } from '@azure/service-bus';
import { parseEvents, resourcesIn, type Hint } from '../azure/events.ts';
import { keyOf } from '../azure/ids.ts';
import { hasServiceBus, PARKED_QUEUE, sendAll } from '../azure/service-bus.ts';
import { MAX_IDS_PER_RUN } from '../reconcile/request.ts';
import { UserError } from '../user-error.ts';
import { log } from './log.ts';
import { clients, serviceBus } from './process.ts';
import { startRun } from './start.ts';

/** Leaves room for the reason within the Standard tier's 256 KiB. */
const MAX_PARKED_BYTES = 240 * 1024;

/** Returns the reason if the message is bad. */
function tryEvents(message: unknown): Hint[] | string {
  try {
    return parseEvents(message);
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

async function wantsSweep(hints: Hint[]): Promise<boolean> {
  const deleters = hints.flatMap((hint) => (hint.look === 'everywhere' ? [hint.by] : []));
  if (deleters.length === 0 || deleters.includes(undefined)) return deleters.length > 0;
  // If we cannot learn who we are, a needless sweep is the lesser harm.
  const us = await clients()
    .then((connected) => connected.caller())
    .catch(() => undefined);
  return deleters.some((deleter) => deleter !== us?.objectId?.toLowerCase());
}

async function actOn(hints: Hint[], context: InvocationContext): Promise<void> {
  const { resourceIds, deleted, eventAt } = resourcesIn(hints);
  const gone = new Set(deleted);
  for (let from = 0; from < resourceIds.length; from += MAX_IDS_PER_RUN) {
    const some = resourceIds.slice(from, from + MAX_IDS_PER_RUN);
    await startRun(context, {
      source: 'event',
      resourceIds: some,
      deleted: some.map(keyOf).filter((key) => gone.has(key)),
      eventAt,
    });
  }
  if (await wantsSweep(hints)) await startRun(context, { source: 'event' });
}

function toParked(message: unknown, messageId: string | undefined, reason: string): ServiceBusMessage {
  const bytes = Buffer.isBuffer(message)
    ? message
    : Buffer.from(typeof message === 'string' ? message : (JSON.stringify(message) ?? ''));
  return { messageId, body: bytes.subarray(0, MAX_PARKED_BYTES), applicationProperties: { reason } };
}

/** Returning completes the whole batch, and throwing abandons it, so a bad message is parked rather than thrown. */
export async function onServiceBus(messages: unknown, context: InvocationContext): Promise<void> {
  const ids = (context.triggerMetadata?.messageIdArray ?? []) as (string | number | undefined)[];
  const parked: ServiceBusMessage[] = [];
  const hints = (messages as unknown[]).flatMap((message, index) => {
    const parsed = tryEvents(message);
    if (typeof parsed !== 'string') return parsed;
    const messageId = ids[index]?.toString();
    log(context, 'error', 'badMessage', { messageId, reason: parsed });
    parked.push(toParked(message, messageId, parsed));
    return [];
  });
  await actOn(hints, context);
  if (parked.length > 0 && hasServiceBus()) await sendAll(await serviceBus(), PARKED_QUEUE, parked);
}

export async function onEventGrid(event: unknown, context: InvocationContext): Promise<void> {
  const parsed = tryEvents(event);
  // Throwing would only have Event Grid deliver the same bad event for a day.
  if (typeof parsed === 'string') log(context, 'error', 'badMessage', { reason: parsed });
  else await actOn(parsed, context);
}
