/** All that differs from one resource type to another. A type that is not in the table gets the defaults. */

export type IdentityName = 'own' | 'kubelet' | 'controlPlane';

export type Principals = Partial<Record<IdentityName, string>>;

/** A resource as Resource Manager sends it. */
export interface ResourceBody {
  id?: string;
  /** The Compute SDK moves it out of `properties`. */
  timeCreated?: Date;
  tags?: Record<string, string> | null;
  identity?: {
    type?: string;
    principalId?: string | null;
    userAssignedIdentities?: Record<string, { principalId?: string } | null> | null;
  } | null;
  properties?: {
    provisioningState?: string;
    timeCreated?: string;
    principalId?: string;
    fqdn?: string;
    privateFQDN?: string;
    identityProfile?: { kubeletidentity?: { objectId?: string } };
  };
}

/** One of `SHORT_NAMES`, or else an ARM type in lower case. `typeNamed` makes one. */
export type TypeName = string;

export interface ResourceType {
  armType: string;
  /** Absent for a type that is not in the table: `apiVersionOf` asks Azure. */
  apiVersion?: string;
  /** What to call one in a sentence. */
  noun: string;
  principals: (body: ResourceBody) => Principals;
  /** What to do about a resource that lacks the identity. */
  identityRemedy: string;
  /** Whether other resources may hold the same principal at the same time. */
  sharesIdentity?: true;
  /** Whether the generic listing leaves it out, or lacks the `properties` that hold its principals. */
  needsOwnListing?: true;
  /** Whether Rolecall writes its tags, and so hears of its own writes. */
  taggedByRolecall?: true;
  /** The Compute SDK's operations that read it. */
  computeOperations?: 'virtualMachines' | 'virtualMachineScaleSets';
  /** Whether a principal that it lacks may still come. */
  isEarly?: (body: ResourceBody) => boolean;
  cluster?: (body: ResourceBody) => { state?: string; host?: string };
}

type PinnedType = ResourceType & { apiVersion: string };

const TURN_IT_ON =
  'Turn on its system-assigned identity, or match its user-assigned identity as a resource of its own.';

const DEFAULTS = {
  principals: (body: ResourceBody): Principals => ({ own: body.identity?.principalId ?? undefined }),
  identityRemedy: TURN_IT_ON,
};

function pinned(type: string, apiVersion: string, noun: string, rest: Partial<ResourceType> = {}): PinnedType {
  return { ...DEFAULTS, ...rest, armType: `Microsoft.${type}`, apiVersion, noun };
}

const SHORT_NAMED = {
  virtualMachine: pinned('Compute/virtualMachines', '2024-07-01', 'VM', { computeOperations: 'virtualMachines' }),
  virtualMachineScaleSet: pinned('Compute/virtualMachineScaleSets', '2024-07-01', 'scale set', {
    computeOperations: 'virtualMachineScaleSets',
    identityRemedy: `${TURN_IT_ON} A Flexible scale set cannot have one, but its member machines can.`,
  }),
  userAssignedIdentity: pinned('ManagedIdentity/userAssignedIdentities', '2023-01-31', 'identity', {
    principals: (body) => ({ own: body.properties?.principalId }),
    sharesIdentity: true,
    needsOwnListing: true,
    identityRemedy: 'Create the identity again.',
  }),
  arcMachine: pinned('HybridCompute/machines', '2022-12-27', 'Arc machine', {
    identityRemedy: 'Connect the machine to Azure Arc again.',
  }),
  managedCluster: pinned('ContainerService/managedClusters', '2024-09-01', 'cluster', {
    principals: ({ identity, properties }) => ({
      controlPlane: identity?.principalId ?? Object.values(identity?.userAssignedIdentities ?? {})[0]?.principalId,
      kubelet: properties?.identityProfile?.kubeletidentity?.objectId,
    }),
    // A cluster gets its kubelet identity late in its creation.
    isEarly: ({ properties }) => properties?.provisioningState === 'Creating',
    cluster: ({ properties }) => ({
      state: properties?.provisioningState,
      host: properties?.fqdn || properties?.privateFQDN,
    }),
    sharesIdentity: true,
    needsOwnListing: true,
    identityRemedy: 'Move the cluster from a service principal to managed identities.',
  }),
  sqlServer: pinned('Sql/servers', '2021-11-01', 'SQL server', { taggedByRolecall: true }),
};

const OTHERS = [
  pinned('ApiManagement/service', '2024-05-01', 'API Management service'),
  pinned('App/containerApps', '2025-07-01', 'container app'),
  pinned('App/jobs', '2025-07-01', 'container job'),
  pinned('Authorization/policyAssignments', '2022-06-01', 'policy assignment', { needsOwnListing: true }),
  pinned('Automation/automationAccounts', '2024-10-23', 'Automation account'),
  pinned('CognitiveServices/accounts', '2025-06-01', 'AI services account'),
  pinned('ContainerInstance/containerGroups', '2025-09-01', 'container group'),
  pinned('Databricks/accessConnectors', '2024-05-01', 'Databricks connector'),
  pinned('DataFactory/factories', '2018-06-01', 'data factory'),
  pinned('EventGrid/systemTopics', '2025-02-15', 'system topic'),
  pinned('EventGrid/topics', '2025-02-15', 'topic'),
  pinned('Logic/workflows', '2019-05-01', 'logic app'),
  pinned('MachineLearningServices/workspaces', '2025-06-01', 'ML workspace'),
  pinned('Search/searchServices', '2025-05-01', 'search service'),
  pinned('Storage/storageAccounts', '2025-06-01', 'storage account'),
  pinned('StreamAnalytics/streamingjobs', '2020-03-01', 'streaming job'),
  // The generic listing has shown one without the identity that it had.
  pinned('Synapse/workspaces', '2021-06-01', 'Synapse workspace', { needsOwnListing: true }),
  pinned('Web/sites', '2023-12-01', 'web app'),
  pinned('Web/sites/slots', '2023-12-01', 'slot'),
];

export type ShortName = keyof typeof SHORT_NAMED;

export const SHORT_NAMES = Object.keys(SHORT_NAMED) as ShortName[];

const TABLE = new Map<TypeName, PinnedType>([
  ...Object.entries(SHORT_NAMED),
  ...OTHERS.map((type) => [type.armType.toLowerCase(), type] as const),
]);

/** The types in the table. */
export const KNOWN_TYPES: TypeName[] = [...TABLE.keys()];

const BY_ARM_TYPE = new Map([...TABLE].map(([name, { armType }]) => [armType.toLowerCase(), name]));

/** The one name of an ARM type, however it is spelled. A short name stays as it is. */
export function typeNamed(text: string): TypeName {
  return TABLE.has(text) ? text : (BY_ARM_TYPE.get(text.toLowerCase()) ?? text.toLowerCase());
}

export function typeOf(name: ShortName): PinnedType;
export function typeOf(name: TypeName): ResourceType;
export function typeOf(name: TypeName): ResourceType {
  return TABLE.get(name) ?? { ...DEFAULTS, armType: name, noun: 'resource' };
}

/** How a person would write the type in a policy. */
export function spellingOf(name: TypeName): string {
  return name.includes('/') ? typeOf(name).armType : name;
}

/** For a child type such as `Microsoft.Web/sites/slots`, the type that holds it. */
export function parentTypeOf(name: TypeName): TypeName | undefined {
  const segments = typeOf(name).armType.split('/');
  return segments.length > 2 ? typeNamed(segments.slice(0, -1).join('/')) : undefined;
}
