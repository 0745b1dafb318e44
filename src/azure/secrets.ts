/** Key Vault secrets, named by URL. */
import type { SecretClient } from '@azure/keyvault-secrets';
import type { Arm } from './arm.ts';
import type { Clients } from './clients.ts';
import { Fault } from './fault.ts';
import type { CallOptions } from './pacer.ts';
import { parameterFrom } from './secret-forms.ts';

const LOOPBACK = /^(localhost|127\.0\.0\.1|\[::1\])$/;
/** Follows the version of a secret that is not sent as stored. 0.1.0 sent such secrets unusable, and this renews them. */
const CONVERTED = '~';

export interface Secret {
  value: string;
  version: string;
}

function partsOf(url: string): { name: string; version?: string } {
  const [, , name = '', version] = new URL(url).pathname.split('/');
  return { name, version: version?.toLowerCase() };
}

async function clientFor(clients: Clients, { origin, hostname }: URL): Promise<SecretClient> {
  const sdk = await import('@azure/keyvault-secrets');
  const known = clients.vaults;
  const client =
    known.get(origin) ??
    new sdk.SecretClient(origin, clients.credential, {
      ...clients.options,
      // The SDK's own version is too new to count on in the sovereign clouds.
      serviceVersion: '7.4',
      // The check keeps a host from asking for another service's token. A simulator has no domain to pass it with.
      disableChallengeResourceVerification: LOOPBACK.test(hostname),
    });
  known.set(origin, client);
  return client;
}

async function request<T>(
  arm: Arm,
  url: string,
  send: (client: SecretClient, options: CallOptions) => Promise<T>,
): Promise<T | Fault> {
  const client = await clientFor(arm.clients, new URL(url));
  const answer = await arm.call('reads', url, (options) =>
    send(client, options).catch((error: NodeJS.ErrnoException & { statusCode?: number }) => {
      // The SDK's message quotes a reply that it cannot parse, secret and all.
      if (error.code === 'PARSE_ERROR') return new Fault('BadReply', "Key Vault's reply is not JSON.", 502);
      if (!error.message.startsWith('The challenge')) throw error;
      return new Fault('NotAVault', 'The host asked for a token that is not for its own domain, and got none.', 400);
    }),
  );
  return answer instanceof Fault && answer.status === 403 ? new Fault('VaultForbidden', answer.message, 403) : answer;
}

export async function readSecret(arm: Arm, url: string): Promise<Secret | Fault> {
  const { name, version } = partsOf(url);
  const secret = await request(arm, url, (client, options) => client.getSecret(name, { ...options, version }));
  if (secret instanceof Fault) return secret;
  if (!secret.value?.trim()) return new Fault('SecretEmpty', 'The secret has no value.', 400);
  return { value: secret.value, version: secret.properties.version?.toLowerCase() ?? '' };
}

/** A secret in the form that a service connection's parameter needs. */
export async function readParameter(arm: Arm, url: string, parameter: string): Promise<Secret | Fault> {
  const secret = await readSecret(arm, url);
  if (secret instanceof Fault) return secret;
  const value = parameterFrom(parameter, secret.value);
  return value === secret.value ? secret : { value, version: secret.version + CONVERTED };
}

/** Creation times are in whole seconds, so more than one version can be the newest. */
async function newestVersions(client: SecretClient, name: string, options: CallOptions): Promise<string[] | Fault> {
  let newest = { at: -1, versions: [] as string[] };
  for await (const { createdOn, version = '' } of client.listPropertiesOfSecretVersions(name, options)) {
    const at = createdOn?.getTime() ?? 0;
    if (at > newest.at) newest = { at, versions: [] };
    if (at === newest.at) newest.versions.push(version.toLowerCase());
  }
  return newest.versions.length > 0 ? newest.versions : new Fault('SecretNotFound', 'The secret has no version.', 404);
}

/**
 * The versions that may be the current one. `metadataOnly` needs no right to the value,
 * but pages through the secret's whole history where reading it takes one call.
 */
export async function currentVersions(
  arm: Arm,
  url: string,
  parameter: string,
  metadataOnly: boolean,
): Promise<string[] | Fault> {
  if (!metadataOnly) {
    const secret = await readParameter(arm, url, parameter);
    return secret instanceof Fault ? secret : [secret.version];
  }
  const { name, version } = partsOf(url);
  const versions = version
    ? [version]
    : await request(arm, url, (client, options) => newestVersions(client, name, options));
  return versions instanceof Fault ? versions : versions.flatMap((each) => [each, each + CONVERTED]);
}
