/** The one factory for credentials and SDK clients, so that none can be left on another cloud. */
import { AuthorizationManagementClient } from '@azure/arm-authorization';
import type { ComputeManagementClient } from '@azure/arm-compute';
import {
  createPipelineFromOptions,
  type HttpClient,
  type PipelinePolicy,
  type SendRequest,
} from '@azure/core-rest-pipeline';
import type { SecretClient } from '@azure/keyvault-secrets';
import { UserError } from '../user-error.ts';
import type { Versions } from './api-versions.ts';
import { signWith } from './bearer.ts';
import { AzureClock } from './clock.ts';
import { discoverCloud, parseCloud, withAuthoritySetting, type Cloud } from './cloud.ts';
import { credentialFor } from './credential.ts';
import { checkCredentialSettings } from './credential-settings.ts';
import { Fault } from './fault.ts';
import { networkClient } from './network.ts';
import { Pacer, type PacerOptions } from './pacer.ts';
import { proxyFrom } from './proxy.ts';
import { SharedReads } from './reads.ts';
import { Tokens, type Credential } from './tokens.ts';
import { typeOf } from './types.ts';

/** The pacer retries instead: the SDKs would sleep through any Retry-After, however long. */
const PIPELINE = {
  retryOptions: { maxRetries: 0 },
  redirectOptions: { maxRetries: 0 },
  userAgentOptions: { userAgentPrefix: 'rolecall' },
};

/** The SDK's own version is too new to count on in the sovereign clouds. */
const pinComputeVersion: PipelinePolicy = {
  name: 'pinComputeVersion',
  sendRequest: (request, next) => {
    request.url = `${request.url.split('?')[0]}?api-version=${typeOf('virtualMachine').apiVersion}`;
    return next(request);
  },
};

export class Clients {
  readonly cloud: Cloud;
  readonly credential: Tokens;
  readonly pacer: Pacer;
  readonly reads: SharedReads;
  /** For the subscriptions that have been looked up: whether each is another tenant's. */
  readonly delegated = new Map<string, boolean>();
  /** By origin. Each remembers its vault's challenge, which saves a request on every later call. */
  readonly vaults = new Map<string, SecretClient>();
  /** By namespace. */
  readonly apiVersions = new Map<string, Promise<Versions | Fault>>();
  readonly authorization: AuthorizationManagementClient;
  /** Sends a request to Resource Manager, for what needs no SDK operation. */
  readonly resourceManager: SendRequest;
  /** What any SDK client is made with. */
  readonly options: typeof PIPELINE & { httpClient: HttpClient };
  private readonly clock = new AzureClock();
  private readonly tokenScope: string;
  private readonly senders = new Map<string, SendRequest>();
  private readonly computeClients = new Map<string, ComputeManagementClient>();

  constructor(cloud: Cloud, credential: Credential, httpClient: HttpClient = networkClient(), pacer = new Pacer()) {
    this.pacer = pacer;
    this.reads = new SharedReads(pacer);
    this.cloud = cloud;
    this.credential = new Tokens(credential);
    const sendRequest: SendRequest = async (request) => {
      const sentAt = Date.now();
      const reply = await httpClient.sendRequest(request);
      if (request.url.startsWith(`${cloud.resourceManager}/`)) this.clock.observe(reply, sentAt);
      return reply;
    };
    this.options = { ...PIPELINE, httpClient: { sendRequest } };
    this.tokenScope = `${cloud.audience}/.default`;
    // Every operation that we call takes its scope as an argument, so the client needs no subscription.
    this.authorization = new AuthorizationManagementClient(this.credential, '', {
      ...this.options,
      endpoint: cloud.resourceManager,
      credentialScopes: [this.tokenScope],
    });
    signWith(this.authorization.pipeline, this.credential, this.tokenScope);
    this.resourceManager = this.sender(this.tokenScope);
  }

  /** The time by Azure's clock, which stamps what we read. It is our own until Resource Manager has answered. */
  now(): number {
    return this.clock.now();
  }

  /** Sends requests with a token for one audience. */
  sender(tokenScope: string): SendRequest {
    const known = this.senders.get(tokenScope);
    if (known) return known;
    const pipeline = createPipelineFromOptions(PIPELINE);
    signWith(pipeline, this.credential, tokenScope);
    const send: SendRequest = (request) => pipeline.sendRequest(this.options.httpClient, request);
    this.senders.set(tokenScope, send);
    return send;
  }

  async compute(subscriptionId: string): Promise<ComputeManagementClient> {
    const sdk = await import('@azure/arm-compute');
    const known = this.computeClients.get(subscriptionId);
    if (known) return known;
    const client = new sdk.ComputeManagementClient(this.credential, subscriptionId, {
      ...this.options,
      endpoint: this.cloud.resourceManager,
      // Without this it asks for the public cloud's audience, whatever its endpoint.
      credentials: { scopes: [this.tokenScope] },
      additionalPolicies: [{ policy: pinComputeVersion, position: 'perCall' }],
    });
    signWith(client.pipeline, this.credential, this.tokenScope);
    this.computeClients.set(subscriptionId, client);
    return client;
  }

  /** Who we are to Azure, from our own token. Throws a UserError if we cannot sign in. */
  async caller(tokenScope = this.tokenScope): Promise<{ objectId?: string; tenantId?: string }> {
    const token = (await this.credential.getToken(tokenScope))?.token ?? '';
    const claims = Buffer.from(token.split('.')[1] ?? '', 'base64url').toString() || '{}';
    try {
      const { oid, tid } = JSON.parse(claims) as { oid?: string; tid?: string };
      return { objectId: oid, tenantId: tid };
    } catch {
      // Nothing promises that a token can be read by its holder.
      return {};
    }
  }
}

async function resolveCloud(setting: string | undefined, network: HttpClient, pacing: PacerOptions): Promise<Cloud> {
  const named = parseCloud(setting);
  if (!(named instanceof URL)) return named;
  const call = { kind: 'reads', target: named.origin, lane: {} } as const;
  const cloud = await new Pacer(pacing).call(call, ({ abortSignal }) => discoverCloud(named, network, abortSignal));
  if (!(cloud instanceof Fault)) return cloud;
  const hint = cloud.code === 'UntrustedCertificate' ? '; name its CA in NODE_EXTRA_CA_CERTS' : '';
  throw new UserError(
    `ROLECALL_CLOUD (--cloud) is ${named.origin}, but its /metadata/endpoints could not be read: ${cloud.message}${hint}`,
  );
}

export async function connect(cloudSetting: string | undefined, pacing: PacerOptions = {}): Promise<Clients> {
  const network = networkClient();
  const cloud = withAuthoritySetting(await resolveCloud(cloudSetting, network, pacing));
  return new Clients(cloud, credentialFor(cloud, network), network, new Pacer(pacing));
}

/** Throws for any setting that can be seen to be wrong without a request. */
export function checkCloudSettings(cloudSetting: string | undefined): void {
  const named = parseCloud(cloudSetting);
  if (!(named instanceof URL)) withAuthoritySetting(named);
  proxyFrom(process.env);
  checkCredentialSettings();
}
