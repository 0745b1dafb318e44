import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { BLOB_READER, GROUP, on, OWNER, SUB, SUB2, useTenant, vault, vm, WEB, webRule } from './rigs/tenant.ts';

const { sim, policy, held, writes, cli, folder } = useTenant();
const READER = on('Reader', GROUP);
const ESCAPE = '\u001b';

describe('validate', () => {
  const clean = { version: 1, owner: OWNER, scopes: [SUB], rules: [webRule()] };

  test('a policy means the same however it was saved', async () => {
    const text = stringify(clean);
    const outputs = new Set();
    for (const saved of [
      text,
      `\ufeff${text.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\ufeff${text}`, 'utf16le'),
      JSON.stringify(clean),
    ]) {
      policy(saved);
      outputs.add((await cli(['validate'])).stdout);
    }
    expect([...outputs]).toEqual([expect.stringContaining('is valid: 1 rule')]);
  });

  test.each([['validate'], ['apply', '--yes']])(
    '%s gives every error of a bad policy at once, and asks Azure nothing',
    async (...args) => {
      policy(stringify(clean).replace('tags:', 'tgas:').replace('Reader', 'Owner').concat('mode: maybe\n'));
      const { code, stdout, stderr } = await cli(args);
      expect({ code, stdout, requests: sim.requests }).toEqual({ code: 1, stdout: '', requests: [] });
      expect(stderr.trim().split('\n')).toEqual([
        expect.stringMatching(/rolecall\.yaml:\d+:\d+: .*tgas.*tags/),
        expect.stringMatching(/rolecall\.yaml:\d+:\d+: .*privileged/),
        expect.stringMatching(/rolecall\.yaml:\d+:\d+: .*audit/),
      ]);
    },
  );

  test('a missing policy names the setting', async () => {
    expect(await cli(['validate', '--policy', 'nowhere.yaml'])).toMatchObject({
      code: 1,
      stderr: 'ROLECALL_POLICY (--policy) is "nowhere.yaml", which does not exist.\n',
    });
  });
});

describe('plan', () => {
  test('groups changes by resource, names roles, and shows missing targets and the limit, with only Reader', async () => {
    sim.put(vm('old'), WEB);
    policy({ rules: [webRule({ role: '2a2b9908-6ea1-4ae2-8e65-a410df84e7d1', scope: GROUP })] });
    await cli(['apply', '--yes']);
    sim.assign({ scope: SUB, principalId: sim.restrict('person'), role: 'Reader' });
    policy({
      rules: [
        webRule({ role: 'acdd72a7-3385-48ef-bd42-f606fba81ae7', scope: GROUP }),
        { ...webRule({ role: 'Reader', scope: vault('none') }), name: 'late' },
      ],
    });
    sim.clearRequests();
    const { code, stdout } = await cli(['plan', vm('old')]);
    expect([code, writes()]).toEqual([0, []]);
    expect(stdout.split('\n')).toEqual([
      `old  ${vm('old')}`,
      '  + Reader  (rule web matches)',
      `      on ${GROUP}`,
      `  - ${BLOB_READER}  (no rule asks for it any more)`,
      `      on ${GROUP}`,
      '',
      `Waiting: ${vm('old')} (ResourceNotFound)`,
      expect.stringContaining(`Reader on ${vault('none')} cannot be assigned yet`),
      '  Create the target, or correct the scope in the policy.',
      '',
      `${SUB} uses 2 of its 5000 role assignments.`,
      '',
      'Plan: 1 to add, 0 to change, 1 to remove, 1 waiting; 0 already in place across 1 resource.',
      '',
    ]);
  });

  test('--exit-code tells changes from none and from failure', async () => {
    const code = async () => (await cli(['plan', '--exit-code'])).code;
    sim.put(vm('one'), WEB);
    expect(await code()).toBe(2);
    await cli(['apply', '--yes']);
    expect(await code()).toBe(0);
    sim.fault({ status: 403, code: 'AuthorizationFailed' });
    expect(await code()).toBe(1);
  });

  test('shows no revocation that a direct read contradicts', async () => {
    sim.put(vm('one'), WEB);
    await cli(['apply', '--yes']);
    sim.editAssignment(sim.assignments()[0].name, { createdOn: '2024-01-01' });
    sim.fault({ path: /virtualMachines$/, body: { value: [] } });
    expect((await cli(['plan', '--output', 'json'])).json).toMatchObject({
      changes: [],
      findings: [{ code: 'ListingIncomplete' }],
    });
  });

  test('is coloured on a terminal', async () => {
    policy({ rules: [] });
    const script = 'Object.assign(process.stdout, { isTTY: true, hasColors: () => true, getColorDepth: () => 8 })';
    writeFileSync(join(folder, 'terminal.cjs'), script);
    const { stdout } = await cli(['plan'], {
      env: { NODE_OPTIONS: `--require ${join(folder, 'terminal.cjs')}`, NO_COLOR: undefined },
    });
    expect(stdout).toContain(`${ESCAPE}[1mPlan: no changes`);
  });

  test('an event file that names nothing does not become a sweep', async () => {
    sim.put(vm('one'), WEB);
    writeFileSync(
      join(folder, 'event.json'),
      JSON.stringify({ eventType: 'Microsoft.Storage.BlobCreated', subject: '/blob' }),
    );
    expect((await cli(['apply', '--yes', '--event', 'event.json'])).code).toBe(0);
    expect(writes()).toEqual([]);
  });
});

