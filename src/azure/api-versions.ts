/** Which API version reads a resource type. */
import * as z from 'zod/mini';
import type { Arm } from './arm.ts';
import { Fault, OUT_OF_TIME } from './fault.ts';
import { toPath } from './ids.ts';
import { isAbsent } from './remedies.ts';
import { checked, converted } from './replies.ts';
import { typeOf, type TypeName } from './types.ts';

const PROVIDER = z.object({
  resourceTypes: z.array(z.object({ resourceType: z.string(), apiVersions: z.nullish(z.array(z.string())) })),
});

/** By the type's lower-case name inside its namespace, such as `sites/slots`. */
export type Versions = Map<string, string | undefined>;

/** `defaultApiVersion` is no guide: it is often a preview, or too old to have `identity`. */
export function newestVersion(versions: string[]): string | undefined {
  const newestFirst = versions.toSorted().toReversed();
  return newestFirst.find((version) => /^[\d-]+$/.test(version)) ?? newestFirst[0];
}

const toVersions = checked(
  PROVIDER,
  ({ resourceTypes }): Versions =>
    new Map(resourceTypes.map((type) => [type.resourceType.toLowerCase(), newestVersion(type.apiVersions ?? [])])),
);

async function readVersions(arm: Arm, subscriptionId: string, namespace: string): Promise<Versions | Fault> {
  const path = `${toPath(`/providers/${namespace}`)}?api-version=2021-04-01`;
  let provider = await arm.get(`/subscriptions/${subscriptionId}${path}`);
  // A caller whose rights are on resource groups alone can still ask the tenant.
  if (provider instanceof Fault && provider.status === 403) provider = await arm.get(path);
  if (provider instanceof Fault) return provider.code === 'InvalidResourceNamespace' ? new Map() : provider;
  return converted(provider, toVersions, 'resource provider');
}

/** Asks Azure once for each namespace. A fault from here never says that a resource is absent. */
export async function apiVersionOf(arm: Arm, subscriptionId: string, type: TypeName): Promise<string | Fault> {
  const { armType, apiVersion } = typeOf(type);
  if (apiVersion) return apiVersion;
  const [namespace = '', ...rest] = armType.split('/');
  const known = arm.clients.apiVersions;
  const joined = known.get(namespace);
  const lookUp = joined ?? readVersions(arm, subscriptionId, namespace);
  known.set(namespace, lookUp);
  const versions = await lookUp;
  if (versions instanceof Fault) {
    if (known.get(namespace) === lookUp) known.delete(namespace);
    // It was another caller's time that ran out.
    if (joined && versions === OUT_OF_TIME) return apiVersionOf(arm, subscriptionId, type);
    return isAbsent(versions) ? new Fault('NoApiVersion', versions.message, 400) : versions;
  }
  const version = versions.get(rest.join('/'));
  if (version) return encodeURIComponent(version);
  return new Fault('UnknownResourceType', `Azure has no resource type ${armType}. Check its spelling.`, 400);
}
