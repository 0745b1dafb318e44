import { createHttpHeaders, type PipelineRequest } from '@azure/core-rest-pipeline';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { Arm } from '../src/azure/arm.ts';
import { Clients } from '../src/azure/clients.ts';
import { parseCloud, type Cloud } from '../src/azure/cloud.ts';
import { readSecret } from '../src/azure/secrets.ts';
import { useLocalApp } from './rigs/app.ts';
import { base64, CA, cluster, KUBECONFIG, PLANTED, TOKEN, useDevOps } from './rigs/devops.ts';
import { grantGeneratedRights } from './rigs/rights.ts';
import { GROUP, SUB, SUB2, useTenant, vm, WEB, webRule } from './rigs/tenant.ts';

const tenant = useTenant();
const { sim } = tenant;
const app = useLocalApp(tenant);
const { secret, auths, rule, cli, connections } = useDevOps(tenant, app);

const SHOP = cluster('shop');
const ELSEWHERE = `${SUB}/resourceGroups/elsewhere`;
const DEPLOY = { tags: { deploy: 'yes' } };
const TYPES = ['serviceAccount', 'kubeconfig', 'azureSubscription'] as const;
const HOUR = 3_600_000;

/** Marks outlive releases, so this text must not change. */
const MARK =
  'rolecall:1 {"owner":"test-1a2b","resource":"/subscriptions/11111111-2222-4333-8444-555555555555/resourceGroups/web-a' +
  '/providers/Microsoft.ContainerService/managedClusters/shop","rule":"aks","project":"3cca5bb2-c91d-4d77-8e44-a18a20abd8ef",' +
  '"created":"TIME","secrets":"5985e1752c7c46ca856d5d1ef2d8412b 84abc6c22bcb478d849c063d984d9646"}';

const use = (...rules: object[]) => tenant.policy({ rules });
const methods = () => tenant.writes().map(({ method }) => method);
const names = () => connections().map(({ name }) => name);
const codes = ({ findings }: { findings: { code: string }[] }) => findings.map(({ code }) => code);
const outsideCalls = () => sim.requests.filter(({ path }) => /_apis|^\/secrets/.test(path));

function only() {
  expect(connections()).toHaveLength(1);
  return connections()[0]!;
}

/** Lets the app make its connections, ages them, and returns the first one's id. */
async function established() {
  await app.deliver();
  app.skip(HOUR);
  sim.clearRequests();
  return connections()[0]!.id;
}

beforeEach(() => void sim.put(SHOP, DEPLOY));