describe('apply', () => {
  test.each([
    ['', 1],
    ['no\n', 1],
    ['Yes\r\n', 0],
  ])('asks first, and on %j exits %i', async (input, code) => {
    const { principalId } = sim.put(vm('one'), WEB);
    expect(await cli(['apply'], { input })).toMatchObject({ code, stderr: expect.stringContaining('+ Reader') });
    expect(held(principalId)).toEqual(code === 0 ? [READER] : []);
  });

  test('puts progress and audit records on stderr, and the result on stdout', async () => {
    const { principalId } = sim.put(vm('one'), WEB);
    expect((await cli(['apply', '--yes', vm('one')])).stderr).toBe(`[1/1] one: assigned Reader on ${GROUP}\n`);
    sim.retag(vm('one'), {});
    const { json, stderr } = await cli(['apply', '--yes', vm('one'), '--output', 'json']);
    expect(JSON.parse(stderr)).toEqual({
      ...json.changes[0],
      time: expect.any(String),
      run: json.id,
      policy: json.policy,
    });
    expect(json.changes).toMatchObject([
      { action: 'delete', resource: vm('one'), principal: principalId, role: 'Reader', scope: GROUP, rule: 'web' },
    ]);
  });

  test('gives up after --timeout without progress, and names resource, cause and remedy', async () => {
    policy({
      rules: [
        webRule([
          { role: 'Reader', scope: GROUP },
          { role: 'Reader', scope: vault('none') },
        ]),
      ],
    });
    const { principalId } = sim.put(vm('one'), WEB);
    const { code, json } = await cli(['apply', '--yes', vm('one'), '--timeout', '1', '-o', 'json']);
    expect([code, held(principalId)]).toEqual([1, [READER]]);
    expect(json.findings).toEqual([
      {
        level: 'failed',
        resource: vm('one'),
        code: 'ResourceNotFound',
        message: expect.stringContaining('vaults/none'),
        remedy: expect.any(String),
      },
    ]);
  });

  test.each(['apply', 'adopt', 'destroy'])('%s writes nothing in audit mode', async (command) => {
    sim.put(vm('ours'), WEB);
    await cli(['apply', '--yes']);
    sim.assign({ scope: GROUP, role: 'Reader', principalId: sim.put(vm('theirs'), WEB).principalId! });
    sim.put(vm('new'), WEB);
    policy({ mode: 'audit' });
    sim.clearRequests();
    expect(await cli([command, '--yes'])).toMatchObject({ code: 0, stdout: expect.stringMatching(/Plan: .*1 to/) });
    expect(writes()).toEqual([]);
  });

  test.each([
    [`${GROUP}/../other`, 'dots'],
    [`${vm('one')}?api-version=1`, '"?"'],
    [`https://127.0.0.1${vm('one')}`, 'URL'],
    [`${SUB}/providers/Microsoft.Security/pricings/one`, 'names no resource group'],
    ['', 'must start with'],
  ])('refuses the id %j before any request', async (id, reason) => {
    expect(await cli(['apply', '--yes', id])).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
    expect(sim.requests).toEqual([]);
  });
});

