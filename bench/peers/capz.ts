/** The calls that Cluster API Provider Azure makes: read the machine; then, for each role, read and create. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { v5 } from 'uuid';
import type { Machine, Tenant } from '../tenant.ts';

const AUTHORIZATION = 'providers/Microsoft.Authorization';

export async function capz({ sim, certificateFile }: Tenant, machines: Machine[], workers: number) {
  const agent = new Agent({ keepAlive: true, ca: readFileSync(certificateFile) });
  const headers = { authorization: `Bearer ${sim.token('capz')}` };

  /** Gives nothing for a read of what is not there. A throttled call waits as long as it is told to, and no longer. */
  async function call(method: string, path: string, body?: object) {
    const sent = request(sim.url + path, { method, agent, headers }).end(JSON.stringify(body));
    const [response] = await once(sent, 'response');
    const answer = await json(response);
    if (response.statusCode < 300) return answer;
    if (response.statusCode === 404 && method === 'GET') return undefined;
    if (response.statusCode !== 429) throw new Error(JSON.stringify(answer));
    await sleep(1000 * Number(response.headers['retry-after']));
    return call(method, path, body);
  }

  async function reconcile({ id, grants }: Machine) {
    const { principalId } = (await call('GET', `${id}?api-version=2024-03-01`)).identity;
    for (const { role, scope } of grants) {
      const path = `${scope}/${AUTHORIZATION}/roleAssignments/${v5(id + role, v5.URL)}?api-version=2022-04-01`;
      if (await call('GET', path)) continue;
      const roleDefinitionId = `/${AUTHORIZATION}/roleDefinitions/${role}`;
      await call('PUT', path, { properties: { principalId, roleDefinitionId, principalType: 'ServicePrincipal' } });
    }
  }

  await pLimit(workers)
    .map(machines, reconcile)
    .finally(() => agent.destroy());
}
