import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { BLOB_READER, GROUP, on, SUB, useTenant, vm, WEB } from './rigs/tenant.ts';

const { sim, cli, folder, held } = useTenant();
const read = (file: string) => readFileSync(join(folder, file), 'utf8');

it('writes a commented policy that validates, under a new owner each time', async () => {
  const owners = [];
  for (const file of ['a.yaml', 'b.yaml']) {
    expect((await cli(['init', '--policy', file])).stdout).toContain('Put your subscription under `scopes`');
    expect(read(file)).toMatch(/^# /);
    owners.push((await cli(['validate', '--policy', file, '-o', 'json'])).json.owner);
  }
  expect(owners[0]).toMatch(/^platform-[0-9a-f]{6}$/);
  expect(owners[0]).not.toBe(owners[1]);
  expect(sim.signIns).toEqual([]);
});

it('writes a policy that works as it is, given a subscription', async () => {
  const { principalId } = sim.put(vm('a'), WEB);
  await cli(['init', '--policy', 'c.yaml', '--subscription', SUB]);
  expect((await cli(['apply', '--yes', '--policy', 'c.yaml'])).code).toBe(0);
  expect(held(principalId)).toEqual([on(BLOB_READER, GROUP)]);
});

it('never overwrites a policy', async () => {
  const before = read('rolecall.yaml');
  expect(await cli(['init'])).toMatchObject({ code: 1, stderr: expect.stringContaining('already exists') });
  expect(read('rolecall.yaml')).toBe(before);
});

it.each([
  [['--policy', 'd.yaml', '--subscription', 'mine\nmode: audit'], '--subscription'],
  [['--policy', 'missing/d.yaml'], '--policy'],
])('refuses %j in one sentence', async (args, named) => {
  const { code, stderr } = await cli(['init', ...args]);
  expect([code, stderr.trim().split('\n')]).toEqual([1, [expect.stringContaining(named)]]);
  expect(existsSync(join(folder, 'd.yaml'))).toBe(false);
});
