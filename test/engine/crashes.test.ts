import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { checkAftermath } from '../rigs/aftermath.ts';
import { BLOB_READER, GROUP, on, SUB, useTenant, vault, vm, WEB, webRule } from '../rigs/tenant.ts';
import { useEngineApp } from './app.ts';
import { QUICK_RECOVERY } from './host.ts';

const tenant = useTenant();
const app = useEngineApp(tenant, QUICK_RECOVERY);
checkAftermath(tenant, app.sweep);
const { sim, policy, held, writes } = tenant;
const SLOW = { timeout: 60_000, interval: 20 };

test('every grant of a 200-machine burst lands once, though the worker and the engine are killed in the middle', async () => {
  policy({ rules: [webRule(['Reader', BLOB_READER].map((role) => ({ role, scope: '${resourceGroupId}' })))] });
  Object.assign(sim.options, { throttle: 'public', readMs: 100, writeMs: 2000 });
  const principals = Array.from({ length: 200 }, (_, number) => sim.put(vm(`m${number}`), WEB).principalId);
  const events = app.takeEvents();
  for (let from = 0; from < events.length; from += 50) await app.host.sendServiceBus(events.slice(from, from + 50));
  await expect.poll(() => writes().filter(({ status }) => status === 201).length, SLOW).toBeGreaterThan(100);
  await app.engine().kill();
  expect(principals.flatMap(held).length).toBeLessThan(400);

  await app.host.restart();
  await app.host.settled();
  for (const principal of principals) expect(held(principal)).toEqual([on('Reader', GROUP), on(BLOB_READER, GROUP)]);
  expect(new Set(writes().map(({ path }) => path.toLowerCase())).size).toBe(400);
  expect((await app.host.instances()).map(({ output }: any) => output.status)).toEqual(Array(5).fill('succeeded'));
});

test('a machine that moves while a dying process revokes its grant gets it back, with no event or timer', async () => {
  const { principalId } = sim.put(vm('one'), WEB);
  policy({ rules: [webRule({ role: 'Reader', scope: GROUP })] });
  await app.deliver();
  sim.retag(vm('one'), {});
  const killed = new Promise((resolve) => {
    const stop = sim.intercept(async ({ method }, next) => {
      if (method !== 'DELETE') return next();
      stop();
      sim.retag(sim.move(vm('one'), `${SUB}/resourceGroups/web-b`), WEB.tags);
      resolve(await app.engine().kill());
      return next();
    });
  });
  await app.send();
  await killed;
  await expect.poll(() => held(principalId), SLOW).toEqual([]);

  await app.host.restart();
  await app.host.settled();
  expect(held(principalId)).toEqual([on('Reader', GROUP)]);
});

test('a run that waits through a redeploy carries on under the new policy, and never grants what the old one wanted', async () => {
  policy({
    rules: [
      webRule([
        { role: 'Reader', scope: GROUP },
        { role: 'Reader', scope: vault('late') },
      ]),
    ],
  });
  const { principalId } = sim.put(vm('one'), WEB);
  const { headers } = await app.post('reconcile', { resourceIds: [vm('one')] });
  await expect.poll(() => held(principalId), SLOW).toEqual([on('Reader', GROUP)]);

  await app.engine().kill();
  const redeployed = join(tenant.folder, 'redeployed.yaml');
  writeFileSync(
    redeployed,
    JSON.stringify({ ...tenant.defaults, rules: [webRule({ role: BLOB_READER, scope: GROUP })] }),
  );
  sim.addResource(vault('late'));
  sim.clearRequests();
  await app.engine().restart({ ROLECALL_POLICY: redeployed });
  await app.sweep();

  expect(await (await fetch(headers.get('location')!)).json()).toMatchObject({ status: 'succeeded' });
  expect(held(principalId)).toEqual([on(BLOB_READER, GROUP)]);
  expect(writes().map(({ method }) => method)).toEqual(['PUT', 'DELETE']);
});
