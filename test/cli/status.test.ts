import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { useLocalApp } from '../rigs/app.ts';
import { KEY, useInstallation } from '../rigs/installation.ts';
import { useTenant, vm, WEB } from '../rigs/tenant.ts';

const tenant = useTenant();
const app = useLocalApp(tenant);
const { sim, cli, policy } = tenant;
const { seen, host, site } = useInstallation(tenant, app);

test('finds the app and its key from the owner, and says whether it has the local policy', async () => {
  const same = await cli(['status', '-o', 'json']);
  expect(same).toMatchObject({
    code: 0,
    json: { version: manifest.version, mode: 'enforce', sameAsLocal: true, problems: [], held: [] },
  });
  writeFileSync(join(tenant.folder, 'newer.yaml'), JSON.stringify({ ...tenant.defaults, rules: [] }));
  const other = await cli(['status', '--policy', 'newer.yaml']);
  expect(other.stdout).toContain(`policy ${same.json.policy}, in enforce mode, but the local one is`);
  expect(JSON.stringify([same, other])).not.toMatch(/the-\w+-key/);
});

test('shows the last sweep and a hold, until its remedy has been followed', async () => {
  for (const name of ['one', 'two']) sim.put(vm(name), WEB);
  await app.sweep();
  policy({ maxRevoke: 1, rules: [] });
  const { id } = await app.sweep();
  const { code, json } = await cli(['status', '-o', 'json']);
  expect([code, json]).toMatchObject([
    1,
    { lastSweep: { id, status: 'failed' }, held: [{ rule: 'web', cause: 'policy', resources: 2 }] },
  ]);
  const [, remedy] = /`rolecall (apply [^`]*)`/.exec(json.held[0].remedy)!;
  await cli([...remedy.replaceAll("'", '').split(' '), '--yes']);
  await app.sweep();
  expect(await cli(['status'])).toMatchObject({ code: 0, stdout: expect.stringContaining('Nothing is held') });
});

test('the 202 of a run says what it waits for', async () => {
  const started = await app.post('reconcile', { resourceIds: [vm('late')] });
  await expect
    .poll(async () => (await fetch(started.headers.get('location')!)).json(), { timeout: 10_000 })
    .toMatchObject({ status: 'running', doing: expect.any(String), waitingFor: expect.stringContaining('late') });
});

test('doctor says so too, and that the app is stopped', async () => {
  expect((await cli(['doctor'])).stdout).toMatch(/ok +app +Version .* is running[^]*which is the local one/);
  site('Stopped');
  expect((await cli(['doctor'])).stdout).toMatch(/FAIL +app .*rolecall-abc is stopped/);
});

test('a reader is told how to give a key, and can then ask', async () => {
  const env = sim.env('reader');
  expect(await cli(['status'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('ROLECALL_APP_KEY'),
  });
  expect((await cli(['status'], { env: { ...env, ROLECALL_APP_KEY: KEY } })).code).toBe(0);
});

test('an app whose policy is missing loads, and says so to a caller who has only its address', async () => {
  rmSync(tenant.env().ROLECALL_POLICY);
  await app.host.restart();
  const { code, stdout, stderr } = await cli(['status', '--url', `${host()}/api/status?code=${KEY}`]);
  expect([code, sim.requests]).toEqual([1, []]);
  expect(stdout).toMatch(/FAIL.*ROLECALL_POLICY.*does not exist/);
  expect(stdout + stderr).not.toContain(KEY);
  policy();
  expect((await cli(['status', '--url', app.host.url])).code).toBe(0);
});

test('a key goes neither over plain http nor after a redirect, and none is fetched for an address', async () => {
  const env = { ROLECALL_APP_KEY: KEY };
  expect((await cli(['status', '--url', 'http://app.invalid'], { env })).stderr).toContain('must be');
  expect((await cli(['status', '--url', host()])).stderr).toContain('needs a key');
  seen.redirects = true;
  expect((await cli(['status', '--url', host()], { env })).stderr).toContain('answered 302');
  expect(seen.asked).toEqual([undefined, KEY]);
});
