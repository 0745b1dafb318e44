/** Subscriptions, and the management groups that hold them. */
import * as z from 'zod/mini';
import type { Arm, Listing } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { GUID, keyOf, toPath } from './ids.ts';
import { checked, converted, optionalText } from './replies.ts';

const VERSION = 'api-version=2022-12-01';

export interface SubscriptionDetails {
  /** `/subscriptions/GUID`, in lower case. */
  id: string;
  name?: string;
  tenantId?: string;
  state?: string;
}

const BODY = z.object({
  subscriptionId: z.string().check(z.regex(GUID)),
  displayName: optionalText,
  tenantId: optionalText,
  state: optionalText,
});

const toDetails = checked(BODY, ({ subscriptionId, displayName, tenantId, state }): SubscriptionDetails => ({
  id: keyOf(`/subscriptions/${subscriptionId}`),
  name: displayName ?? undefined,
  tenantId: tenantId?.toLowerCase(),
  state: state ?? undefined,
}));

/** Those that the credential can see, which through Lighthouse may be other tenants'. */
export function listSubscriptionDetails(arm: Arm): Promise<Listing<SubscriptionDetails>> {
  return arm.list(`/subscriptions?${VERSION}`, toDetails);
}

export async function readSubscription(arm: Arm, id: string): Promise<SubscriptionDetails | Fault> {
  return converted(await arm.get(`${toPath(id)}?${VERSION}`), toDetails, 'subscription');
}

/** The keys of the subscriptions that the credential can see. */
export async function listSubscriptions(arm: Arm): Promise<Listing<string>> {
  const listing = await listSubscriptionDetails(arm);
  return { ...listing, entries: listing.entries.map(({ id }) => id) };
}

/** The keys of the subscriptions and management groups below one. */
export function listDescendants(arm: Arm, managementGroup: string): Promise<Listing<string>> {
  return arm.list(`${toPath(managementGroup)}/descendants?api-version=2020-05-01`, (entry: { id: string }) =>
    keyOf(entry.id),
  );
}

export async function hasChildren(arm: Arm, managementGroup: string): Promise<boolean | Fault> {
  const path = `${toPath(managementGroup)}?api-version=2020-05-01&$expand=children`;
  const body = await arm.get<{ properties?: { children?: unknown[] | null } }>(path);
  if (body instanceof Fault) return body;
  return body.properties ? Boolean(body.properties.children?.length) : badReply('management group');
}
