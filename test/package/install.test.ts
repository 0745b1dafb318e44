import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterEach, beforeEach, expect, test } from 'vitest';

const ROOT = resolve(import.meta.dirname, '../..');

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'rolecall-package-'));
  writeFileSync(join(folder, 'package.json'), '{}');
});
afterEach(() => rmSync(folder, { recursive: true }));

// `npm run` puts the checkout's own tools on the PATH, which would hide a build that lacks them.
const PATH = process.env.PATH!.replace(/[^:]*node_modules\/\.bin:/g, '');
const run = (command: string, args: string[], cwd = folder) =>
  promisify(execFile)(command, args, { cwd, env: { ...process.env, PATH } });

async function installAndDemo(source: string) {
  await run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source]);
  expect(readdirSync(join(folder, 'node_modules/rolecall'))).toEqual(expect.arrayContaining(['LICENSE', 'dist']));
  expect(readdirSync(join(folder, 'node_modules/rolecall'))).not.toContain('src');
  const { stdout } = await run(join(folder, 'node_modules/.bin/rolecall'), ['demo']);
  expect(stdout).toContain('Every step ended as the policy says');
}

test("rolecall demo runs when installed from npm pack's tarball", async () => {
  await run('npm', ['pack', '--pack-destination', folder], ROOT);
  await installAndDemo(`./${readdirSync(folder).find((name) => name.endsWith('.tgz'))}`);
});

test('rolecall demo runs when installed from a git URL, at the committed HEAD', async () => {
  const { stdout: head } = await run('git', ['rev-parse', 'HEAD'], ROOT);
  await installAndDemo(`git+${pathToFileURL(ROOT).href}#${head.trim()}`);
});
