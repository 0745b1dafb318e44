/** Finds in Azure what the template under `infra/` makes or reuses. */
import { createHash } from 'node:crypto';
import * as z from 'zod/mini';
import type { Arm } from '../azure/arm.ts';
import { listAtAndAbove, type Assignment } from '../azure/assignments.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, keyOf, lastSegment, parseResourceId, rootOf, toPath } from '../azure/ids.ts';
import { checked, optionalText } from '../azure/replies.ts';
import { isLiving, readResource } from '../azure/resources.ts';
import { EVENT_QUEUE } from '../azure/service-bus.ts';
import { listSubscriptions } from '../azure/subscriptions.ts';
import { typeOf } from '../azure/types.ts';

const EVENT_GRID_VERSION = 'api-version=2022-06-15';

/** Of the app's resource group, its identity and its event subscriptions. An owner that Azure's names cannot hold gets a hash. */
export function installationName(owner: string): string {
  const fitting = owner.toLowerCase().replace(/[._]/g, '-').slice(0, 24);
  const hash = createHash('sha256').update(owner).digest('hex').slice(0, 6);
  return fitting === owner ? `rolecall-${owner}` : `rolecall-${fitting}-${hash}`;
}

export interface SystemTopic {
  id: string;
  /** Of its system-assigned identity. */
  principal?: string;
}

const TOPIC = z.object({
  id: z.string(),
  identity: z.nullish(z.object({ principalId: optionalText })),
  properties: z.object({ source: optionalText, topicType: optionalText }),
});

/** Azure allows a subscription one system topic for its resource events. */
export async function findSystemTopic(arm: Arm, subscription: string): Promise<SystemTopic | Fault | undefined> {
  const { entries, fault } = await arm.list(
    `${toPath(subscription)}/providers/Microsoft.EventGrid/systemTopics?${EVENT_GRID_VERSION}`,
    checked(TOPIC, ({ id, identity, properties }) =>
      keyOf(properties.source ?? '') === keyOf(subscription) &&
      keyOf(properties.topicType ?? '') === 'microsoft.resources.subscriptions'
        ? { id, principal: identity?.principalId ?? undefined }
        : undefined,
    ),
  );
  return entries[0] ?? fault;
}

export function isOwnTopic({ id }: SystemTopic, owner: string): boolean {
  return keyOf(lastSegment(groupOf(id) ?? '')) === keyOf(`${installationName(owner)}-events`);
}

export interface InstalledApp {
  principal: string;
  /** Unknown for an app that was named by its principal. */
  group?: string;
}

export interface Installations {
  apps: InstalledApp[];
  /** Why there may be more, other than for want of a right. */
  fault?: Fault;
}

/** The app may live outside `scopes`, so every subscription that the credential can see is tried. */
export async function findApps(arm: Arm, owner: string): Promise<Installations> {
  const name = installationName(owner);
  const { armType } = typeOf('userAssignedIdentity');
  const subscriptions = await listSubscriptions(arm);
  const read = await Promise.all(
    subscriptions.entries.map(async (subscription) => {
      const group = `${subscription}/resourceGroups/${name}`;
      return { group, identity: await readResource(arm, parseResourceId(`${group}/providers/${armType}/${name}`)) };
    }),
  );
  const apps = read.flatMap(({ group, identity }) =>
    isLiving(identity) && identity.principals.own ? { principal: identity.principals.own, group } : [],
  );
  const faults = read.flatMap(({ identity }) => (identity instanceof Fault && identity.transient ? identity : []));
  return { apps, fault: subscriptions.fault ?? faults[0] };
}

/** Of the Reader that the template gives the app on each of `scopes`. It shows an app whose own subscription cannot be read. */
export const rightDescription = (owner: string): string => `For the app ${installationName(owner)}.`;

/** Who has rights over a group. If that listing comes back empty, the subscription's is asked for. */
export async function listRights(arm: Arm, group: string): Promise<Assignment[] | Fault> {
  const own = await listAtAndAbove(arm, group);
  const { entries, fault } =
    own.entries.length > 0 || own.fault?.transient ? own : await listAtAndAbove(arm, rootOf(group));
  return fault ?? entries;
}

const DELIVERY = z.object({
  destination: z.nullish(z.object({ properties: z.nullish(z.object({ resourceId: optionalText })) })),
});

/** Others' subscriptions to the topic may filter by numbers. */
const FILTER = z.object({ key: optionalText, operatorType: optionalText, values: z.nullish(z.array(z.unknown())) });

const EVENT_SUBSCRIPTION = z.object({
  properties: z.extend(DELIVERY, {
    provisioningState: optionalText,
    deliveryWithResourceIdentity: z.nullish(DELIVERY),
    filter: z.nullish(z.object({ advancedFilters: z.nullish(z.array(FILTER)) })),
  }),
});

export interface Wiring {
  destination: string;
  state?: string;
  /** The keys of the operations that its filter lists. Absent if it has no such list. */
  operations?: string[];
}

/** The topic's event subscriptions that lead to a Rolecall app: to its queue, or to its Event Grid trigger. */
export async function findWiring(arm: Arm, topic: SystemTopic): Promise<Wiring[] | Fault> {
  const { entries, fault } = await arm.list(
    `${toPath(topic.id)}/eventSubscriptions?${EVENT_GRID_VERSION}`,
    checked(EVENT_SUBSCRIPTION, ({ properties }) => {
      const destination = (properties.deliveryWithResourceIdentity ?? properties)?.destination?.properties?.resourceId;
      const isOurs = [`/queues/${EVENT_QUEUE}`, '/functions/eventgrid'].some((end) =>
        keyOf(destination ?? '').endsWith(end),
      );
      const operations = properties.filter?.advancedFilters
        ?.find(({ key, operatorType }) => keyOf(key ?? '') === 'data.operationname' && operatorType === 'StringIn')
        ?.values?.map((value) => keyOf(String(value)));
      return destination && isOurs
        ? { destination, state: properties.provisioningState ?? undefined, operations }
        : undefined;
    }),
  );
  return fault ?? entries;
}