describe('creating', () => {
  test('a cluster gets its connection, with an audit record and this mark', async () => {
    await app.deliver();
    const { description, ...rest } = only();
    expect(rest).toMatchObject({
      name: 'aks-shop',
      type: 'kubernetes',
      url: 'https://shop-dns.hcp.westeurope.azmk8s.io',
      authorization: { scheme: 'Token', parameters: { apiToken: TOKEN, serviceAccountCertificate: CA } },
      data: { authorizationType: 'ServiceAccount', acceptUntrustedCerts: 'false' },
    });
    expect(description!.replace(/\d{4}-\d\d-\d\dT[\d:.]{12}Z/, 'TIME')).toBe(
      MARK.replace(/}$/, ',"tags":"deploy","values":"ba87142089ca"}'),
    );
    expect(app.logged('change')).toMatchObject([
      { kind: 'connection', action: 'create', resource: SHOP, what: 'service connection aks-shop', rule: 'aks' },
    ]);
  });

  test('a connection that an earlier release marked is recognised, and its mark brought up to date', async () => {
    await established();
    only().description = MARK.replace('TIME', '2025-01-02T03:04:05.000Z');
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 1 } });
    expect(methods()).toEqual(['PUT']);
  });

  test("a kubeconfig is sent with its current context, or with the policy's", async () => {
    const parametersWith = async (context?: string) => {
      use(rule({ auth: { ...auths.kubeconfig(), context } }));
      await app.sweep();
      return only().authorization.parameters;
    };
    expect(await parametersWith('${name}-ci')).toEqual({ kubeconfig: KUBECONFIG, clusterContext: 'shop-ci' });
    expect(await parametersWith()).toEqual({ kubeconfig: KUBECONFIG, clusterContext: 'shop-admin' });
    expect(only().data.authorizationType).toBe('Kubeconfig');
  });

  test('a connection by subscription names the cluster, and reads no vault', async () => {
    use(rule({ auth: { type: 'azureSubscription', namespace: 'shop' } }));
    await app.deliver();
    expect(only()).toMatchObject({
      authorization: {
        scheme: 'Kubernetes',
        parameters: { azureEnvironment: 'AzureCloud', azureTenantId: sim.tenantId },
      },
      data: { authorizationType: 'AzureSubscription', clusterId: SHOP, namespace: 'shop', clusterAdmin: 'false' },
    });
    expect(sim.requests.filter(({ path }) => path.startsWith('/secrets'))).toEqual([]);
  });

  test('a cluster that is being created is waited for, and a private one is reached by its private name', async () => {
    sim.put(SHOP, { properties: { provisioningState: 'Creating', fqdn: undefined, privateFQDN: 'shop.private' } });
    await app.send();
    await app.host.advance(300_000);
    expect(names()).toEqual([]);
    sim.put(SHOP, { properties: { provisioningState: 'Succeeded' } });
    await app.host.settled();
    expect(only().url).toBe('https://shop.private');
  });

  test('a cluster whose creation failed gets none, and one that fails later keeps its own', async () => {
    await established();
    for (const id of [SHOP, cluster('shop2')]) sim.put(id, { ...DEPLOY, properties: { provisioningState: 'Failed' } });
    expect(codes(await app.sweep())).toEqual(['ClusterNotReady']);
    expect(names()).toEqual(['aks-shop']);
  });

  test('the audit record waits until Azure DevOps has set the connection up', async () => {
    sim.state.devOps.setUpMs = 60_000;
    await app.send();
    await app.host.advance(20_000);
    expect([names(), app.logged('change')]).toEqual([['aks-shop'], []]);
    await app.host.settled();
    expect(app.logged('change')).toMatchObject([{ action: 'create' }]);
    expect(methods()).toEqual(['POST']);
  });

  test('a set-up that fails is a failure, and the next sweep tries again in place', async () => {
    Object.assign(sim.state.devOps, { setUpMs: 5000, setUpFails: true });
    expect(await app.sweep()).toMatchObject({
      status: 'failed',
      changes: [{ action: 'create' }],
      findings: [{ code: 'ConnectionFailed' }],
    });
    sim.state.devOps.setUpFails = false;
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', changes: [{ why: 'its set-up failed' }] });
    expect(methods()).toEqual(['POST', 'PUT']);
  });

  test.each([409, 500] as const)(
    'a lost reply makes no twin, when a taken name answers %i',
    async (duplicateStatus) => {
      sim.state.devOps.duplicateStatus = duplicateStatus;
      sim.fault({ method: 'POST', afterEffect: true, drop: true, times: 1 });
      expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { create: 1 } });
      expect([names(), methods()]).toEqual([['aks-shop'], ['POST', 'POST']]);
    },
  );

  test('overlapping runs make one connection', async () => {
    sim.options.writeMs = 200;
    const results = await Promise.all([app.reconcile(SHOP), app.sweep()]);
    expect(results.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(names()).toEqual(['aks-shop']);
  });
});

