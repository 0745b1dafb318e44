import { copyFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { cluster } from '../rigs/devops.ts';
import { BLOB_READER, GROUP, vault, WEB } from '../rigs/tenant.ts';
import {
  BOTH,
  codes,
  finding,
  FORBIDDEN,
  identity,
  KV_PROD,
  KV_TEST,
  OTHER_GROUP,
  PULL,
  rule,
  said,
  SECRETS,
  SHARED,
  THROTTLED,
  useEstate,
} from './estate.ts';

const { sim, app, folder, rules, machines, establish, fleet, holding, held, retag, apply, approve } = useEstate();
const READER = { ...SECRETS, role: 'Reader' };
const MOVED = { ...SECRETS, scope: KV_TEST };
const refuseGrants = (fault: object) => sim.fault({ method: 'PUT', path: /roleAssignments/, ...fault });

describe('the old grant stays, and the run says why, when the new one', () => {
  test.each([
    ['has another role, and is forbidden', READER, 'AuthorizationFailed', () => refuseGrants(FORBIDDEN)],
    ['has another target, and is forbidden', MOVED, 'AuthorizationFailed', () => refuseGrants(FORBIDDEN)],
    ['is throttled', READER, 'TooManyRequests', () => refuseGrants(THROTTLED)],
    ['finds the subscription full', MOVED, 'RoleAssignmentLimitExceeded', () => (sim.options.assignmentLimit = 4)],
    ['has a target that does not exist', { ...SECRETS, scope: vault('kv-prodd', SHARED) }, 'kv-prodd', () => {}],
  ])('%s', async (_, replacement, cause, obstruct) => {
    const web = await fleet(2);
    obstruct();
    rules(rule('web', [PULL, replacement]));
    const result = await app.sweep();
    expect(holding(web)).toBe(2);
    expect(result).toMatchObject({ status: 'failed', counts: { delete: 0 } });
    expect(said(result)).toContain(cause.toLowerCase());
    expect(said(result)).toMatch(/vaults\/kv-prod\b/);
  });

  test('is forbidden, though its rule was renamed too', async () => {
    const web = await fleet(2);
    refuseGrants(FORBIDDEN);
    rules({ ...rule('web', [PULL, READER]), name: 'frontend' });
    expect(codes(await app.sweep())).toContain('AuthorizationFailed');
    expect(holding(web)).toBe(2);
  });

  test.each([
    [
      'another role for the same service',
      { role: 'Storage Blob Data Contributor', scope: GROUP },
      { role: BLOB_READER, scope: SHARED },
    ],
    ['a narrower role for a part of it', { role: 'Contributor', scope: SHARED, privileged: true }, PULL],
  ])('is forbidden, though name, target and role all changed: %s', async (_, before, after) => {
    rules(rule('web', before));
    const web = await fleet(2);
    const allow = refuseGrants(FORBIDDEN);
    rules({ ...rule('web', after), name: 'frontend' });
    expect(codes(await app.sweep())).toEqual(expect.arrayContaining(['AuthorizationFailed', 'NotReplaced']));
    expect(holding(web, [before])).toBe(2);
    allow();
    expect([(await app.sweep()).status, holding(web, [after])]).toEqual(['succeeded', 2]);
  });

  test('is forbidden, though a person approved; and goes once the new one is there', async () => {
    const web = await fleet(2);
    const allow = refuseGrants(FORBIDDEN);
    rules(rule('web', [PULL, READER]));
    expect(await approve()).toMatchObject({ code: 1, counts: { delete: 0 } });
    expect(holding(web)).toBe(2);
    allow();
    expect([(await app.sweep()).status, holding(web, [PULL, READER])]).toEqual(['succeeded', 2]);
  });
});

test('a grant that moves to a new rule stays while its new target does not exist', async () => {
  const web = await fleet(2);
  rules(rule('web', PULL), rule('more', { ...SECRETS, scope: vault('kv-prodd', SHARED) }, { tags: { role: 'web' } }));
  expect(codes(await app.sweep())).toContain('NotReplaced');
  expect(holding(web)).toBe(2);
});

test('a person who names the resources overrules a guessed replacement that is forbidden', async () => {
  rules(rule('web', SECRETS));
  const web = await fleet(1);
  refuseGrants(FORBIDDEN);
  rules(rule('other', MOVED, { tags: { role: 'web' } }));
  expect(finding(await app.sweep(), 'NotReplaced').remedy).toContain('with the id of the resource');
  await approve(web[0].id);
  expect(holding(web, [])).toBe(1);
});

test("a grant that passes to a cluster's other identity is held whole, and stays until that has it", async () => {
  const granting = (name: string) => rule('web', { ...PULL, identity: name }, { types: 'managedCluster' });
  rules(granting('kubelet'));
  const { kubeletId, principalId } = sim.put(cluster('shop'), WEB);
  const both = () => [held(kubeletId).length, held(principalId).length];
  await establish();
  rules(granting('controlPlane'));
  await app.sweep();
  const allow = refuseGrants(FORBIDDEN);
  await approve();
  expect(both()).toEqual([1, 0]);
  allow();
  expect([(await approve()).code, both()]).toEqual([0, [0, 1]]);
});

test('one approved apply swaps the role of an identity that two clusters share', async () => {
  const shared = sim.put(identity('planes'));
  const granting = (grant: object) => rule('web', { ...grant, identity: 'controlPlane' }, { types: 'managedCluster' });
  rules(granting(SECRETS));
  for (const name of ['one', 'two']) sim.put(cluster(name, OTHER_GROUP), { ...WEB, userAssigned: [shared.id] });
  await establish();
  rules(granting(READER));
  sim.options.writeMs = 200;
  expect([(await approve()).code, holding([shared], [READER])]).toEqual([0, 1]);
});

describe('a failure elsewhere keeps nothing', () => {
  test.each([
    ['does not resolve', { ...PULL, role: 'AcrPul' }],
    ['has no target', { ...PULL, scope: vault('never', SHARED) }],
    ['is of the same role, and has no target', { ...SECRETS, scope: vault('never', SHARED) }],
    ['is on the same vault, and does not resolve', { ...SECRETS, role: 'Raeder' }],
  ])("of a deleted rule, while an unrelated rule's grant %s", async (_, broken) => {
    const unrelated = rule('images', broken, { tags: { role: 'web' } });
    rules(rule('web', SECRETS), unrelated);
    const web = machines(2);
    await app.sweep();
    expect(holding(web, [SECRETS])).toBe(2);
    rules(unrelated);
    expect((await app.sweep()).status).toBe('failed');
    expect(holding(web, [])).toBe(2);
  });

  test.each([
    ['is forbidden', MOVED, () => refuseGrants(FORBIDDEN)],
    ['does not resolve', { ...MOVED, role: 'Raeder' }, () => {}],
    ['does not resolve, and is on the same vault', { ...SECRETS, role: 'Raeder' }, () => {}],
  ])('of a machine retagged from prod to test, while its new grant %s', async (_, grant, obstruct) => {
    rules(rule('prod', SECRETS), rule('test', grant));
    const prod = machines(1, 'prod');
    await app.sweep();
    expect(holding(prod, [SECRETS])).toBe(1);
    obstruct();
    retag(prod, { role: 'test' });
    expect(await app.reconcile(prod[0].id)).toMatchObject({ status: 'failed', counts: { delete: 1 } });
    expect(holding(prod, [])).toBe(1);
  });

  test('of a machine retagged within one rule, while its new target does not exist', async () => {
    const grant = { ...SECRETS, scope: vault('kv-${tags.role}', SHARED) };
    rules(rule('vaults', grant, { tags: { role: ['prod', 'staging'] } }));
    const prod = await fleet(1, 'prod');
    retag(prod, { role: 'staging' });
    await app.post('reconcile', { resourceIds: [prod[0].id] });
    await app.host.advance(5000);
    expect(holding(prod, [])).toBe(1);
  });
});

test('each machine holds a role when an apply with the old policy starts while the first deletes', async () => {
  rules(rule('web', SECRETS));
  const web = await fleet(3);
  copyFileSync(`${folder}/rolecall.yaml`, `${folder}/old.yaml`);
  rules(rule('web', READER));

  // The first has made the new grants, and its deletions are on their way while the second runs to its end.
  let second: Promise<unknown> | undefined;
  const old = new Set(sim.assignments().map(({ name }) => name));
  sim.intercept(async ({ method, path }, next) => {
    if (method === 'DELETE' && old.has(path.split('/').at(-1)!)) await (second ??= apply('--policy', 'old.yaml'));
    return next();
  });
  await apply();
  expect(second).toBeDefined();
  for (const { principalId } of web) expect(held(principalId)).not.toEqual([]);
});

test('a failing grant is still taken for a replacement after the old one has had its mark rewritten', async () => {
  const web = await fleet(2);
  const next = { ...rule('web', [PULL, { ...SECRETS, scope: `${KV_PROD}d` }]), name: 'frontend' };
  retag(web, { role: 'web', env: 'prod' });
  rules(rule('web', BOTH, { tags: { env: 'prod' } }), next);
  expect((await apply()).counts.update).toBe(4);
  rules(next);
  expect([(await apply()).code, holding(web)]).toEqual([1, 2]);
});
