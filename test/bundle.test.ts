import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { startLocalHost } from '../src/local/host/host.ts';
import { ROOT, useTenant, vm, WEB } from './rigs/tenant.ts';

const tenant = useTenant();
const { inputs, outputs } = JSON.parse(readFileSync(join(ROOT, 'dist/metafile.json'), 'utf8'));
const BUNDLES = Object.keys(outputs);

/** The files that .funcignore, which has git's syntax, lets through from a folder. */
function deployedFrom(folder: string) {
  const git = (...args: string[]) =>
    execFileSync('git', [`--git-dir=${join(tenant.folder, 'git')}`, `--work-tree=${folder}`, ...args], {
      cwd: folder,
      encoding: 'utf8',
    });
  git('init', '--quiet');
  return git('ls-files', '--others', '-z', `--exclude-from=${join(ROOT, '.funcignore')}`)
    .split('\0')
    .filter(Boolean);
}

test('the app holds nothing of the simulator, the local host or the CLI', () => {
  const sources = Object.keys(inputs);
  expect(sources).toContain('src/reconcile/pass.ts');
  expect(sources.filter((path) => /^src\/(local|cli)\/|node_modules\/(commander|selfsigned)\//.test(path))).toEqual([]);
});

test('what loads at start-up holds no exporter', () => {
  const sources = Object.keys(outputs['dist/app/index.cjs'].inputs);
  expect(sources).toContain('src/telemetry/spans.ts');
  expect(sources.filter((path) => /opentelemetry\/sdk-|monitor-opentelemetry/.test(path))).toEqual([]);
});

test('the only code and the only folder deployed are the bundles', () => {
  const deployed = deployedFrom(ROOT);
  expect(deployed).toEqual(expect.arrayContaining(['host.json', 'package.json', 'rolecall.yaml']));
  expect(deployed.filter((path) => /\/|\.[cm]?[jt]s$/.test(path)).sort()).toEqual(BUNDLES.toSorted());
});

test('local settings and secrets are never deployed', () => {
  const folder = join(tenant.folder, 'checkout');
  for (const path of ['local.settings.json', '.env', '.azure/dev/.env', '.simulator/env.sh', 'host.json']) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), '');
  }
  expect(deployedFrom(folder)).toEqual(['host.json']);
});

test('the deployed files grant a role with no node_modules, and each bundle loads', async () => {
  const site = join(tenant.folder, 'site');
  for (const path of deployedFrom(ROOT)) cpSync(join(ROOT, path), join(site, path));
  for (const path of BUNDLES) await promisify(execFile)(process.execPath, [join(site, path)], { env: {} });

  // Without a connection string, the exporters are not so much as read.
  rmSync(join(site, 'dist/app/exporters.cjs'));
  const settings = { ...tenant.env(), APPLICATIONINSIGHTS_CONNECTION_STRING: '' };
  for (const [name, value] of Object.entries(settings)) vi.stubEnv(name, value);
  const host = await startLocalHost({ root: site });
  const events: unknown[] = [];
  tenant.sim.onEvent((event) => events.push(event));
  const { principalId } = tenant.sim.put(vm('a'), WEB);
  await host.sendServiceBus(events);
  await host.settled();
  await host.stop();
  vi.unstubAllEnvs();
  expect(tenant.held(principalId)).toHaveLength(1);
  expect(host.logs.filter(({ level }) => level !== 'information')).toEqual([]);
});