describe.each(TYPES)('with %s', (type) => {
  test('acceptUntrustedCerts is false by default, and follows the policy and not a person', async () => {
    use(rule({ auth: auths[type]() }));
    const id = await established();
    const { authorization } = structuredClone(only());
    expect(only().data.acceptUntrustedCerts).toBe('false');

    use(rule({ auth: auths[type](), acceptUntrustedCerts: true }));
    await app.sweep();
    expect(only().data.acceptUntrustedCerts).toBe('true');
    delete only().data.acceptUntrustedCerts;
    expect((await app.sweep()).changes).toMatchObject([{ why: 'it differs in acceptUntrustedCerts' }]);
    // The simulator erases a secret that an update leaves out.
    expect(only()).toMatchObject({ id, authorization, data: { acceptUntrustedCerts: 'true' } });
  });

  test('a second run writes nothing', async () => {
    use(rule({ auth: auths[type]() }));
    await established();
    expect(await app.sweep()).toMatchObject({ findings: [], counts: { unchanged: 1 } });
    await app.reconcile(SHOP);
    expect(methods()).toEqual([]);
  });
});

describe('updating', () => {
  test("a person's changes of name and address are mended in place, and their sharing stays", async () => {
    const id = await established();
    const share = { projectReference: { id: sim.state.devOps.addProject('Other') }, name: 'borrowed' };
    Object.assign(only(), { name: 'mine', url: 'https://elsewhere' }).serviceEndpointProjectReferences.push(share);
    expect((await app.sweep()).changes).toMatchObject([{ action: 'update', why: 'it differs in url, name' }]);
    expect(only()).toMatchObject({ id, name: 'aks-shop', serviceEndpointProjectReferences: [{}, share] });
  });

  test('an update that Azure DevOps accepts and ignores is a failure', async () => {
    await established();
    use(rule({ acceptUntrustedCerts: true }));
    sim.fault({ method: 'PUT', body: only() });
    const message = expect.stringContaining('did not keep its acceptUntrustedCerts');
    expect(await app.sweep()).toMatchObject({ changes: [], findings: [{ level: 'failed', message }] });
  });

  test('a new name or way of signing in keeps the id', async () => {
    const id = await established();
    use(rule({ name: 'k8s-${name}', auth: auths.kubeconfig() }));
    await app.sweep();
    expect(only()).toMatchObject({ id, name: 'k8s-shop', authorization: { parameters: { kubeconfig: KUBECONFIG } } });
  });

  test("a tag that chooses the name does not carry one connection's permissions over to another", async () => {
    use(rule({ name: 'aks-${tags.deploy}' }, { tags: { deploy: ['yes', 'prod'] } }));
    const id = await established();
    sim.retag(SHOP, { deploy: 'prod' });
    await app.deliver();
    expect(names()).toEqual(['aks-prod']);
    expect(only().id).not.toBe(id);
  });

  test('a cluster that is made again keeps its connection, at the new address', async () => {
    const id = await established();
    sim.delete(SHOP);
    sim.put(SHOP, { ...DEPLOY, properties: { fqdn: 'new.example' } });
    await app.deliver();
    expect(only()).toMatchObject({ id, url: 'https://new.example' });
  });

  test.each([
    ['a sweep', () => app.sweep()],
    ['a run for its old id', () => app.reconcile(SHOP)],
    ['a run for its new id', () => app.reconcile(cluster('shop', ELSEWHERE))],
  ])('a moved cluster keeps its connection through %s', async (_, run) => {
    use(rule({ name: '${resourceGroup}-${name}' }));
    const id = await established();
    const moved = sim.move(SHOP, ELSEWHERE);
    expect(await run()).toMatchObject({ status: 'succeeded' });
    expect(only()).toMatchObject({ id, name: 'elsewhere-shop', description: expect.stringContaining(moved) });
    expect(methods()).toEqual(['PUT']);
  });

  test('a cluster that replaces another under one name takes over, once the first is known to be gone', async () => {
    use(rule({ name: 'production' }));
    await app.deliver();
    const { id, url } = only();
    sim.delete(SHOP);
    sim.put(cluster('shop2'), DEPLOY);
    expect(codes(await app.sweep())).toEqual(['NameInUse', 'TooYoung']);
    expect(only().url).toBe(url);
    app.skip(HOUR);
    await app.reconcile(SHOP);
    expect(only()).toMatchObject({ id, url: 'https://shop2-dns.hcp.westeurope.azmk8s.io' });
  });
});

