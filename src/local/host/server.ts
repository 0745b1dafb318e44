import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

export interface Call {
  method: string;
  url: URL;
  headers: Record<string, string>;
  body: Buffer;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
}

export interface Server {
  url: string;
  close(): Promise<void>;
}

export function jsonReply(status: number, value: unknown): Reply {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(value) };
}

/** Listens on loopback only. As on the real host, a handler that throws is a 500 with no body. */
export async function serve(port: number, handle: (call: Call) => Reply | Promise<Reply>): Promise<Server> {
  const server = createServer((request, response) => {
    const { method = 'GET', url = '/' } = request;
    const headers = Object.fromEntries(Object.entries(request.headers).map(([key, value]) => [key, String(value)]));
    void buffer(request)
      .then((body) => handle({ method, url: new URL(`http://${request.headers.host}${url}`), headers, body }))
      .catch((): Reply => ({ status: 500 }))
      .then((reply) => response.writeHead(reply.status, reply.headers).end(reply.body));
  });
  // Closing an idle connection would race with a client that is about to reuse it.
  server.keepAliveTimeout = 0;
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
