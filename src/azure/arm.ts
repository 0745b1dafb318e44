/** One caller's way to Resource Manager. Calls return a Fault rather than throwing. */
import type { HttpHeaders } from '@azure/core-rest-pipeline';
import pLimit from 'p-limit';
import type { Lane } from './bucket.ts';
import type { Clients } from './clients.ts';
import { badReply, Fault, faultOfReply, OUT_OF_TIME } from './fault.ts';
import { toPath } from './ids.ts';
import { followPages, type Listing, type Page } from './listing.ts';
import type { Call, CallOptions, Send } from './pacer.ts';
import { startRead, type Read } from './reads.ts';
import { objectIn, type Convert } from './replies.ts';
import { jsonRequest, KINDS, type Method } from './requests.ts';

export type { Listing };

/** Bounds the memory held in raw pages. */
const PAGES_AT_ONCE = 48;

export interface Reply<T> {
  status: number;
  headers: HttpHeaders;
  body: T;
}

/** A query parameter that keeps the value as text. */
export function filterBy(field: string, value: string): string {
  return `$filter=${encodeURIComponent(`${field} eq '${value.replaceAll("'", "''")}'`)}`;
}

/** Each instance is a lane of its own in the pacer's queues. */
export class Arm implements Lane {
  readonly clients: Clients;
  readonly hurried: boolean;
  private readonly signal?: AbortSignal;
  private readonly pages = pLimit(PAGES_AT_ONCE);
  /** How to give up each read under way. One listener serves them all: a signal is slow with thousands. */
  private readonly reading = new Set<() => void>();

  /** Once `signal` fires, every read returns `OutOfTime` at once. Writes and deletions go on. */
  constructor(clients: Clients, { hurried = false, signal }: { hurried?: boolean; signal?: AbortSignal } = {}) {
    this.clients = clients;
    this.hurried = hurried;
    this.signal = signal;
    signal?.addEventListener('abort', () => this.reading.forEach((giveUp) => giveUp()), { once: true });
  }

  /** Runs an SDK operation. */
  call<T>(kind: Call['kind'], target: string, send: Send<T>, account?: string): Promise<T | Fault> {
    const { pacer } = this.clients;
    const call = { kind, target, account, lane: this };
    return kind === 'reads' ? this.inTime(() => startRead(pacer, call, send)) : pacer.call(call, send);
  }

  /** Like `call`, for a read that its target describes in full, and that can therefore be shared. */
  read<T>(target: string, send: Send<T>): Promise<T | Fault> {
    return this.inTime(() => this.clients.reads.join({ kind: 'reads', target, lane: this }, send));
  }

  private inTime<T>(start: () => Read<T>): Promise<T | Fault> {
    if (this.signal?.aborted) return Promise.resolve(OUT_OF_TIME);
    const { result, leave } = start();
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        resolve(OUT_OF_TIME);
        leave();
      };
      this.reading.add(giveUp);
      result.finally(() => this.reading.delete(giveUp)).then(resolve, reject);
    });
  }

  /** `path` is already encoded, and holds its query. It may be a whole URL that Resource Manager gave us. */
  request<T>(method: Method, path: string, body?: unknown): Promise<Reply<T> | Fault> {
    const { resourceManager } = this.clients.cloud;
    if (!URL.canParse(path, resourceManager)) return Promise.resolve(badReply('link that was expected'));
    const url = new URL(path, resourceManager);
    if (url.origin !== resourceManager) {
      return Promise.resolve(new Fault('ForeignLink', `Azure linked to ${url.origin}, which is not sent our token.`));
    }
    const send = async ({ abortSignal, onResponse }: CallOptions): Promise<Reply<T> | Fault> => {
      const reply = await this.clients.resourceManager(jsonRequest(method, url.href, body, abortSignal));
      onResponse(reply);
      if (reply.status >= 300) return faultOfReply(reply);
      const object = objectIn(reply);
      return object instanceof Fault ? object : { status: reply.status, headers: reply.headers, body: object as T };
    };
    const target = url.pathname + url.search;
    return method === 'GET' ? this.read(target, send) : this.call(KINDS[method], target, send);
  }

  /** The body is an object. Its fields are for `converted` to check. */
  async get<T>(path: string): Promise<T | Fault> {
    const reply = await this.request<T>('GET', path);
    return reply instanceof Fault ? reply : reply.body;
  }

  /** Keeps only what `shrink` returns of each entry. */
  list<Raw, Entry>(path: string, shrink: Convert<Raw, Entry | undefined>): Promise<Listing<Entry>> {
    const read = (link: string): Promise<Page | Fault> => this.get<Page>(link);
    return followPages(path, { read, inTurn: this.pages, limitMs: this.clients.pacer.timeoutMs }, shrink);
  }

  /** Lists a subscription or management group. If that is forbidden, lists those of its groups that we should have rights on. */
  async listUnder<Raw, Entry>(
    root: string,
    groups: string[],
    suffix: string,
    shrink: Convert<Raw, Entry | undefined>,
    /** A group's listing that comes back empty is then asked for again. */
    neverEmpty = false,
  ): Promise<Listing<Entry>> {
    const whole = await this.list(toPath(root) + suffix, shrink);
    if (whole.fault?.status !== 403 || groups.length === 0) return whole;
    const parts = await Promise.all(
      groups.map(async (group) => {
        const part = await this.list(toPath(group) + suffix, shrink);
        return neverEmpty && part.entries.length === 0 && !part.fault
          ? this.list(toPath(group) + suffix, shrink)
          : part;
      }),
    );
    const failedGroups = new Map<string, Fault>();
    for (const [index, { fault }] of parts.entries())
      if (fault && fault.code !== 'ResourceGroupNotFound') failedGroups.set(groups[index] ?? root, fault);
    const pages = parts.reduce((sum, part) => sum + part.pages, 1);
    return {
      entries: parts.flatMap((part) => part.entries),
      fault: [...failedGroups.values()][0],
      pages,
      failedGroups,
    };
  }
}
