/** A resource as Rolecall sees it, and the direct read of one. discovery.ts lists them. */
import * as z from 'zod/mini';
import { apiVersionOf } from './api-versions.ts';
import type { Arm } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { groupOf, keyOf, topResourceOf, toPath, tryResourceId, type ResourceId } from './ids.ts';
import type { CallOptions } from './pacer.ts';
import { isAbsent } from './remedies.ts';
import { converted, optionalText } from './replies.ts';
import { typeOf, type Principals, type ResourceBody } from './types.ts';

export const GENERIC_VERSION = 'api-version=2022-09-01';

/** A user-assigned identity on a resource. The generic listing may leave out its principal. */
export interface Attached {
  id: string;
  principal?: string;
}

export interface Resource extends ResourceId {
  /** Keys are lower case. */
  tags: ReadonlyMap<string, string>;
  principals: Principals;
  attached: readonly Attached[];
  /** Whether an identity has been asked for, but has no principal yet. */
  awaitsIdentity: boolean;
  /** NaN for a type that does not tell. */
  createdAt?: number;
  /** Only for a cluster: its provisioning state, and its API server's host. */
  cluster?: { state?: string; host?: string };
  /** From the generic listing, a cache: even that it has no identity takes a direct read to confirm. */
  cached?: true;
}

export type Reading = Resource | 'gone' | Fault;

const NONE_ATTACHED: readonly Attached[] = Object.freeze([]);

/** What every type has in common. Each provider shapes `properties` as it likes. */
const BODY = z.object({
  id: z.string(),
  tags: z.nullish(z.union([z.record(z.string(), z.unknown()), z.tuple([])])),
  identity: z.nullish(z.object({ type: optionalText, principalId: optionalText })),
});

export function isLiving(reading: Reading | undefined): reading is Resource {
  return typeof reading === 'object' && !(reading instanceof Fault);
}

/** In lower case. */
export function principalsOf({ principals }: Resource): string[] {
  return Object.values(principals).flatMap((principal) => (principal ? keyOf(principal) : []));
}

/** Whether it has every identity that its type can have. */
export const isIdentified = ({ principals }: Resource): boolean => Object.values(principals).every(Boolean);

function toResource({ id, key, type, subscriptionId, resourceGroup, name }: ResourceId, body: ResourceBody): Resource {
  const { principals, isEarly, cluster } = typeOf(type);
  const tags = new Map<string, string>();
  for (const [tag, value] of Object.entries(body.tags ?? {})) tags.set(tag.toLowerCase(), String(value));
  const attached = Object.entries(body.identity?.userAssignedIdentities ?? {}).map(([identity, fields]) => ({
    id: identity,
    principal: optionalText.parse(fields?.principalId) ?? undefined,
  }));
  const unborn = /SystemAssigned/i.test(body.identity?.type ?? '') && !body.identity?.principalId;
  const resource = {
    id,
    key,
    type,
    subscriptionId,
    resourceGroup,
    name,
    tags,
    principals: principals(body),
    attached: attached.length > 0 ? attached : NONE_ATTACHED,
    awaitsIdentity: unborn || (isEarly?.(body) ?? false),
    createdAt: new Date(body.timeCreated ?? body.properties?.timeCreated ?? NaN).getTime(),
  };
  for (const principal of Object.values(resource.principals)) optionalText.parse(principal);
  return cluster ? { ...resource, cluster: cluster(body) } : resource;
}

export function fromListed(body: ResourceBody): Resource | undefined {
  const id = tryResourceId(BODY.parse(body).id);
  return typeof id === 'string' ? undefined : toResource(id, body);
}

/** Equal for two readings that every plan would treat alike. */
export function fingerprint(reading: Resource | 'gone'): string {
  if (reading === 'gone') return reading;
  return JSON.stringify([
    reading.principals,
    [...reading.tags].map((tag) => JSON.stringify(tag)).sort(),
    reading.cluster?.host,
  ]);
}

async function readBody(
  arm: Arm,
  { id, type, subscriptionId, resourceGroup, name }: ResourceId,
): Promise<ResourceBody | Fault> {
  const { computeOperations } = typeOf(type);
  if (computeOperations) {
    const operations = (await arm.clients.compute(subscriptionId))[computeOperations];
    return arm.read(id, (options: CallOptions): Promise<ResourceBody> => operations.get(resourceGroup, name, options));
  }
  const version = await apiVersionOf(arm, subscriptionId, type);
  return version instanceof Fault ? version : arm.get(`${toPath(id)}?api-version=${version}`);
}

export async function readResource(arm: Arm, id: ResourceId): Promise<Reading> {
  const body = await readBody(arm, id);
  if (body instanceof Fault) return isAbsent(body) ? 'gone' : body;
  // Without this check an empty 200 would read as a machine that has lost its tags and its identity.
  const convert = (raw: ResourceBody): Resource | Fault => {
    const named = tryResourceId(BODY.parse(raw).id);
    return typeof named === 'string' ? badReply('resource') : toResource(named.key === id.key ? named : id, raw);
  };
  return converted(body, convert, 'resource');
}

/**
 * The fault that proves a grant's target absent; nothing if it exists, or if that cannot be told. Like Azure, this
 * looks no deeper than the outermost resource: a role can be assigned on a container or secret that is yet to be made.
 */
export async function readTarget(arm: Arm, scope: string): Promise<Fault | undefined> {
  const group = groupOf(scope);
  if (!group) return undefined;
  const resource = tryResourceId(topResourceOf(scope) ?? '');
  let reply = typeof resource === 'string' ? undefined : await readBody(arm, resource);
  if (!reply || (reply instanceof Fault && !isAbsent(reply)))
    reply = await arm.get(`${toPath(group)}?${GENERIC_VERSION}`);
  return reply instanceof Fault && isAbsent(reply) ? reply : undefined;
}
