/** Makes the local app look like one that the template deployed. The caller `reader` may not list its keys. */
import { once } from 'node:events';
import { createServer } from 'node:https';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { reply } from '../../src/local/arm/http.ts';
import type { App } from './app.ts';
import { OWNER, SUB, type Tenant } from './tenant.ts';

export const HOME = `${SUB}/resourceGroups/rolecall-${OWNER}`;
const SITE = `${HOME}/providers/Microsoft.Web/sites/rolecall-abc`;
export const KEY = 'the-function-key';

export function useInstallation({ sim }: Tenant, app: App) {
  /** Stands for Azure's front end, which ends TLS and checks the key. */
  const seen = { redirects: false, listsKeys: true, asked: [] as unknown[] };
  const front = createServer(JSON.parse(process.env.TEST_CERTIFICATE!), async (request, response) => {
    seen.asked.push(request.headers['x-functions-key']);
    if (seen.redirects) return void response.writeHead(302, { location: '/elsewhere' }).end();
    if (request.headers['x-functions-key'] !== KEY) return void response.writeHead(401).end();
    const answer = await fetch(app.host.url + request.url);
    response.writeHead(answer.status).end(await answer.text());
  });
  const host = () => `127.0.0.1:${(front.address() as any).port}`;
  const site = (state: string) =>
    sim.addResource(SITE, { kind: 'functionapp,linux', properties: { defaultHostName: host(), state } } as any);

  beforeAll(() => once(front.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => front.close().closeAllConnections());
  beforeEach(() => {
    Object.assign(seen, { redirects: false, listsKeys: true, asked: [] });
    sim.put(`${HOME}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/rolecall-${OWNER}`);
    site('Running');
    sim.intercept(async (request, next) => {
      if (request.method !== 'POST' || request.path !== `${SITE}/host/default/listkeys`) return next();
      if (request.caller.name === 'reader' || !seen.listsKeys)
        return reply(403, { error: { code: 'AuthorizationFailed', message: 'No.' } });
      return reply(200, { masterKey: 'the-master-key', functionKeys: { default: KEY }, systemKeys: {} });
    });
  });

  return { seen, host, site };
}
