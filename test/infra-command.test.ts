import { describe, expect, it } from 'vitest';
import { useLocalApp } from './rigs/app.ts';
import { grantGeneratedRights, valuesIn } from './rigs/rights.ts';
import { BLOB_READER, GROUP, on, OWNER, SUB, SUB2, useTenant, vm, WEB, webRule } from './rigs/tenant.ts';

const tenant = useTenant();
const { sim, cli, policy, held } = tenant;
const app = useLocalApp(tenant);

const grant = (role: string, more = {}) => ({ role, scope: '${resourceGroupId}', ...more });
const guid = (subscription: string) => subscription.split('/')[2];

/** The status that the app's own token gets for an assignment that Rolecall would never make. */
async function tryAssigning(role: string, principalType: 'User' | 'ServicePrincipal', scope = GROUP) {
  const path = `${scope}/providers/Microsoft.Authorization`;
  const properties = {
    roleDefinitionId: `${SUB}/providers/Microsoft.Authorization/roleDefinitions/${sim.role(role).guid}`,
    principalId: sim.addPrincipal(principalType),
    principalType,
  };
  const reply = await fetch(`${sim.url}${path}/roleAssignments/${crypto.randomUUID()}?api-version=2022-04-01`, {
    method: 'PUT',
    headers: { authorization: `Bearer ${sim.token('app')}` },
    body: JSON.stringify({ properties }),
  });
  return reply.status;
}

describe('under the generated rights, the app', () => {
  it.each([
    ['subscription', () => SUB],
    ['resource group', () => GROUP],
    ['management group', () => (sim.addSubscription(SUB, 'corp'), sim.addManagementGroup('corp'))],
  ])('grants and revokes in a %s', async (_level, scope) => {
    policy({ scopes: [scope()], rules: [webRule(grant(BLOB_READER))] });
    expect((await grantGeneratedRights(tenant)).subscriptions).toEqual([{ id: guid(SUB) }]);
    const { principalId: own } = sim.put(vm('a'), WEB);
    await app.deliver();
    expect(held(own)).toEqual([on(BLOB_READER, GROUP)]);
    sim.retag(vm('a'), {});
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', findings: [] });
    expect(held(own)).toEqual([]);
  });

  it('can assign no other role, to no person, and nowhere else', async () => {
    policy({ scopes: [GROUP] });
    await grantGeneratedRights(tenant);
    expect(await tryAssigning('Reader', 'ServicePrincipal')).toBe(201);
    expect(await tryAssigning('Owner', 'ServicePrincipal')).toBe(403);
    expect(await tryAssigning('Reader', 'User')).toBe(403);
    expect(await tryAssigning('Reader', 'ServicePrincipal', SUB)).toBe(403);
  });

  it.each([
    ['names another role', [webRule(grant('AcrPull'))]],
    ['is emptied', []],
  ])('can revoke a role but no longer assign it, once the policy %s', async (_change, rules) => {
    const { principalId: own } = sim.put(vm('a'), WEB);
    await app.deliver();
    policy({ rules });
    await grantGeneratedRights(tenant);
    expect(await tryAssigning('Reader', 'ServicePrincipal')).toBe(403);
    expect((await app.sweep()).status).toBe('succeeded');
    expect(held(own)).not.toContain(on('Reader', GROUP));
    expect((await grantGeneratedRights(tenant)).condition).not.toContain(sim.role('Reader').guid);
  });

  it('reads a management group that only `match.in` names, and can assign nothing there', async () => {
    const corp = sim.addManagementGroup('corp');
    sim.addSubscription(SUB, 'corp');
    sim.addSubscription(SUB2, 'corp');
    policy({ rules: [webRule(undefined, { in: corp })] });
    const { readOnlyScopes, subscriptions } = await grantGeneratedRights(tenant);
    expect([readOnlyScopes, subscriptions]).toEqual([[corp.toLowerCase()], [{ id: guid(SUB) }]]);
    const { principalId: own } = sim.put(vm('a'), WEB);
    await app.deliver();
    expect(held(own)).toEqual([on('Reader', GROUP)]);
    expect(await tryAssigning('Reader', 'ServicePrincipal', SUB2)).toBe(403);
  });

  it("assigns the policy's own role, named in the condition before it existed", async () => {
    const roles = [{ name: 'Snapshot Taker', scope: SUB, actions: ['Microsoft.Compute/snapshots/write'] }];
    policy({ roles, rules: [webRule(grant('Snapshot Taker'))] });
    await grantGeneratedRights(tenant);
    expect((await cli(['apply', '--yes'])).code).toBe(0);
    const { principalId: own } = sim.put(vm('a'), WEB);
    await app.deliver();
    expect(held(own)).toEqual([on('Snapshot Taker', GROUP)]);
  });

  it.each([
    ['has no grants', { rules: [] }],
    ['only audits', { mode: 'audit' }],
  ])('is only a Reader when the policy %s', async (_kind, content) => {
    policy(content);
    sim.put(vm('a'), WEB);
    await grantGeneratedRights(tenant);
    expect(held(sim.caller('app').objectId)).toEqual([on('Reader', SUB)]);
    expect((await app.sweep()).status).toBe('succeeded');
  });

  it('configures SQL servers through a custom role, and can assign nothing', async () => {
    const server = `${GROUP}/providers/Microsoft.Sql/servers/db`;
    const sql = { admin: { login: 'dba', sid: crypto.randomUUID() }, entraOnly: true, tags: { team: 'data' } };
    policy({ rules: [{ name: 'sql', match: { in: SUB, types: 'sqlServer' }, sql }] });
    sim.put(server);
    const { actions, condition } = await grantGeneratedRights(tenant);
    expect([condition, actions.includes('Microsoft.Sql/servers/write')]).toEqual(['', false]);
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', findings: [] });
    expect(sim.resource(server)?.tags).toEqual({ team: 'data' });
    expect((await cli(['plan', '--exit-code'])).code).toBe(0);
  });

  it('can never assign Owner, even if the policy grants it', async () => {
    policy({ rules: [webRule([grant('Owner', { privileged: true }), grant('Contributor', { privileged: true })])] });
    await grantGeneratedRights(tenant);
    expect(await tryAssigning('Owner', 'ServicePrincipal')).toBe(403);
    expect(await tryAssigning('Contributor', 'ServicePrincipal')).toBe(201);
    expect((await cli(['infra'])).stderr).toMatch(/Contributor is privileged.*\n.*never allowed to assign Owner/);
  });
});

