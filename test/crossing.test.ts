import { expect, test } from 'vitest';
import { checkAftermath } from './rigs/aftermath.ts';
import { useLocalApp } from './rigs/app.ts';
import { BLOB_READER, GROUP, on, SUB, SUB2, useTenant, vm, WEB, webRule } from './rigs/tenant.ts';

const tenant = useTenant();
const app = useLocalApp(tenant);
checkAftermath(tenant, app.sweep);
const { sim, policy, held, writes } = tenant;
const READER = on('Reader', GROUP);
const NEAR = `${SUB}/resourceGroups/web-b`;
const FAR = `${SUB2}/resourceGroups/web-z`;
const ON_GROUP = { role: 'Reader', scope: GROUP };
const IDENTITY = `${GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/shared`;
const cluster = (name: string, group = GROUP) =>
  `${group}/providers/Microsoft.ContainerService/managedClusters/${name}`;
const addCluster = (id: string) => sim.put(id, { ...WEB, userAssigned: [IDENTITY] });
const clusterRule = (...grants: object[]) =>
  webRule(
    grants.map((grant) => ({ ...grant, identity: 'controlPlane' })),
    { types: 'managedCluster' },
  );

async function granted<T>(made: T) {
  await app.deliver();
  tenant.age();
  app.takeEvents();
  sim.clearRequests();
  return made;
}

/** Does something while the next deletion is on its way. Its events are lost: their runs would find nothing to do. */
function duringRevocation(happen: () => unknown) {
  const stop = sim.intercept((request, next) => {
    if (request.method === 'DELETE') {
      stop();
      happen();
      app.takeEvents();
    }
    return next();
  });
}

test('a grant is put back if its machine is retagged and moved while it is being revoked', async () => {
  policy({ rules: [webRule(ON_GROUP)] });
  const { id, principalId } = await granted(sim.put(vm('one'), WEB));
  sim.retag(id, {});
  duringRevocation(() => sim.retag(sim.move(id, NEAR), WEB.tags));
  await app.deliver();
  expect(held(principalId)).toEqual([READER]);
});

test('a grant is put back if a moved machine is retagged while it is being revoked', async () => {
  policy({ rules: [webRule(ON_GROUP)] });
  const { id, principalId } = await granted(sim.put(vm('one'), WEB));
  sim.retag(sim.move(id, NEAR), {});
  duringRevocation(() => sim.retag(vm('one', NEAR), WEB.tags));
  await app.sweep();
  expect(held(principalId)).toEqual([READER]);
});

test.each([
  ['at once', undefined],
  ['though the search for that cluster fails', { path: /managedClusters$/, times: 4 }],
  ['though the next round cannot list assignments', { path: /roleAssignments$/, times: 4 }],
])('a grant is put back if a second cluster takes up the identity while it is being revoked, %s', async (_, fault) => {
  policy({ rules: [clusterRule(ON_GROUP)] });
  sim.put(IDENTITY);
  const { id, principalId } = await granted(addCluster(cluster('one')));
  sim.retag(id, {});
  duringRevocation(() => {
    addCluster(cluster('two'));
    if (fault) sim.fault(fault);
  });
  await app.deliver();
  expect(held(principalId)).toEqual([READER]);
});

test('a cluster loses its own grant, though one that shares its identity has the same rule elsewhere', async () => {
  const grants = [
    { role: 'Reader', scope: '${resourceGroupId}' },
    { role: BLOB_READER, scope: GROUP },
  ];
  policy({ scopes: [SUB, SUB2], rules: [clusterRule(...grants)] });
  sim.put(IDENTITY);
  addCluster(cluster('two', FAR));
  const { id, principalId } = await granted(addCluster(cluster('one')));
  sim.retag(id, {});
  await app.deliver();
  expect(held(principalId)).toEqual([on('Reader', FAR), on(BLOB_READER, GROUP)]);
});

test('a moved machine keeps its grant when a lagging listing shows tags that have since been put right', async () => {
  policy({ rules: [webRule(ON_GROUP)] });
  const { id } = await granted(sim.put(vm('one'), WEB));
  sim.retag(sim.move(id, NEAR), {});
  sim.options.listLagMs = 60_000;
  sim.retag(vm('one', NEAR), WEB.tags);
  await app.sweep();
  expect(writes().filter(({ method }) => method === 'DELETE')).toEqual([]);
  app.skip(60_000);
});

test('a machine keeps its grant when it moves between two listings that are made for an orphan', async () => {
  policy({ scopes: [SUB, SUB2], rules: [webRule(ON_GROUP)] });
  sim.put(vm('orphan'), WEB);
  const { id, principalId } = await granted(sim.put(vm('one', FAR), WEB));
  sim.delete(vm('orphan'));
  const listed = { [SUB]: 0, [SUB2]: 0 };
  let release: () => void;
  const moved = new Promise<void>((resolve) => (release = resolve));
  sim.intercept(async (request, next) => {
    const subscription = request.path.slice(0, SUB.length) as keyof typeof listed;
    if (!request.path.endsWith('/virtualMachines') || ++listed[subscription] !== 2) return next();
    if (subscription === SUB2) return moved.then(next);
    const answer = await next();
    sim.move(id, NEAR);
    release();
    return answer;
  });
  await app.sweep();
  expect(held(principalId)).toEqual([READER]);
  expect(writes().filter(({ method }) => method === 'DELETE')).toHaveLength(1);
  await app.deliver();
});

test('a waiting run notices that its own earlier write has been undone', async () => {
  const late = `${SUB}/resourceGroups/late`;
  policy({ rules: [webRule([ON_GROUP, { role: 'Reader', scope: late }])] });
  const { principalId } = sim.put(vm('one'), WEB);
  await app.send();
  await app.host.advance(5000);
  sim.deleteAssignment(sim.assignments().find((row) => row.principalId === principalId)!.name);
  sim.addGroup(late);
  await app.host.settled();
  expect(held(principalId)).toEqual([on('Reader', late), READER]);
});

test.each([
  [403, 'AuthorizationFailed'],
  [404, 'ResourceNotFound'],
])('a moved machine keeps its grant when a direct read of its new id answers %i', async (status, code) => {
  policy({ rules: [webRule(ON_GROUP)] });
  const { id, principalId } = await granted(sim.put(vm('one'), WEB));
  const moved = sim.move(id, NEAR);
  const mend = sim.fault({ path: /web-b\/.*\/one$/, status, code });
  await app.reconcile(id, moved);
  expect([held(principalId), writes()]).toEqual([[READER], []]);
  mend();
  await app.deliver();
});

test('a grant that someone deletes before the reply to its write has come is made again', async () => {
  const { principalId } = sim.put(vm('one'), WEB);
  const stop = sim.intercept(async (request, next) => {
    if (request.method !== 'PUT') return next();
    stop();
    const answer = await next();
    sim.deleteAssignment(request.path);
    sim.clearRequests();
    await app.send();
    await expect.poll(() => sim.requests.some(({ path }) => path.endsWith('/roleAssignments'))).toBe(true);
    return answer;
  });
  await app.deliver();
  expect(held(principalId)).toEqual([READER]);
});
