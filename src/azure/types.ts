/** The resource types whose identities Rolecall manages. */

export type IdentityName = 'own' | 'kubelet' | 'controlPlane';

export type Principals = Partial<Record<IdentityName, string>>;

/** A resource as Resource Manager sends it. */
export interface ResourceBody {
  id?: string;
  tags?: Record<string, string> | null;
  identity?: {
    type?: string;
    principalId?: string | null;
    userAssignedIdentities?: Record<string, { principalId?: string }> | null;
  } | null;
  properties?: {
    provisioningState?: string;
    principalId?: string;
    fqdn?: string;
    privateFQDN?: string;
    identityProfile?: { kubeletidentity?: { objectId?: string } };
  };
}

export interface ResourceType {
  armType: string;
  apiVersion: string;
  principals: (body: ResourceBody) => Principals;
  /** Whether other resources may hold the same principal at the same time. */
  sharesIdentity?: true;
  /** What to do about a resource that lacks the identity. */
  identityRemedy: string;
}

const systemAssigned = (body: ResourceBody): Principals => ({ own: body.identity?.principalId ?? undefined });

const TURN_IT_ON =
  'Turn on its system-assigned identity, or match its user-assigned identity as a resource of its own.';

const TABLE = {
  virtualMachine: {
    armType: 'Microsoft.Compute/virtualMachines',
    apiVersion: '2024-07-01',
    principals: systemAssigned,
    identityRemedy: TURN_IT_ON,
  },
  virtualMachineScaleSet: {
    armType: 'Microsoft.Compute/virtualMachineScaleSets',
    apiVersion: '2024-07-01',
    principals: systemAssigned,
    identityRemedy: `${TURN_IT_ON} A Flexible scale set cannot have one, but its member machines can.`,
  },
  userAssignedIdentity: {
    armType: 'Microsoft.ManagedIdentity/userAssignedIdentities',
    apiVersion: '2023-01-31',
    principals: (body) => ({ own: body.properties?.principalId }),
    sharesIdentity: true,
    identityRemedy: 'Create the identity again.',
  },
  arcMachine: {
    armType: 'Microsoft.HybridCompute/machines',
    apiVersion: '2022-12-27',
    principals: systemAssigned,
    identityRemedy: 'Connect the machine to Azure Arc again.',
  },
  managedCluster: {
    armType: 'Microsoft.ContainerService/managedClusters',
    apiVersion: '2024-09-01',
    principals: ({ identity, properties }) => ({
      controlPlane: identity?.principalId ?? Object.values(identity?.userAssignedIdentities ?? {})[0]?.principalId,
      kubelet: properties?.identityProfile?.kubeletidentity?.objectId,
    }),
    sharesIdentity: true,
    identityRemedy: 'Move the cluster from a service principal to managed identities.',
  },
  sqlServer: {
    armType: 'Microsoft.Sql/servers',
    apiVersion: '2021-11-01',
    principals: systemAssigned,
    identityRemedy: TURN_IT_ON,
  },
} satisfies Record<string, ResourceType>;

export type TypeName = keyof typeof TABLE;

export const TYPES: Record<TypeName, ResourceType> = TABLE;

export const TYPE_NAMES = Object.keys(TABLE) as [TypeName, ...TypeName[]];

const BY_ARM_TYPE = new Map(TYPE_NAMES.map((name) => [TYPES[name].armType.toLowerCase(), name]));

export function typeNamed(armType: string): TypeName | undefined {
  return BY_ARM_TYPE.get(armType.toLowerCase());
}