test('adopt takes over equal grants in place, touches nothing else, and they then follow the policy', async () => {
  const { principalId } = sim.put(vm('one'), WEB);
  const terraform = sim.assign({
    scope: GROUP,
    principalId: principalId!,
    role: 'Reader',
    description: 'Managed by Terraform',
  });
  const unrelated = sim.assign({ scope: GROUP, principalId: principalId!, role: BLOB_READER });
  const rival = sim.assign({
    scope: GROUP,
    principalId: sim.put(vm('two'), WEB).principalId!,
    role: 'Reader',
    description: 'rolecall:1 {"owner":"rival"}',
  });
  sim.put(vm('three'), WEB);
  expect(await cli(['adopt', '--yes'])).toMatchObject({ code: 0, stdout: expect.stringContaining('1 adopted') });
  await cli(['adopt', '--yes']);
  expect(writes().map(({ method, path }) => [method, path.split('/').at(-1)])).toEqual([['PUT', terraform.name]]);
  for (const name of ['one', 'two', 'three']) sim.retag(vm(name), {});
  await cli(['apply', '--yes']);
  expect(sim.assignments()).toEqual([unrelated, rival]);
});

test('destroy removes all of this owner, however many or young, inside scopes or not, and nothing else', async () => {
  const roles = [{ name: 'Mine', scope: SUB, actions: ['*/read'] }];
  for (const id of [vm('one'), vm('two'), vm('far', `${SUB2}/resourceGroups/web-z`)]) sim.put(id, WEB);
  policy({ owner: 'other' });
  await cli(['apply', '--yes']);
  const others = sim.assignments();
  policy({
    scopes: [SUB, SUB2],
    roles,
    rules: [
      webRule([
        { role: BLOB_READER, scope: '${resourceGroupId}' },
        { role: 'Mine', scope: GROUP },
      ]),
    ],
  });
  await cli(['apply', '--yes']);
  expect(sim.assignments()).toHaveLength(8);
  sim.delete(vm('two'));
  policy({ roles, maxRevoke: 0 });
  expect((await cli(['destroy'])).code).toBe(1);
  expect(sim.assignments()).toHaveLength(8);
  expect((await cli(['destroy'], { input: 'y\n' })).code).toBe(0);
  expect([sim.assignments(), sim.roles()]).toEqual([others, []]);
});

test('list shows our assignments and their rules, and fails if it could not see them all', async () => {
  const { principalId } = sim.put(vm('one'), WEB);
  sim.assign({ scope: SUB, principalId: principalId!, role: BLOB_READER });
  await cli(['apply', '--yes', vm('one')]);
  const { name } = sim.assignments()[1];
  expect((await cli(['list', '--output', 'csv'])).stdout).toBe(
    `resource,principal,role,scope,rule,condition,name\n${vm('one')},${principalId},Reader,${GROUP},web,,${name}\n`,
  );
  sim.fault({ path: /roleAssignments$/, status: 403, code: 'AuthorizationFailed' });
  expect(await cli(['list'])).toMatchObject({ code: 1, stderr: expect.stringContaining('could not be listed') });
});

test("explain says which rules match, why the others don't, and what others have granted", async () => {
  policy({ rules: [{ ...webRule(undefined, { tags: { role: 'db' } }), name: 'db' }, webRule()] });
  const { principalId } = sim.put(vm('one'), WEB);
  sim.assign({ scope: sim.addSubscription(SUB2), principalId: principalId!, role: 'Owner' });
  expect((await cli(['explain', vm('one'), '--output', 'json'])).json).toMatchObject({
    rules: [
      { name: 'web', matches: true },
      { name: 'db', matches: false, reasons: [expect.stringMatching(/role.*web.*db/)] },
    ],
    assignments: [{ role: 'Owner', scope: SUB2, ours: false }],
    plan: { changes: [{ action: 'create', role: 'Reader' }] },
  });
  expect((await cli(['explain', vm('one')])).stdout).toMatch(
    /Owner .*by someone else[^]*web matches\n.*db does not match[^]*\+ Reader/,
  );
  expect(await cli(['explain', vm('none')])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('does not exist'),
  });
});

