import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loopbackCertificate } from '../../src/local/certificate.ts';

/** Builds the product, and makes a certificate before the workers start: Node reads its extra CAs only then. */
export default async function setup() {
  execFileSync(process.execPath, ['scripts/build.js'], { stdio: 'inherit' });
  const folder = mkdtempSync(join(tmpdir(), 'rolecall-test-'));
  const { cert, key } = await loopbackCertificate();
  writeFileSync(join(folder, 'cert.pem'), cert);
  process.env.NODE_EXTRA_CA_CERTS = join(folder, 'cert.pem');
  process.env.TEST_CERTIFICATE = JSON.stringify({ cert, key });
  return () => rmSync(folder, { recursive: true });
}
