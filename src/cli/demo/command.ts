/** `rolecall demo`. Node reads NODE_EXTRA_CA_CERTS only as it starts, so the story is played in a child process. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loopbackCertificate } from '../../local/certificate.ts';
import type { Options } from '../options.ts';
import { readInventory } from './inventory.ts';
import type { Script } from './main.ts';
import { demoPolicy, PACKAGE_ROOT } from './policy.ts';

/** All that the child inherits. Without the user's credentials, endpoints and proxies, it cannot reach Azure. */
const INHERITED = /^(NO_COLOR|FORCE_COLOR|COLORTERM|TERM|SystemRoot)$/i;

export async function demo(options: Options & { inventory?: string }): Promise<number> {
  const { bytes, ...about } = await demoPolicy(options.policy);
  const inventory = options.inventory === undefined ? undefined : await readInventory(options.inventory);
  const certificate = await loopbackCertificate();
  const folder = await mkdtemp(join(tmpdir(), 'rolecall-demo-'));
  try {
    const files = { ROLECALL_POLICY: join(folder, 'policy.yaml'), NODE_EXTRA_CA_CERTS: join(folder, 'simulator.pem') };
    await writeFile(files.ROLECALL_POLICY, bytes);
    await writeFile(files.NODE_EXTRA_CA_CERTS, certificate.cert);
    const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
    const child = fork(join(PACKAGE_ROOT, 'dist/cli/demo.js'), { env: { ...Object.fromEntries(inherited), ...files } });
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => child.kill());
    child.send({ ...about, inventory, certificate } satisfies Script);
    const [code] = (await once(child, 'exit')) as [number | null];
    return code ?? 1;
  } finally {
    await rm(folder, { recursive: true });
  }
}
