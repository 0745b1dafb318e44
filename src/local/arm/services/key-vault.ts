import { readToken, TENANT } from '../callers.ts';
import { page, Refusal, reply, type Call, type HttpResponse, type Route } from '../http.ts';
import type { SecretVersion } from '../vault-store.ts';

const AUDIENCE = 'https://vault.azure.net';

/** A client learns which token to bring from the refusal of its first request. */
function versionsOf({ state, headers, url, caller }: Call, name: string, right: 'get' | 'list'): SecretVersion[] {
  if (readToken(headers.authorization)?.audience !== AUDIENCE) {
    throw new Refusal(401, 'Unauthorized', 'AKV10000: Request is missing a Bearer or PoP token.', {
      'www-authenticate': `Bearer authorization="${url.origin}/${TENANT}", resource="${AUDIENCE}"`,
    });
  }
  if (state.vault.rights.get(caller.name)?.includes(right) === false)
    throw new Refusal(403, 'Forbidden', 'Caller is not authorized to perform action on resource.');
  return state.vault.secrets.get(name.toLowerCase()) ?? [];
}

const metadata = ({ url }: Call, name: string, { version, created }: SecretVersion): object => ({
  id: `${url.origin}/secrets/${name}/${version}`,
  attributes: { enabled: true, created, updated: created },
});

function list(call: Call, name: string): HttpResponse {
  return page(call, versionsOf(call, name, 'list'), (row) => metadata(call, name, row));
}

function get(call: Call, name: string, version?: string): HttpResponse {
  const row = versionsOf(call, name, 'get').findLast((it) => !version || it.version === version);
  if (!row)
    throw new Refusal(404, 'SecretNotFound', `A secret with (name/id) ${name} was not found in this key vault.`);
  return reply(200, { value: row.value, ...metadata(call, name, row) });
}

export const keyVaultRoutes: Route[] = [
  { service: 'other', method: 'GET', path: /^\/secrets\/([^/]+)\/versions$/i, answer: list },
  { service: 'other', method: 'GET', path: /^\/secrets\/([^/]+)(?:\/([^/]+))?$/i, answer: get },
];
