/** A policy once loaded: defaults filled in, `each` expanded, single values made lists. */
import type { ResourceId } from '../azure/ids.ts';
import type { Permissions } from '../azure/roles.ts';
import type { IdentityName, TypeName } from '../azure/types.ts';

export interface Policy {
  owner: string;
  mode: 'enforce' | 'audit';
  maxRevoke: number;
  scopes: string[];
  /** Subscriptions, resource groups and management groups that count as outside `scopes`. */
  exclude: string[];
  roles: CustomRole[];
  /** The main file's, and then those of each included file. */
  rules: Rule[];
  /** Absent when there are none. */
  tests?: PolicyTest[];
  /** Twelve hex digits that follow the policy's meaning, not its files, layout, comments, descriptions or tests. */
  hash: string;
}

export interface CustomRole extends Permissions {
  name: string;
  /** The subscription, resource group or management group at which the role is addressed. */
  scope: string;
  /** Always holds `scope`. */
  assignableScopes: string[];
}

export interface Rule {
  name: string;
  description?: string;
  /** In milliseconds since the epoch. From then on the rule matches nothing. */
  expires?: number;
  /** An allowance of the rule's own, in place of the policy's. */
  maxRevoke?: number;
  /** Whether `each` wrote it out. */
  fromEach?: true;
  match: Match;
  grants: Grant[];
  sql?: SqlSettings;
  serviceConnection?: ServiceConnection;
}

/** A resource is selected when it meets every key that is given. */
export interface Selector {
  in?: string[];
  types?: TypeName[];
  names?: string[];
  /** Each key with its allowed values, as typed. */
  tags: [key: string, values: string[]][];
}

export interface Match extends Selector {
  in: string[];
  types: TypeName[];
  /** What any of these selects does not match. */
  except: Selector[];
}

/** Text in which only placeholders that depend on the resource remain. */
export type Template = string;

export interface Grant {
  /** A role's name, or its lower-case GUID when the policy gave a GUID or an id. */
  role: string;
  scope: Template;
  identity: IdentityName;
  privileged: boolean;
  condition?: string;
}

export interface SqlSettings {
  admin?: { login: string; sid: string };
  entraOnly?: boolean;
  tags: [key: string, value: string][];
}

export interface ServiceConnection {
  /** With no trailing slash. */
  organization: string;
  project: string;
  name: Template;
  acceptUntrustedCerts: boolean;
  /** Secrets are the URLs of Key Vault secrets. */
  auth:
    | { type: 'serviceAccount'; token: Template; caCert: Template }
    | { type: 'kubeconfig'; kubeconfig: Template; context?: Template }
    | { type: 'azureSubscription'; namespace: string; clusterAdmin: boolean };
}

/** `source` is the file and line. */
export type PolicyTest = { name: string; source: string } & (GetsTest | NeverTest);

export interface GetsTest {
  resource: Candidate;
  /** All those above the resource, if the test says. */
  managementGroups?: string[];
  gets: ExpectedGrant[];
}

export interface ExpectedGrant {
  role: string;
  scope: string;
  identity?: IdentityName;
  condition?: string;
}

export interface NeverTest {
  anyIn: string[];
  never: { reaches?: string[]; roles?: string[] };
}

/** What matching looks at. */
export interface Candidate extends ResourceId {
  /** Keys are lower case. */
  tags: ReadonlyMap<string, string>;
}

/**
 * For each management group's key, the keys of all subscriptions and groups below it.
 * A group that could not be read is absent, and what depends on it is `unknown`.
 */
export type Hierarchy = ReadonlyMap<string, ReadonlySet<string>>;

export type Verdict = 'yes' | 'no' | 'unknown';