describe('secrets', () => {
  test('a rotated secret updates the connection once, and the other is sent again', async () => {
    await established();
    sim.state.vault.set('token', `${PLANTED}-rotated`);
    expect((await cli('plan')).stdout).toContain(`${secret('token')} has another version`);
    await app.sweep();
    await app.sweep();
    expect(only().authorization.parameters).toEqual({
      apiToken: base64(`${PLANTED}-rotated`),
      serviceAccountCertificate: CA,
    });
    expect(methods()).toEqual(['PUT']);
  });

  test('a URL that names a version does not follow rotation', async () => {
    const version = sim.state.vault.set('token', `${PLANTED}-pinned`);
    use(rule({ auth: { ...auths.serviceAccount(), token: secret(`token/${version}`) } }));
    sim.state.vault.set('token', `${PLANTED}-later`);
    await established();
    await app.sweep();
    expect([only().authorization.parameters.apiToken, methods()]).toEqual([base64(`${PLANTED}-pinned`), []]);
  });

  test('a secret that does not exist yet is waited for', async () => {
    use(rule({ auth: { ...auths.serviceAccount(), token: secret('${name}-token') } }));
    expect((await cli('plan', '--output', 'json')).json.findings).toMatchObject([
      { level: 'waiting', code: 'SecretNotFound' },
    ]);
    await app.send();
    await app.host.advance(300_000);
    expect(names()).toEqual([]);
    sim.state.vault.set('shop-token', TOKEN);
    await app.host.settled();
    expect(only().authorization.parameters.apiToken).toBe(TOKEN);
  });

  test('a secret that cannot be read leaves the connection as it is', async () => {
    await established();
    only().url = 'https://elsewhere';
    sim.state.vault.rights.set('app', []);
    const remedy = expect.stringContaining('Key Vault Secrets User');
    expect(await app.sweep()).toMatchObject({ status: 'failed', findings: [{ remedy }, { remedy }] });
    expect(methods()).toEqual([]);
  });

  test('a plan reads no value, finds the newest of many versions, and copes with no right to the vault', async () => {
    sim.options.pageSize = 3;
    for (let count = 0; count < 10; count++) sim.state.vault.set('token', TOKEN);
    await established();
    sim.state.vault.rights.set('person', ['list']);
    expect((await cli('plan', '--output', 'json')).json).toMatchObject({ changes: [], findings: [] });

    sim.state.vault.rights.set('person', []);
    sim.put(cluster('shop2'), DEPLOY);
    const { code, stdout } = await cli('plan');
    expect(stdout).toContain('+ service connection aks-shop2');
    expect(stdout).toContain('cannot tell whether');
    expect(code).toBe(0);
    expect(sim.requests.filter(({ path }) => path.startsWith('/secrets') && !path.endsWith('/versions'))).toEqual([]);
  });

  test.each([400, 403, 500, 200])('an answer of %i that quotes the request leaks nothing', async (status) => {
    sim.intercept(async (request, next) => {
      if (request.method !== 'POST' || request.isSignIn) return next();
      const message = `TF400898: ${request.body.slice(request.body.indexOf(PLANTED))}`;
      return { status, headers: {}, body: status === 200 ? message : JSON.stringify({ typeKey: TOKEN, message }) };
    });
    const { code, stdout } = await cli('apply', '--yes', '--timeout', '1');
    expect(stdout).toContain(status === 200 ? 'not JSON' : `answered ${status} TF400898`);
    expect(code).toBe(1);
    if (status === 400) expect(await app.sweep()).toMatchObject({ status: 'failed' });
  });

  test("a vault's reply that is cut short leaks nothing", async () => {
    sim.fault({ path: /^\/secrets/, body: `{"value":"${TOKEN}` });
    expect((await cli('apply', '--yes', '--timeout', '1')).stdout).toContain("Key Vault's reply is not JSON");
  });

  test("a vault gets a token only for its own domain's audience", async () => {
    const getToken = vi.fn(async () => ({ token: 'token', expiresOnTimestamp: Date.now() + HOUR }));
    const read = (resource: string) => {
      const challenge = createHttpHeaders({ 'www-authenticate': `Bearer resource="${resource}"` });
      const bodyAsText = JSON.stringify({ id: 'https://kv.vault.invalid/secrets/token/1', value: 'value' });
      const sendRequest = async (request: PipelineRequest) =>
        request.headers.has('authorization')
          ? { request, status: 200, headers: createHttpHeaders(), bodyAsText }
          : { request, status: 401, headers: challenge };
      const clients = new Clients(parseCloud(undefined) as Cloud, { getToken }, { sendRequest });
      return readSecret(new Arm(clients), 'https://kv.vault.invalid/secrets/token');
    };
    expect(await read('https://management.invalid')).toMatchObject({ code: 'NotAVault' });
    expect(getToken).not.toHaveBeenCalled();
    expect(await read('https://vault.invalid')).toEqual({ value: 'value', version: '1' });
  });
});

