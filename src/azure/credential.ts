/** The credential that `@azure/identity` makes of the settings, failing in one sentence instead of one per source. */
import type { TokenCredential } from '@azure/core-auth';
import { createDefaultHttpClient, type HttpClient } from '@azure/core-rest-pipeline';
import { DefaultAzureCredential, ManagedIdentityCredential } from '@azure/identity';
import { UserError } from '../user-error.ts';
import type { Cloud } from './cloud.ts';
import { Fault, faultOfError } from './fault.ts';

const TIMEOUT_MS = 8000;
const IDS = ['AZURE_TENANT_ID', 'AZURE_CLIENT_ID'];
const MANAGED = 'managedidentitycredential';

/** In the order in which the library tries them, each with the values of AZURE_TOKEN_CREDENTIALS that let it. */
const SOURCES = [
  { setting: 'AZURE_CLIENT_SECRET', chosenBy: 'environmentcredential', needs: IDS },
  { setting: 'AZURE_CLIENT_CERTIFICATE_PATH', chosenBy: 'environmentcredential', needs: IDS },
  { setting: 'AZURE_FEDERATED_TOKEN_FILE', chosenBy: 'workloadidentitycredential', needs: IDS },
  { setting: 'IDENTITY_ENDPOINT', chosenBy: MANAGED, needs: ['IDENTITY_HEADER'] },
];

class SignInError extends UserError {
  /** As the library names it, so that it is classed as a failed sign-in. */
  override name = 'AuthenticationError';
}

const choice = (): string => process.env.AZURE_TOKEN_CREDENTIALS?.trim().toLowerCase() ?? '';

function configuredSource(): (typeof SOURCES)[number] | undefined {
  return SOURCES.find(({ setting, chosenBy }) => process.env[setting] && ['', 'prod', chosenBy].includes(choice()));
}

/** The library skips a half-configured source in silence, and signs in as whoever it finds next. */
export function checkCredentialSettings(): void {
  const source = configuredSource();
  // An Arc machine has IMDS_ENDPOINT in place of the header.
  const given: NodeJS.ProcessEnv = { IDENTITY_HEADER: process.env.IMDS_ENDPOINT, ...process.env };
  const missing = source?.needs.find((name) => !given[name]);
  if (source && missing) throw new UserError(`${source.setting} is set, but ${missing} is not.`);
  if (/[^a-z0-9.-]/i.test(process.env.AZURE_TENANT_ID ?? ''))
    throw new UserError("AZURE_TENANT_ID must be a tenant's GUID or domain name.");
  try {
    // Making one sends nothing, and only the library knows which names it takes.
    new DefaultAzureCredential();
  } catch {
    const typed = JSON.stringify(process.env.AZURE_TOKEN_CREDENTIALS);
    throw new UserError(
      `AZURE_TOKEN_CREDENTIALS is ${typed}, but must be prod, dev or a credential's name, such as AzureCliCredential.`,
    );
  }
}

function reasonFor(error: Error & { errors?: Error[] }, transport: Fault | undefined): string {
  if (transport?.code === 'UntrustedCertificate') return `${transport.message}; name its CA in NODE_EXTRA_CA_CERTS`;
  if (transport) return transport.message;
  const messages = (error.errors ?? [error]).map(({ message }) => message);
  const refusal = /AADSTS\d+:.*?(?=\.\s|\.?$|\s+Trace ID)/m.exec(messages.join('\n'))?.[0];
  const first = messages.find((message) => !/ is unavailable\./.test(message)) ?? messages[0] ?? '';
  return refusal ?? first.replace(/\s*(To troubleshoot|See the troubleshooting)\b.*/g, '');
}

function signInError(cloud: Cloud, error: Error, transport: Fault | undefined): SignInError {
  const failed = `Could not sign in to ${cloud.name}`;
  const source = configuredSource()?.setting ?? (choice().endsWith('credential') && 'AZURE_TOKEN_CREDENTIALS');
  if (!source) {
    return new SignInError(
      `${failed}: run \`az login\`, or set AZURE_TENANT_ID, AZURE_CLIENT_ID and a credential such as AZURE_CLIENT_SECRET.`,
    );
  }
  const secret = process.env.AZURE_CLIENT_SECRET;
  const masked = (text: string): string => (secret ? text.replaceAll(secret, '***') : text);
  const { message } = new Fault('SignInFailed', masked(reasonFor(error, transport)));
  return new SignInError(`${failed} with ${source}: ${message.replace(/[.\s]+$/, '')}.`);
}

export function credentialFor(cloud: Cloud): TokenCredential {
  checkCredentialSettings();
  // When it exchanges a federated token as a managed identity, the library ignores `authorityHost`, but reads this.
  if (process.env.AZURE_FEDERATED_TOKEN_FILE) process.env.AZURE_AUTHORITY_HOST ||= cloud.authority;

  // The library sets no timeout, and its errors drop the cause when the network is at fault.
  let transport: Fault | undefined;
  const network = createDefaultHttpClient();
  const httpClient: HttpClient = {
    sendRequest: (request) =>
      network
        .sendRequest(Object.assign(request, { timeout: request.timeout || TIMEOUT_MS }))
        .catch((error: unknown) => {
          transport ??= faultOfError(error);
          throw error;
        }),
  };
  const options = {
    authorityHost: cloud.authority,
    // It would ask the public cloud about the authority that the settings have already settled.
    disableInstanceDiscovery: true,
    httpClient,
    retryOptions: { maxRetries: 1, retryDelayInMs: 500 },
  };
  // For this choice DefaultAzureCredential drops its options.
  const credential =
    choice() === MANAGED
      ? new ManagedIdentityCredential({ ...options, clientId: process.env.AZURE_CLIENT_ID || undefined })
      : new DefaultAzureCredential(options);
  return {
    getToken: (scopes, asked) => {
      transport = undefined;
      return credential.getToken(scopes, asked).catch((error: Error) => {
        throw signInError(cloud, error, transport);
      });
    },
  };
}
