import { generate } from 'selfsigned';

export interface Certificate {
  cert: string;
  key: string;
}

/** The Azure SDKs send tokens only over TLS, so even a loopback server needs a certificate. */
export async function loopbackCertificate(): Promise<Certificate> {
  const altNames = [
    { type: 2 as const, value: 'localhost' },
    { type: 7 as const, ip: '127.0.0.1' },
  ];
  const pems = await generate([{ name: 'commonName', value: 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'subjectAltName', altNames }],
  });
  return { cert: pems.cert, key: pems.private };
}
