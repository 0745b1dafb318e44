import type { Caller } from './callers.ts';
import type { State } from './state.ts';
import type { Row } from './tables.ts';

export interface HttpRequest {
  method: string;
  /** Absolute, or a path and query. */
  url: string;
  headers?: Record<string, string | string[] | undefined>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export interface Request {
  method: string;
  url: URL;
  /** Percent-decoded, without doubled or trailing slashes, in the case that it was sent in. */
  path: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string;
  /** Who the token is for; named `anonymous` without one. */
  caller: Caller;
  /** A request for a token or for the cloud's metadata. */
  isSignIn: boolean;
}

export interface Call extends Request {
  state: State;
}

export interface Route {
  method: string;
  path: RegExp;
  /**
   * Left out for Resource Manager, whose routes get its token check, throttle and latency. `signIn` routes get none
   * of those, and stay out of the log. `other` routes get only latency, and check tokens themselves with `readToken`.
   */
  service?: 'signIn' | 'other';
  /** Receives the groups that `path` captured. May throw a `Refusal`. */
  answer: (call: Call, ...captured: string[]) => HttpResponse;
}

export function reply(status: number, body?: unknown, headers: Record<string, string> = {}): HttpResponse {
  if (body === undefined) return { status, headers, body: '' };
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return { status, headers: { 'content-type': 'application/json; charset=utf-8', ...headers }, body: text };
}

/** An error reply in Resource Manager's shape. */
export class Refusal extends Error {
  readonly response: HttpResponse;

  constructor(status: number, code: string, message: string, headers?: Record<string, string>, details?: object[]) {
    super(message);
    this.response = reply(status, { error: { code, message, details } }, headers);
  }
}

/** The `properties` of a request's body, which the caller must still check, and its other fields. */
export function bodyOf<T>({ body }: Request): { properties: Partial<T>; [field: string]: unknown } {
  try {
    const parsed = JSON.parse(body) as { properties?: Partial<T> };
    return { ...parsed, properties: parsed.properties ?? {} };
  } catch {
    throw new Refusal(400, 'InvalidRequestContent', 'The request content is not a JSON object.');
  }
}

/** One page of a list. */
export function page<T extends Row>({ url, state }: Call, rows: T[], render: (row: T) => unknown): HttpResponse {
  const after = Number(url.searchParams.get('$skiptoken') ?? -Infinity);
  const rest = rows.filter(({ order }) => order > after).sort((a, b) => a.order - b.order);
  const shown = rest.slice(0, state.options.pageSize);
  const next = new URL(url);
  next.searchParams.set('$skiptoken', String(shown.at(-1)?.order));
  return reply(200, { value: shown.map(render), nextLink: rest.length > shown.length ? next.href : undefined });
}

/** The clauses of `$filter`, each as its name in lower case and its quoted value, if any. */
export function filtersOf({ url }: Request, supported: string[]): Map<string, string> {
  const filter = url.searchParams.get('$filter')?.trim() ?? '';
  const clause = /(\w+)(?:\(\)|\('([^']*)'\)| eq '((?:[^']|'')*)')(?: and |$)/giy;
  const clauses = [...filter.matchAll(clause)];
  const filters = new Map(
    clauses.map(([, name = '', argument, text]) => [
      name.toLowerCase(),
      (argument ?? text ?? '').replaceAll("''", "'").toLowerCase(),
    ]),
  );
  if (clauses.map(([whole]) => whole).join('') !== filter || [...filters.keys()].some((it) => !supported.includes(it)))
    throw new Refusal(400, 'UnsupportedQuery', `The filter '${filter}' is not supported.`);
  return filters;
}
