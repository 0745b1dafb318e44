/** Reading resources, and the subscriptions and management groups that hold them. */
import { filterBy, type Arm, type Listing } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { keyOf, toPath, tryResourceId, type ResourceId } from './ids.ts';
import type { CallOptions } from './pacer.ts';
import { isAbsent } from './remedies.ts';
import { TYPES, type Principals, type ResourceBody, type TypeName } from './types.ts';

export interface Resource extends ResourceId {
  /** Keys are lower case. */
  tags: ReadonlyMap<string, string>;
  principals: Principals;
  /** Whether an identity has been asked for, but has no principal yet. */
  awaitsIdentity: boolean;
  /** Only for a cluster: its provisioning state, and its API server's host. */
  cluster?: { state?: string; host?: string };
}

export type Sighting = Resource | 'gone' | Fault;

export function isLiving(sighting: Sighting | undefined): sighting is Resource {
  return typeof sighting === 'object' && !(sighting instanceof Fault);
}

function toResource({ id, key, type, subscriptionId, resourceGroup, name }: ResourceId, body: ResourceBody): Resource {
  const tags = new Map<string, string>();
  for (const [tag, value] of Object.entries(body.tags ?? {})) tags.set(tag.toLowerCase(), String(value));
  const unborn = /SystemAssigned/i.test(body.identity?.type ?? '') && !body.identity?.principalId;
  // A cluster gets its kubelet identity late in its creation.
  const early = type === 'managedCluster' && body.properties?.provisioningState === 'Creating';
  const principals = TYPES[type].principals(body);
  const resource = {
    id,
    key,
    type,
    subscriptionId,
    resourceGroup,
    name,
    tags,
    principals,
    awaitsIdentity: unborn || early,
  };
  if (type !== 'managedCluster') return resource;
  const { provisioningState: state, fqdn, privateFQDN } = body.properties ?? {};
  return { ...resource, cluster: { state, host: fqdn || privateFQDN } };
}

/** Equal for two sightings that every plan would treat alike. */
export function fingerprint(sighting: Resource | 'gone'): string {
  if (sighting === 'gone') return sighting;
  return JSON.stringify([
    sighting.principals,
    [...sighting.tags].map((tag) => JSON.stringify(tag)).sort(),
    sighting.cluster?.host,
  ]);
}

async function readBody(
  arm: Arm,
  { id, type, subscriptionId, resourceGroup, name }: ResourceId,
): Promise<ResourceBody | Fault> {
  if (type !== 'virtualMachine' && type !== 'virtualMachineScaleSet') {
    return arm.get(`${toPath(id)}?api-version=${TYPES[type].apiVersion}`);
  }
  const compute = await arm.clients.compute(subscriptionId);
  const operations = type === 'virtualMachine' ? compute.virtualMachines : compute.virtualMachineScaleSets;
  return arm.read(id, (options: CallOptions): Promise<ResourceBody> => operations.get(resourceGroup, name, options));
}

export async function readResource(arm: Arm, id: ResourceId): Promise<Sighting> {
  const body = await readBody(arm, id);
  if (body instanceof Fault) return isAbsent(body) ? 'gone' : body;
  // Without this check an empty 200 would read as a machine that has lost its tags and its identity.
  const named = tryResourceId(body.id ?? '');
  if (typeof named === 'string') return badReply('resource');
  return toResource(named.key === id.key ? named : id, body);
}

export function listResources(
  arm: Arm,
  subscriptionId: string,
  groups: string[],
  type: TypeName,
): Promise<Listing<Resource>> {
  const suffix = `/providers/${TYPES[type].armType}?api-version=${TYPES[type].apiVersion}`;
  return arm.listUnder(`/subscriptions/${subscriptionId}`, groups, suffix, (body: ResourceBody) => {
    const id = tryResourceId(body.id ?? '');
    return typeof id === 'string' ? undefined : toResource(id, body);
  });
}

/** The keys of the subscriptions that the credential can see. */
export function listSubscriptions(arm: Arm): Promise<Listing<string>> {
  return arm.list('/subscriptions?api-version=2022-12-01', (row: { subscriptionId: string }) =>
    keyOf(`/subscriptions/${row.subscriptionId}`),
  );
}

/** The keys of the subscriptions and management groups below one. */
export function listDescendants(arm: Arm, managementGroup: string): Promise<Listing<string>> {
  return arm.list(`${toPath(managementGroup)}/descendants?api-version=2020-05-01`, (row: { id: string }) =>
    keyOf(row.id),
  );
}

export async function hasChildren(arm: Arm, managementGroup: string): Promise<boolean | Fault> {
  const path = `${toPath(managementGroup)}?api-version=2020-05-01&$expand=children`;
  const body = await arm.get<{ properties?: { children?: unknown[] | null } }>(path);
  if (body instanceof Fault) return body;
  return body.properties ? Boolean(body.properties.children?.length) : badReply('management group');
}

/** The keys of a subscription's resources of one type or, without a type, of its groups. */
export function listIds(arm: Arm, subscription: string, armType: string | undefined): Promise<Listing<string>> {
  const what = armType ? `resources?${filterBy('resourceType', armType)}&` : 'resourcegroups?';
  return arm.list(`${subscription}/${what}api-version=2021-04-01`, (row: { id: string }) => keyOf(row.id));
}