test("other people's text stays text in the terminal, markdown, CSV and JSON", async () => {
  const role = '=cmd|"a",<b>';
  sim.defineRole({ name: role, assignableScopes: [SUB], actions: ['*/read'] });
  policy({ rules: [{ ...webRule({ role, scope: GROUP }), name: '@[x](y)|' }] });
  sim.put(vm('a|b'), { tags: { ...WEB.tags, note: `${ESCAPE}[2J\u009b\n| x |\u202e` } });
  const planned = await cli(['plan', '--output', 'markdown']);
  expect(planned.stdout).toContain(String.raw`| add | =cmd\|"a",&#60;b&#62; |`);
  expect(planned.stdout).toContain(String.raw`/a\|b | rule \@\[x\](y)\| matches |`);
  await cli(['apply', '--yes']);
  expect((await cli(['list', '--output', 'csv'])).stdout).toContain(`,"'=cmd|""a"",<b>",${GROUP},'@[x](y)|,`);
  for (const format of ['text', 'markdown', 'json']) {
    const { stdout } = await cli(['explain', vm('a|b'), '--output', format]);
    expect(stdout).toContain('u001b');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e|^\| x/mu);
  }
});

test('the names and marks stored in Azure are exactly these', async () => {
  const principalId = 'aaaaaaaa-0000-4000-8000-000000000001';
  sim.addResource(vm('one'), { ...WEB, identity: { type: 'SystemAssigned', principalId } });
  policy({ roles: [{ name: 'Snapshot Taker', scope: SUB, actions: ['Microsoft.Compute/snapshots/write'] }] });
  sim.fault({
    method: 'PUT',
    path: /roleAssignments/,
    status: 400,
    code: 'HashConflictOnDifferentRoleAssignmentIds',
    times: 3,
  });
  await cli(['apply', '--yes', vm('one')]);
  await cli(['apply', '--yes']);
  expect(writes().map(({ path }) => path.split('/').at(-1))).toMatchInlineSnapshot(`
    [
      "6c8219ac-07f4-5d59-a1e0-e892d93818f4",
      "123f7e81-001e-5522-990c-c8640539328c",
      "7574cbdb-345f-5c52-966b-f94d7ca9c944",
      "b786ed62-638a-512a-b1f8-7afd61709aa0",
      "e2014583-dc5c-5f63-81a6-51020d081659",
    ]
  `);
  expect(sim.assignments()[0].description).toBe(
    'rolecall:1 {"owner":"test-1a2b","resource":"/subscriptions/11111111-2222-4333-8444-555555555555/resourceGroups/web-a/providers/Microsoft.Compute/virtualMachines/one","rule":"web","tags":"role","values":"2a0d5e566c38","match":"22c358af136a","peers":"4b5e57"}',
  );
  expect(sim.roles()[0].description).toBe(
    'rolecall:1 {"owner":"test-1a2b","scope":"/subscriptions/11111111-2222-4333-8444-555555555555"}',
  );
});

test('a role outside scopes is reported and removed on approval, and destroy fails if it could not look everywhere', async () => {
  policy({ scopes: [SUB, sim.addSubscription(SUB2)], roles: [{ name: 'Far', scope: SUB2, actions: ['*/read'] }] });
  await cli(['apply', '--yes']);
  policy();
  expect((await cli(['plan'])).stdout).toContain('Custom role Far stays');
  const mend = sim.fault({ path: new RegExp(`^${SUB2}`), status: 503, headers: { 'retry-after': '100' } });
  expect((await cli(['destroy', '--yes', '--timeout', '1'])).code).toBe(1);
  mend();
  await cli(['apply', '--yes', '--approve-revocations']);
  expect(sim.roles()).toEqual([]);
});

test.each([{}, { value: [{}] }])('a role that Azure answers with %j is a failure, not a crash', async (body) => {
  policy({ rules: [webRule(['Reader', crypto.randomUUID()].map((role) => ({ role, scope: GROUP })))] });
  sim.put(vm('one'), WEB);
  sim.fault({ path: /roleDefinitions/, body });
  expect(await cli(['plan', '--timeout', '0'])).toMatchObject({
    code: 1,
    stderr: '',
    stdout: expect.stringContaining('BadReply'),
  });
});
