import { reply, type HttpResponse, type Request } from './http.ts';

/** May answer by itself, or act before and after `next`, which gives the simulator's own answer. */
export type Interceptor = (request: Request, next: () => Promise<HttpResponse>) => Promise<HttpResponse>;

export interface Fault {
  method?: string;
  /** A pattern for the decoded path, tested without case, or a test of the whole request. */
  path?: RegExp | ((request: Request) => boolean);
  /** Hit requests for tokens and metadata, which are otherwise spared, and no others. */
  signIn?: boolean;
  /** Default: until it is removed. */
  times?: number;
  /** The request takes effect, and only its reply goes wrong. */
  afterEffect?: boolean;
  hang?: boolean;
  /** Close the connection without a reply; `handle` rejects with `ECONNRESET`. */
  drop?: boolean;
  /** Default: 200 with a `body`, otherwise 500. */
  status?: number;
  code?: string;
  message?: string;
  headers?: Record<string, string>;
  /** A literal reply in place of an error: text, or a value to send as JSON. */
  body?: unknown;
}

export function faultInterceptor(fault: Fault): Interceptor {
  const { method, path, signIn = false, code = 'InternalServerError', message = `Simulated ${code}.` } = fault;
  const hits = path instanceof RegExp ? (request: Request) => new RegExp(path, 'i').test(request.path) : path;
  let remaining = fault.times ?? Infinity;

  return async (request, next) => {
    const isCandidate = remaining > 0 && request.isSignIn === signIn && (!method || method === request.method);
    if (!isCandidate || (hits && !hits(request))) return next();
    remaining--;
    if (fault.afterEffect) await next();
    if (fault.hang) return new Promise(() => {});
    if (fault.drop) throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    const status = fault.status ?? (fault.body === undefined ? 500 : 200);
    return reply(status, fault.body ?? { error: { code, message } }, fault.headers);
  };
}