describe('deleting', () => {
  test.each([
    ['is deleted', () => sim.delete(SHOP), 'the resource is gone'],
    ['stops matching', () => sim.retag(SHOP, {}), 'no rule matches any more'],
  ])('a cluster that %s loses its connection', async (_, change, why) => {
    await established();
    change();
    await app.deliver();
    expect(names()).toEqual([]);
    expect(app.logged('change').at(-1)).toMatchObject({ action: 'delete', resource: SHOP, rule: 'aks', why });
  });

  test('a young connection outlives its cluster until a later sweep', async () => {
    await app.deliver();
    sim.delete(SHOP);
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', findings: [{ code: 'TooYoung' }] });
    app.skip(HOUR);
    await app.sweep();
    expect(names()).toEqual([]);
  });

  test('a sweep finds the connection of a cluster in a subscription that no rule reaches any more', async () => {
    await established();
    sim.addSubscription(SUB2);
    tenant.policy({ scopes: [SUB, SUB2], rules: [rule({}, { in: SUB2 })] });
    expect((await cli('plan')).stdout).toContain('- service connection aks-shop');
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 1 } });
    expect((await cli('apply', '--yes', '--approve-revocations')).code).toBe(0);
    expect(methods()).toEqual(['DELETE']);
  });

  test("a cluster outside the policy's scopes keeps its connection until a person approves", async () => {
    await established();
    sim.addSubscription(SUB2);
    tenant.policy({ scopes: [SUB2], rules: [rule({}, { in: SUB2 })] });
    expect(codes(await app.sweep())).toEqual(['NeedsApproval']);
    await cli('apply', '--yes', '--approve-revocations');
    expect(names()).toEqual([]);
  });

  test.each([
    ['the listing of clusters is forbidden', { path: /managedClusters$/, status: 403 }],
    ['the listing still shows the cluster', { path: /managedClusters$/, body: { value: [{ id: SHOP, ...DEPLOY }] } }],
    ['the cluster cannot be read', { path: /managedClusters\/shop$/, status: 403 }],
    ['the connections cannot be listed', { path: /endpoints$/, status: 403 }],
    ['another subscription, where it may have moved, cannot be listed', { path: /2222-2222.*Clusters$/, status: 403 }],
  ])('nothing is deleted when %s', async (_, fault) => {
    sim.addSubscription(SUB2);
    tenant.policy({ scopes: [SUB, SUB2], rules: [rule({}, { in: [SUB, SUB2] })] });
    await established();
    sim.delete(SHOP);
    const mend = sim.fault(fault);
    await app.deliver();
    await app.sweep();
    expect(methods()).toEqual([]);
    mend();
    await app.sweep();
    expect(names()).toEqual([]);
  });

  test.each([[[]], [[{ id: SHOP, tags: {} }]]])('a wrong listing, %j, is caught by a direct read', async (value) => {
    await established();
    sim.fault({ path: /managedClusters$/, body: { value } });
    await app.sweep();
    expect(methods()).toEqual([]);
  });

  test('the brake holds a slip in the policy, until a person approves', async () => {
    sim.put(cluster('shop2'), DEPLOY);
    await established();
    tenant.policy({ maxRevoke: 1, rules: [rule({}, { tags: { deploy: 'yess' } })] });
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 2, delete: 0 } });
    await cli('apply', '--yes', '--approve-revocations');
    expect(names()).toEqual([]);
  });

  test('a shared connection is left alone in the other project, and deleted from both in the end', async () => {
    await established();
    only().serviceEndpointProjectReferences.push({ projectReference: { id: sim.state.devOps.addProject('Other') } });
    use(rule(), rule({ project: 'Other' }, { names: 'other*' }, 'other'));
    await app.sweep();
    expect(methods()).toEqual([]);
    sim.delete(SHOP);
    await app.deliver();
    expect(names()).toEqual([]);
  });

  test('one project under two spellings is one project', async () => {
    use(rule(), rule({ project: sim.state.devOps.projectId('Shop'), name: 'second' }, {}, 'second'));
    await established();
    expect(await app.sweep()).toMatchObject({ counts: { unchanged: 2, delete: 0 } });
  });

  test("destroy deletes ours and no one else's, and adopt does nothing", async () => {
    sim.put(cluster('shop2'), DEPLOY);
    expect((await cli('adopt', '--yes')).code).toBe(0);
    expect(outsideCalls()).toEqual([]);
    await established();
    const theirs = connections()[0]!;
    theirs.description = theirs.description!.replace('test-1a2b', 'another');
    expect((await cli('destroy', '--yes')).code).toBe(0);
    expect(names()).toEqual([theirs.name]);
  });
});

