import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { CONNECTION, EVENT_QUEUE, PARKED_QUEUE } from '../../src/azure/service-bus.ts';
import { rightDescription } from '../../src/deployment/installation.ts';
import { rightsFrom } from '../rigs/rights.ts';
import { OWNER, ROOT, SUB, SUB2, useTenant, webRule } from '../rigs/tenant.ts';
import { bicep, compile, predict, REGION, roleOf, settingsOf } from './bicep.ts';

const tenant = useTenant();
const { sim, policy, cli } = tenant;

const HOME = `${SUB}/resourceGroups/rolecall-${OWNER}`;
const read = (...path: string[]) => readFileSync(join(ROOT, ...path), 'utf8');
const sources = readdirSync(join(ROOT, 'infra'), { recursive: true, encoding: 'utf8' }).filter((file) =>
  file.endsWith('.bicep'),
);

it('builds and lints with no warnings, no registry modules, no keys and no cloud of its own', async () => {
  const { stdout, stderr } = await compile();
  expect(stderr).toBe('');
  expect(await bicep('lint', '--pattern', join(ROOT, 'infra/**/*.bicep'), '--no-restore')).toEqual({
    stdout: '',
    stderr: '',
  });
  expect(stdout).not.toMatch(/listKeys|AccountKey|SharedAccessKey/i);
  expect(stdout).not.toContain(sim.role('Owner').guid);
  expect(sources.length).toBeGreaterThan(10);
  for (const file of sources)
    expect(read('infra', file), file).not.toMatch(/'(br|ts)[:/]|#disable|\.(net|com|cn|us)\b/);
});

it.each([
  ['azd', 'enforce'],
  ['azd', 'audit'],
  ['az', 'audit'],
] as const)('deploys with %s in %s mode, to the region that was chosen', async (tool, mode) => {
  policy({ mode });
  const { resources, ofType } = await predict(tenant, [], tool);
  expect(new Set(resources.flatMap(({ location }) => location ?? []))).toEqual(new Set([REGION, 'global']));
  const administrator = sim.role('Role Based Access Control Administrator').guid;
  expect(ofType('roleAssignments').map(roleOf).includes(administrator)).toBe(mode === 'enforce');
});

describe('the app', () => {
  it('has every setting that the code reads, and no key or password will do', async () => {
    const prediction = await predict(tenant, ['--hosting', 'flex', '--audit-topic']);
    const { ofType } = prediction;
    const settings = settingsOf(prediction);
    const clientId = expect.stringContaining('.clientId');
    expect(settings).toMatchObject({
      ROLECALL_CLOUD: '[environment().name]',
      ROLECALL_AUDIT_TOPIC: ofType('topics')[0].name.split('/')[1],
      AZURE_CLIENT_ID: clientId,
      AZURE_TOKEN_CREDENTIALS: 'ManagedIdentityCredential',
      [`${CONNECTION}__fullyQualifiedNamespace`]: expect.stringContaining('.serviceBusEndpoint'),
      [`${CONNECTION}__credential`]: 'managedidentity',
      [`${CONNECTION}__clientId`]: clientId,
      AzureWebJobsStorage__queueServiceUri: expect.stringContaining('.queue'),
      AzureWebJobsStorage__tableServiceUri: expect.stringContaining('.table'),
      APPLICATIONINSIGHTS_AUTHENTICATION_STRING: clientId,
    });
    for (const name of Object.keys(settings).filter((key) => key.startsWith('ROLECALL_')))
      expect(read('src/settings.ts')).toContain(`'${name}'`);
    expect(ofType('queues').map(({ name }) => name.split('/')[1])).toEqual([EVENT_QUEUE, PARKED_QUEUE]);
    expect(ofType('storageAccounts')[0].properties.allowSharedKeyAccess).toBe(false);
    expect(ofType('namespaces')[0].properties.disableLocalAuth).toBe(true);
    expect(ofType('basicPublishingCredentialsPolicies').map(({ properties }) => properties.allow)).toEqual([
      false,
      false,
    ]);
    expect(Object.keys(parse(read('azure.yaml')).services)).toEqual([ofType('sites')[0].tags['azd-service-name']]);
  });

  it('runs Node 22 on either plan, each with only its own settings', async () => {
    const flex = await predict(tenant);
    expect(flex.ofType('serverfarms')[0].sku.name).toBe('FC1');
    expect(flex.ofType('sites')[0].properties.functionAppConfig.runtime).toEqual({ name: 'node', version: '22' });
    expect(Object.keys(settingsOf(flex)).join()).not.toMatch(/FUNCTIONS_|WEBSITE_|AUDIT/);
    expect(flex.ofType('topics')).toEqual([]);

    const premium = await predict(tenant, ['--hosting', 'premium']);
    expect(premium.ofType('serverfarms')[0].sku.name).toBe('EP1');
    expect(premium.ofType('sites')[0].properties.siteConfig.linuxFxVersion).toBe('NODE|22');
    expect(settingsOf(premium)).toMatchObject({
      FUNCTIONS_WORKER_RUNTIME: 'node',
      WEBSITE_RUN_FROM_PACKAGE: expect.stringContaining('app.zip'),
    });
  });

  it('may receive events and park them, and the topic may send them and keep dead letters, and no more', async () => {
    const { ofType } = await predict(tenant);
    const lines = ofType('roleAssignments')
      .filter(({ id }) => id.startsWith('[extensionResourceId'))
      .map((row) => {
        const holder = JSON.stringify(row.properties).includes('systemTopics') ? 'topic' : 'app';
        return `${holder}: ${sim.role(roleOf(row)).name} on ${row.id
          .split("'")[1]
          .split('/')
          .at(-1)
          .replace(/^rolecall\w{13}$/, 'storage')}`;
      });
    expect(lines.sort()).toEqual([
      `app: Azure Service Bus Data Receiver on ${EVENT_QUEUE}`,
      `app: Azure Service Bus Data Sender on ${PARKED_QUEUE}`,
      `app: Monitoring Metrics Publisher on rolecall-${OWNER}`,
      'app: Storage Blob Data Owner on storage',
      'app: Storage Queue Data Contributor on storage',
      'app: Storage Table Data Contributor on storage',
      `topic: Azure Service Bus Data Sender on ${EVENT_QUEUE}`,
      'topic: Storage Blob Data Contributor on dead-letters',
    ]);
  });

  it.each(['Ops.Team_1.', 'x'.repeat(64)])('has names that Azure allows, for the owner %s', async (owner) => {
    policy({ owner });
    expect((await predict(tenant)).values.name).toMatch(/^[a-z0-9-]{3,40}$/);
  });
});

describe("the app's rights are those that the other tests run under", () => {
  const corp = '/providers/Microsoft.Management/managementGroups/corp';
  const other = '/providers/Microsoft.Management/managementGroups/other';
  const sql = {
    name: 'sql',
    match: { in: SUB, types: 'sqlServer' },
    sql: { entraOnly: true, admin: { login: 'dba', sid: crypto.randomUUID() } },
  };

  async function rightsPredicted(options?: string[]) {
    sim.addSubscription(undefined, 'corp');
    sim.addSubscription(SUB, 'other');
    sim.addGroup(`${SUB2}/resourceGroups/g`);
    const { ofType, values } = await predict(tenant, options);
    const rights = ofType('roleAssignments')
      .filter(({ id }) => !id.includes(`extensionResourceId('${HOME}/`))
      .map((row) => {
        const custom = ofType('roleDefinitions').find(({ name }) => name === roleOf(row));
        const scope = /guid\('([^']+)'/.exec(row.name)![1];
        // The name only says where it is meant to go. The id says where it goes.
        expect(row.id.split('guid(')[0].toLowerCase()).toContain(scope.split('/').at(-1));
        if (custom) return { scope, actions: custom.properties.permissions[0].actions };
        const condition = JSON.stringify(row.properties)
          .replaceAll("''", "'")
          .includes(values.condition || '?')
          ? values.condition
          : undefined;
        return { scope, role: sim.role(roleOf(row)).name, condition };
      });
    return { rights, expected: rightsFrom(values).map((right) => ({ ...right, scope: right.scope.toLowerCase() })) };
  }

  it.each([
    [
      'every level of scope',
      { scopes: [SUB, `${SUB2}/resourceGroups/g`, corp], rules: [webRule(undefined, { in: other }), sql] },
    ],
    ['no grants', { rules: [] }],
  ])('for a policy with %s', async (_kind, content) => {
    policy(content);
    const { rights, expected } = await rightsPredicted();
    expect(rights.some((right) => right.actions)).toBe(content.rules.length > 0);
    expect(rights).toHaveLength(expected.length);
    expect(rights).toEqual(expect.arrayContaining(expected));
  });

  it('less those on management groups, if they are left to be granted by hand', async () => {
    policy({ scopes: [SUB, corp] });
    const { rights } = await rightsPredicted(['--no-management-group-rights']);
    expect(rights.map(({ scope }) => scope)).toEqual([SUB, SUB]);
  });
});

