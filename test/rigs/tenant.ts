import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { stringify } from 'yaml';
import { Simulator } from '../../src/local/arm/simulator.ts';

export const ROOT = resolve(import.meta.dirname, '../..');
export const OWNER = 'test-1a2b';
export const SUB = '/subscriptions/11111111-2222-4333-8444-555555555555';
export const SUB2 = '/subscriptions/22222222-2222-4333-8444-555555555555';
export const GROUP = `${SUB}/resourceGroups/web-a`;
export const BLOB_READER = 'Storage Blob Data Reader';

export const vm = (name: string, group = GROUP) => `${group}/providers/Microsoft.Compute/virtualMachines/${name}`;
export const scaleSet = (name: string, group = GROUP) =>
  `${group}/providers/Microsoft.Compute/virtualMachineScaleSets/${name}`;
export const vault = (name: string, group = GROUP) => `${group}/providers/Microsoft.KeyVault/vaults/${name}`;

/** Azure varies the case of scopes, so tests compare them in this form. */
export const on = (role: string, scope: string) => `${role} on ${scope.toLowerCase()}`;

export const WEB = { tags: { role: 'web' } };

/** Gives machines tagged `role: web` these grants; by default, Reader on their own group. */
export const webRule = (grant: unknown = { role: 'Reader', scope: '${resourceGroupId}' }, match = {}) => ({
  name: 'web',
  match: { in: '/subscriptions/*/resourceGroups/web-*', tags: { role: 'web' }, ...match },
  grant,
});

/** A simulated tenant, emptied before each test, with a policy file and the built CLI pointed at it. */
export function useTenant() {
  const sim = new Simulator();
  const folder = mkdtempSync(join(tmpdir(), 'rolecall-tenant-'));
  const policyFile = join(folder, 'rolecall.yaml');
  const defaults = { version: 1, owner: OWNER, scopes: [SUB], rules: [webRule()] };

  /** Takes the file's text, or what to change of a policy with one rule. */
  function policy(content: string | Uint8Array | object = {}) {
    const whole = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(policyFile, whole ? content : stringify({ ...defaults, ...content }));
  }

  const env = (caller = 'app') => ({ ...sim.env(caller), ROLECALL_POLICY: policyFile });

  /** Runs the CLI as the caller `person`. `json` is its parsed stdout. */
  function cli(args: string[], options: { env?: Record<string, string | undefined>; input?: string } = {}) {
    const command = [
      '--require',
      join(ROOT, 'test/rigs/loopback-only.cjs'),
      join(ROOT, 'dist/cli/rolecall.js'),
      ...args,
    ];
    const settings = { cwd: folder, env: { ...process.env, ...env('person'), ...options.env }, maxBuffer: Infinity };
    return new Promise<{ code: number | null; stdout: string; stderr: string; json: any }>((done) => {
      const child = execFile(process.execPath, command, settings, (_error, stdout, stderr) =>
        done({ code: child.exitCode, stdout, stderr, json: stdout.startsWith('{') ? JSON.parse(stdout) : undefined }),
      );
      child.stdin?.end(options.input ?? '');
    });
  }

  /** What a principal holds, as sorted `on` lines. */
  const held = (principal: string | undefined) =>
    sim
      .assignments()
      .filter(({ principalId }) => principalId === principal)
      .map(({ role, scope }) => on(role, scope))
      .sort();

  /** Every request so far that could change something. */
  const writes = () => sim.requests.filter(({ method }) => method !== 'GET');

  /** Makes every recent assignment an hour old. */
  function age() {
    const createdOn = Date.now() - 3_600_000;
    for (const row of sim.assignments())
      if (Date.parse(row.createdOn) > createdOn) sim.editAssignment(row.name, { createdOn });
  }

  beforeAll(() => sim.listen(JSON.parse(process.env.TEST_CERTIFICATE!)));
  beforeEach(() => {
    sim.reset();
    sim.addGroup(GROUP);
    policy();
  });
  afterAll(async () => {
    await sim.close();
    rmSync(folder, { recursive: true });
  });
  return { sim, folder, defaults, policy, env, cli, held, writes, age };
}

export type Tenant = ReturnType<typeof useTenant>;