describe('conflicts', () => {
  test.each([
    ['made by hand', () => (only().description = 'Ask the platform team')],
    ['of another owner', () => (only().description = only().description!.replace('test-1a2b', 'another'))],
    ['of a later release', () => (only().description = only().description!.replace('rolecall:1', 'rolecall:2'))],
    ['shown only in outline', () => (only().shows = 'outline')],
    ['not shown at all', () => (only().shows = 'nothing')],
  ])('a connection of the same name that is %s is never changed or deleted', async (_, disown) => {
    await established();
    disown();
    only().url = 'https://theirs';
    const before = structuredClone(only());
    expect(await app.sweep()).toMatchObject({ status: 'failed', findings: [{ resource: SHOP, code: 'Conflict' }] });
    sim.delete(SHOP);
    await app.sweep();
    expect(only()).toEqual(before);
  });

  test('two rules that want different connections of one name get neither, unless they agree', async () => {
    use(rule(), rule({ acceptUntrustedCerts: true }, {}, 'lax'));
    expect(codes(await app.sweep())).toEqual(['Conflict', 'Conflict']);
    expect(names()).toEqual([]);
    use(rule(), rule({}, {}, 'same'));
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { create: 1 } });
  });

  test('a second cluster cannot take a name in use, nor stop its rotation', async () => {
    await established();
    const twin = sim.put(cluster('shop', ELSEWHERE), { ...DEPLOY, properties: { fqdn: 'twin.example' } }).id;
    sim.state.vault.set('token', `${PLANTED}-rotated`);
    expect((await app.reconcile(twin)).findings).toMatchObject([{ resource: twin, code: 'Conflict' }]);
    expect(only()).toMatchObject({
      url: 'https://shop-dns.hcp.westeurope.azmk8s.io',
      authorization: { parameters: { apiToken: base64(`${PLANTED}-rotated`) } },
    });
  });
});

