import { buildSync } from 'esbuild';
import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** Bundles the fixture app beside a copy of our `host.json`, and returns that folder. */
export function buildFixture() {
  const root = mkdtempSync(join(tmpdir(), 'rolecall-fixture-'));
  afterAll(() => rmSync(root, { recursive: true }));
  buildSync({
    entryPoints: [join(import.meta.dirname, 'fixture-app.ts')],
    outfile: join(root, 'index.cjs'),
    bundle: true,
    platform: 'node',
    external: ['@azure/functions-core'],
    logLevel: 'error',
  });
  writeFileSync(join(root, 'package.json'), JSON.stringify({ main: 'index.cjs' }));
  copyFileSync('host.json', join(root, 'host.json'));
  return root;
}

/** Has the fixture app make one call with its durable client. A rejection comes back as `{ rejected }`. */
export async function client(host, call, options) {
  const response = await fetch(`${host.url}/api/client/${call}`, { method: 'POST', body: JSON.stringify(options) });
  return response.json();
}

export async function instanceOf(host, id) {
  return (await host.instances()).find((instance) => instance.id === id);
}

/** Runs the fixture's `script` orchestration to its end. */
export async function runScript(host, ...steps) {
  const id = await client(host, 'start', { input: steps });
  await host.settled();
  return instanceOf(host, id);
}

export function logsOf(host, source) {
  return host.logs.filter((entry) => entry.source === source).map(({ message }) => message);
}