describe('rolecall infra', () => {
  const addTopic = (group: string, more = {}) => {
    const id = `${SUB}/resourceGroups/${group}/providers/Microsoft.EventGrid/systemTopics/events`;
    sim.addResource(id, { properties: { source: SUB, topicType: 'Microsoft.Resources.Subscriptions' }, ...more });
    return id;
  };

  it('needs only Reader, writes nothing, and passes its options on', async () => {
    sim.assign({ scope: SUB, role: 'Reader', principalId: sim.restrict('person') });
    const { json } = await cli(['infra', '--hosting', 'premium', '--audit-topic', '--alert-email', 'ops@example.com']);
    expect(valuesIn(json)).toMatchObject({ hosting: 'premium', auditTopic: true, alertEmails: ['ops@example.com'] });
    expect(tenant.writes()).toEqual([]);
  });

  it("reuses someone else's system topic, and says if it needs an identity", async () => {
    const existingTopic = addTopic('shared');
    const { json, stderr } = await cli(['infra']);
    expect(valuesIn(json).subscriptions).toEqual([{ id: guid(SUB), existingTopic }]);
    expect(stderr).toContain('az eventgrid system-topic update');
  });

  it('says on stderr what no template can give, as does `doctor`', async () => {
    const auth = { type: 'kubeconfig', kubeconfig: `${sim.url}/secrets/config` };
    const serviceConnection = { organization: `${sim.url}/example`, project: 'Shop', name: 'aks', auth };
    policy({ rules: [{ name: 'aks', match: { in: SUB, types: 'managedCluster' }, serviceConnection }] });
    const steps = /Endpoint Administrators[^]*Key Vault Secrets User on https:/;
    expect(await cli(['infra'])).toMatchObject({ code: 0, stderr: expect.stringMatching(steps) });
    expect((await cli(['doctor'])).stdout).toMatch(steps);
  });

  it('prints the same parameters once they are deployed', async () => {
    const before = await cli(['infra']);
    addTopic(`rolecall-${OWNER}-events`);
    await grantGeneratedRights(tenant);
    expect((await cli(['infra'])).stdout).toBe(before.stdout);
  });

  it('finds a custom role that is assignable only in the group that a rule names', async () => {
    const role = sim.defineRole({ name: 'Narrow', assignableScopes: [GROUP], actions: ['*/read'] });
    policy({ rules: [webRule(grant('Narrow'), { in: GROUP })] });
    expect(valuesIn((await cli(['infra'])).json).condition).toContain(role.guid);
  });

  it.each([
    ['a role does not exist', 'RoleNotFound', () => policy({ rules: [webRule(grant('Raeder'))] })],
    [
      'a role is privileged without saying so',
      'privileged: true',
      () => {
        sim.defineRole({ name: 'Sly', assignableScopes: [SUB], actions: ['Microsoft.Authorization/*'] });
        policy({ rules: [webRule(grant('Sly'))] });
      },
    ],
    [
      'what is held cannot be listed',
      'could not be listed',
      () => sim.fault({ path: /roleAssignments$/, status: 403 }),
    ],
    [
      'the roles overflow a condition',
      'limit of 8 KB',
      () => {
        const roles = Array.from({ length: 110 }, (_, n) => ({ name: `R${n}`, scope: SUB, actions: ['*/read'] }));
        policy({ roles, rules: roles.map(({ name }) => ({ ...webRule(grant(name)), name })) });
      },
    ],
  ])('prints no parameters when %s', async (_cause, said, arrange) => {
    arrange();
    expect(await cli(['infra'])).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining(said) });
  });
});