describe('Azure DevOps', () => {
  test.each([203, 302, 401] as const)(
    'answering %i is a failed sign-in with a remedy, and grants go ahead',
    async (status) => {
      sim.state.devOps.strangers.add('app');
      sim.state.devOps.strangerStatus = status;
      use(rule(), webRule());
      const { principalId } = sim.put(vm('web1'), WEB);
      const remedy = expect.stringContaining("Add the caller's identity to the organization");
      expect(await app.sweep()).toMatchObject({ status: 'failed', findings: [{ code: 'DevOpsSignInFailed', remedy }] });
      expect(sim.requests.filter(({ path }) => path.includes('_signin'))).toEqual([]);
      expect(tenant.held(principalId)).toHaveLength(1);
    },
  );

  test('a sign-in page in answer to a write is not a success', async () => {
    sim.fault({ method: 'POST', status: 203, body: '<html>Sign In</html>' });
    expect(await app.sweep()).toMatchObject({
      changes: [],
      findings: [{ resource: SHOP, code: 'DevOpsSignInFailed' }],
    });
  });

  test('a missing project is named, and the cluster keeps what it has in another', async () => {
    await established();
    use(rule({ project: 'Shopp/?#' }), rule({}, { names: 'other*' }, 'other'));
    expect(await app.sweep()).toMatchObject({ status: 'failed' });
    use(rule({ project: 'Shopp' }), rule({}, { names: 'other*' }, 'other'));
    expect((await app.sweep()).findings).toMatchObject([
      { resource: `${sim.url}/example/Shopp`, code: 'ProjectNotFound' },
      { resource: expect.stringMatching(/shop$/), code: 'NotReplaced' },
    ]);
    expect(methods()).toEqual([]);
  });

  test('a request to slow down that comes with a success is honoured on the next call', async () => {
    const body = { id: sim.state.devOps.projectId('Shop') };
    sim.fault({ path: /_apis\/projects/, body, headers: { 'retry-after': '30' }, times: 1 });
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { create: 1 } });
    const [first, second] = outsideCalls();
    expect(second!.time - first!.time).toBeGreaterThanOrEqual(30_000);
  });

  test('is not called for a policy without connections, nor for an event about a machine', async () => {
    await app.reconcile(sim.put(vm('web1'), WEB).id);
    use(webRule({ role: 'Reader', scope: GROUP, identity: 'kubelet' }, { types: 'managedCluster', ...DEPLOY }));
    await app.deliver();
    await app.sweep();
    expect(sim.assignments()).toHaveLength(1);
    expect(outsideCalls()).toEqual([]);
  });
});

test('plan and explain show the connection, and apply makes it', async () => {
  for (const args of [['plan'], ['explain', SHOP]])
    expect((await cli(...args)).stdout).toContain(
      `+ service connection aks-shop  (rule aks)\n      on ${sim.url}/example/Shop`,
    );
  expect(methods()).toEqual([]);
  expect((await cli('apply', '--yes')).code).toBe(0);
  expect(names()).toEqual(['aks-shop']);
});

describe('rights', () => {
  test.each(['infra', 'doctor'])('%s lists what must be given by hand, if the policy needs it', async (command) => {
    const said = async () =>
      Object.values(await cli(command))
        .filter((it) => typeof it === 'string')
        .join();
    const text = await said();
    expect(text).toContain(`Endpoint Administrators groups of ${sim.url}/example/Shop`);
    expect(text).toContain(`Key Vault Secrets User on ${sim.url}`);
    use(webRule());
    expect(await said()).not.toMatch(/DevOps|Key Vault/);
  });

  test('doctor finds an identity that the organization does not know', async () => {
    sim.state.devOps.strangers.add('person');
    expect((await cli('doctor')).stdout).toMatch(/FAIL.*did not accept the sign-in/);
  });

  test("a cluster's grant and connection come, move and go under the rights that infra prints", async () => {
    use({ ...rule(), grant: { role: 'Reader', scope: GROUP, identity: 'kubelet' } });
    expect((await grantGeneratedRights(tenant)).actions).toEqual([]);
    const { kubeletId } = sim.principals(SHOP);
    const id = await established();
    const moved = sim.move(SHOP, ELSEWHERE);
    await app.reconcile(SHOP);
    expect([only().id, tenant.held(kubeletId).length]).toEqual([id, 1]);
    app.skip(HOUR);
    sim.delete(moved);
    await app.deliver();
    expect([names(), tenant.held(kubeletId)]).toEqual([[], []]);
  });
});
