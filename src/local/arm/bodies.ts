import { TENANT } from './callers.ts';
import { groupOf, nameOf, parsePath } from './paths.ts';
import type { Body, Identity, State, Tags } from './state.ts';

/** What is left out stays as it was, or takes its default in a new resource. */
export interface ResourceSpec {
  tags?: Tags;
  /** Whether it has a system-assigned identity. Default: yes, if it can and `userAssigned` is not given. */
  identity?: boolean;
  /** Ids of user-assigned identities that exist. */
  userAssigned?: string[];
  /** For a new scale set: Flexible orchestration, which rules out a system-assigned identity. */
  flexible?: boolean;
  /** Merged into `properties`, for example `{ provisioningState: 'Creating' }`. */
  properties?: Record<string, unknown>;
}

const provisioningState = 'Succeeded';
const USER_ASSIGNED = 'microsoft.managedidentity/userassignedidentities';

type Shape = (state: State, id: string, spec: ResourceSpec) => Record<string, unknown>;

/** The `properties` of a new resource, for each type that has an identity by default. */
const SHAPES: Record<string, Shape> = {
  'microsoft.compute/virtualmachines': (state) => ({
    provisioningState,
    vmId: state.guid(),
    timeCreated: new Date(state.now()).toISOString(),
    hardwareProfile: { vmSize: 'Standard_D2s_v5' },
  }),
  'microsoft.compute/virtualmachinescalesets': (state, _id, { flexible }) => ({
    provisioningState,
    uniqueId: state.guid(),
    timeCreated: new Date(state.now()).toISOString(),
    orchestrationMode: flexible ? 'Flexible' : 'Uniform',
  }),
  [USER_ASSIGNED]: (state) => ({ tenantId: TENANT, principalId: state.newPrincipal(), clientId: state.guid() }),
  'microsoft.hybridcompute/machines': (state) => ({ provisioningState, status: 'Connected', vmId: state.guid() }),
  'microsoft.containerservice/managedclusters': (state, id) => ({
    provisioningState,
    fqdn: `${nameOf(id)}-dns.hcp.westeurope.azmk8s.io`,
    servicePrincipalProfile: { clientId: 'msi' },
    identityProfile: {
      kubeletidentity: {
        resourceId: `${groupOf(id)}-nodes/providers/Microsoft.ManagedIdentity/userAssignedIdentities/${nameOf(id)}-agentpool`,
        clientId: state.guid(),
        objectId: state.newPrincipal(),
      },
    },
  }),
  'microsoft.web/sites': () => ({ state: 'Running' }),
  'microsoft.web/sites/slots': () => ({ state: 'Running' }),
  'microsoft.sql/servers': (_state, id) => ({
    state: 'Ready',
    version: '12.0',
    administratorLogin: 'sqladmin',
    fullyQualifiedDomainName: `${nameOf(id)}.database.windows.net`,
    publicNetworkAccess: 'Enabled',
  }),
};

/** The body of a resource after a write. Without `previous`, it gets new principals. */
export function resourceBody(state: State, id: string, spec: ResourceSpec, previous?: Body): Body {
  const { type } = parsePath(id);
  const shape = SHAPES[type.toLowerCase()];
  const base = previous ?? {
    id,
    name: nameOf(id),
    type,
    location: 'westeurope',
    properties: shape?.(state, id, spec) ?? { provisioningState },
  };
  const isFlexible = base.properties.orchestrationMode === 'Flexible';
  if (isFlexible && spec.identity) throw new Error('A Flexible scale set cannot have a system-assigned identity.');

  const byDefault = shape !== undefined && type.toLowerCase() !== USER_ASSIGNED && !isFlexible && !spec.userAssigned;
  const hasOwn = spec.identity ?? (previous ? previous.identity?.principalId !== undefined : byDefault);
  const principalId = hasOwn ? (previous?.identity?.principalId ?? state.newPrincipal()) : undefined;
  const userAssigned = spec.userAssigned ?? Object.keys(previous?.identity?.userAssignedIdentities ?? {});
  return {
    ...base,
    tags: spec.tags ? { ...spec.tags } : previous?.tags,
    identity: identityBlock(state, principalId, userAssigned),
    properties: { ...base.properties, ...spec.properties },
  };
}

function identityBlock(state: State, principalId: string | undefined, userAssigned: string[]): Identity | undefined {
  const own = principalId ? { type: 'SystemAssigned', principalId, tenantId: TENANT } : undefined;
  if (userAssigned.length === 0) return own;
  const entries = userAssigned.map((id) => {
    const properties = state.resource(id)?.body.properties;
    return [id, { principalId: properties?.principalId, clientId: properties?.clientId }] as const;
  });
  const type = own ? 'SystemAssigned, UserAssigned' : 'UserAssigned';
  return { ...own, type, userAssignedIdentities: Object.fromEntries(entries) };
}

/** The spec that makes a resource like this one. */
export const specOf = ({ tags, identity, properties }: Body): ResourceSpec => ({
  tags,
  identity: identity?.principalId !== undefined,
  userAssigned: Object.keys(identity?.userAssignedIdentities ?? {}),
  flexible: properties.orchestrationMode === 'Flexible',
});

export interface Principals {
  id: string;
  /** Its own principal; for a cluster, the control plane's. */
  principalId?: string;
  kubeletId?: string;
}

export function principalsOf({ id, identity, properties }: Body): Principals {
  const profile = properties.identityProfile as { kubeletidentity?: { objectId?: string } } | undefined;
  const kubeletId = profile?.kubeletidentity?.objectId;
  const borrowed = kubeletId && Object.values(identity?.userAssignedIdentities ?? {})[0]?.principalId;
  const principalId = (identity?.principalId ?? properties.principalId ?? borrowed) as string | undefined;
  return { id, principalId, kubeletId };
}
