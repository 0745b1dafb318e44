/** Finds in Azure what the template under `infra/` makes or reuses. */
import { createHash } from 'node:crypto';
import type { Arm } from '../azure/arm.ts';
import type { Fault } from '../azure/fault.ts';
import { groupOf, keyOf, lastSegment, toPath } from '../azure/ids.ts';

export const EVENT_GRID_VERSION = 'api-version=2022-06-15';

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

interface TopicBody {
  id: string;
  identity?: { principalId?: string | null } | null;
  properties?: { source?: string; topicType?: string };
}

/** Azure allows a subscription one system topic for its resource events. */
export async function findSystemTopic(arm: Arm, subscription: string): Promise<SystemTopic | Fault | undefined> {
  const { rows, fault } = await arm.list(
    `${toPath(subscription)}/providers/Microsoft.EventGrid/systemTopics?${EVENT_GRID_VERSION}`,
    ({ id, identity, properties }: TopicBody) =>
      keyOf(properties?.source ?? '') === keyOf(subscription) &&
      keyOf(properties?.topicType ?? '') === 'microsoft.resources.subscriptions'
        ? { id, principal: identity?.principalId ?? undefined }
        : undefined,
  );
  return rows[0] ?? fault;
}

export function isOwnTopic({ id }: SystemTopic, owner: string): boolean {
  return keyOf(lastSegment(groupOf(id) ?? '')) === keyOf(`${installationName(owner)}-events`);
}