it("describes the app's Reader so that `apply` knows it", async () => {
  policy({ scopes: [SUB] });
  const { ofType } = await predict(tenant);
  const readers = ofType('roleAssignments').filter((row) => roleOf(row) === sim.role('Reader').guid);
  expect(readers.map(({ properties }) => JSON.stringify(properties))).toEqual([
    expect.stringContaining(rightDescription(OWNER)),
  ]);
});

it('wires new and existing topics so that `doctor` passes, and `infra` prints the same again', async () => {
  const existing = `${SUB2}/resourceGroups/shared/providers/Microsoft.EventGrid/systemTopics/theirs`;
  sim.addResource(existing, { properties: { source: SUB2, topicType: 'Microsoft.Resources.Subscriptions' } });
  policy({ scopes: [SUB, SUB2] });
  const { ofType, values } = await predict(tenant);
  expect(ofType('systemTopics').map(({ properties }) => properties.source)).toEqual([SUB]);
  expect(ofType('eventSubscriptions')[1].id).toBe(`${existing}/eventSubscriptions/${values.name}`);

  const principalId = sim.caller('app').objectId;
  for (const { id, properties } of ['userAssignedIdentities', 'systemTopics', 'eventSubscriptions'].flatMap(ofType))
    sim.addResource(id, { properties: { ...properties, principalId, provisioningState: 'Succeeded' } });
  for (const { scope, role, condition } of rightsFrom(values))
    sim.assign({ scope, role: role!, condition, principalId });
  const { json } = await cli(['doctor', '-o', 'json']);
  expect(json.checks.filter(({ status }: any) => status !== 'ok')).toMatchObject([
    { status: 'note', message: expect.stringContaining('no function app') },
  ]);
  expect((await predict(tenant)).values).toEqual(values);
});
