/** The two triggers that hear of provisioning. */
import type { InvocationContext } from '@azure/functions';
import { park, type BadMessage } from '../azure/dead-letters.ts';
import { aboutTypes, resourcesIn, tryEvents, type Hint } from '../azure/events.ts';
import { keyOf, rootOf } from '../azure/ids.ts';
import { hasServiceBus } from '../azure/service-bus.ts';
import { chunks } from '../chunks.ts';
import { mayGrantOn } from '../policy/targets.ts';
import { typesIn } from '../policy/types.ts';
import { MAX_IDS_PER_RUN } from '../reconcile/request.ts';
import { log } from './log.ts';
import { clients, currentPolicy, serviceBus } from './process.ts';
import { startRun } from './start.ts';

async function causedByOthers(hints: Hint[]): Promise<Hint[]> {
  if (!hints.some(({ by }) => by)) return hints;
  // If we cannot learn who we are, a needless run is the lesser harm.
  const us = await clients()
    .then((connected) => connected.caller())
    .catch(() => undefined);
  return hints.filter(({ by }) => !by || by !== us?.objectId?.toLowerCase());
}

/** Drops what the policy has no use for: other types, and deletions where no rule grants. */
async function ofInterest(hints: Hint[]): Promise<Hint[]> {
  // The run reports a policy that cannot be loaded; throwing here would only bring the message back.
  const policy = await currentPolicy().catch(() => undefined);
  if (!policy) return hints;
  return aboutTypes(hints, typesIn(policy)).filter(
    (hint) => hint.look === 'resource' || !hint.target || mayGrantOn(policy, hint.target),
  );
}

async function actOn(heard: Hint[], context: InvocationContext): Promise<void> {
  const hints = await causedByOthers(await ofInterest(heard));
  const { resourceIds, deleted, rebuilt, mayHaveMoved, eventAt } = resourcesIn(hints);
  for (const some of chunks(resourceIds, MAX_IDS_PER_RUN)) {
    const keys = new Set(some.map(keyOf));
    const among = (all: string[]): string[] => all.filter((key) => keys.has(key));
    await startRun(context, {
      source: 'event',
      resourceIds: some,
      deleted: among(deleted),
      rebuilt: among(rebuilt),
      mayHaveMoved: among(mayHaveMoved),
      eventAt,
    });
  }
  const wide = hints.filter((hint) => hint.look === 'everywhere');
  const everywhere = wide.some(({ target }) => !target);
  if (everywhere) await startRun(context, { source: 'event' });
  for (const urgent of everywhere ? [] : [true, false]) {
    const targets = new Set(wide.filter(({ derived }) => derived === urgent).map(({ target = '' }) => rootOf(target)));
    if (targets.size > 0) await startRun(context, { source: 'event', targets: [...targets], urgent });
  }
}

/** The host drops empty bodies but keeps their ids. They are put back last, and then no id can be paired with a body. */
function unpack(batch: unknown, { triggerMetadata }: InvocationContext): Omit<BadMessage, 'reason'>[] {
  const bodies: unknown[] = Array.isArray(batch) ? batch : [];
  const ids = (triggerMetadata?.messageIdArray ?? []) as (string | number | undefined)[];
  const deliveries = (triggerMetadata?.deliveryCountArray ?? []) as unknown[];
  if (ids.length > bodies.length)
    return ids.map((_, index) => ({ body: index < bodies.length ? bodies[index] : '', deliveryCount: 1 }));
  return bodies.map((body, index) => ({
    body,
    messageId: ids[index]?.toString(),
    deliveryCount: Number(deliveries[index] ?? 1),
  }));
}

/** Returning completes the whole batch, and throwing abandons it, so a bad message is parked rather than thrown. */
export async function onServiceBus(batch: unknown, context: InvocationContext): Promise<void> {
  const bad: BadMessage[] = [];
  const hints = unpack(batch, context).flatMap((message) => {
    const parsed = tryEvents(message.body);
    if (typeof parsed !== 'string') return parsed;
    log(context, 'error', 'badMessage', { messageId: message.messageId, reason: parsed });
    bad.push({ ...message, reason: parsed });
    return [];
  });
  await actOn(hints, context);
  // Last, so that a parked queue that is down delays no grant. The local host may have no Service Bus at all.
  if (bad.length > 0 && hasServiceBus()) await park(await serviceBus(), bad);
}

export async function onEventGrid(event: unknown, context: InvocationContext): Promise<void> {
  const parsed = tryEvents(event);
  // Throwing would only have Event Grid deliver the same bad event for a day.
  if (typeof parsed === 'string') log(context, 'error', 'badMessage', { reason: parsed });
  else await actOn(parsed, context);
}
