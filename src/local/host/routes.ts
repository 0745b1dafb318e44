import { unescape } from 'node:querystring';
import type { App, AppFunction } from './app.ts';
import type { Call, Reply } from './server.ts';
import { triggersOf } from './triggers.ts';

export const EVENT_GRID_PATH = '/runtime/webhooks/eventgrid';

export function routeOf({ name, trigger }: AppFunction): string {
  return `/api/${trigger.route ?? name}`;
}

/** Answers a request to the app's public port: its HTTP functions, and the Event Grid webhook. */
export async function answerRoute(app: App, call: Call): Promise<Reply> {
  const { method, url, headers, body } = call;
  if (method === 'POST' && url.pathname.toLowerCase() === EVENT_GRID_PATH) return answerEventGrid(app, call);
  for (const candidate of app.functions) {
    const { type, methods = [method] } = candidate.trigger;
    if (type !== 'httpTrigger' || !methods.includes(method)) continue;
    const params = matchRoute(routeOf(candidate), url.pathname);
    if (!params) continue;
    const result = await candidate.invoke({ http: { method, url: url.href, headers, params, body: { bytes: body } } });
    const { statusCode = 204, headers: replyHeaders, body: replyBody } = result?.http ?? {};
    return { status: Number(statusCode), headers: replyHeaders, body: replyBody?.bytes };
  }
  return { status: 404 };
}

/** The values of a route's `{name}` segments, if the path fits it. */
export function matchRoute(route: string, path: string): Record<string, string> | undefined {
  const wanted = route.split('/');
  const given = path.replace(/\/$/, '').split('/');
  if (given.length !== wanted.length) return undefined;
  const params: Record<string, string> = {};
  for (const [index, segment] of given.entries()) {
    const pattern = wanted[index] ?? '';
    const name = /^\{(\w+)\}$/.exec(pattern)?.[1];
    if (name && segment) params[name] = unescape(segment);
    else if (pattern.toLowerCase() !== segment.toLowerCase()) return undefined;
  }
  return params;
}

async function answerEventGrid(app: App, { url, body }: Call): Promise<Reply> {
  const name = url.searchParams.get('functionName') ?? '';
  if (!app.functions.some((known) => known.name === name && known.trigger.type === 'eventGridTrigger')) {
    return { status: 404, body: 'functionName must name an Event Grid function.' };
  }
  let events: unknown[];
  try {
    events = [JSON.parse(body.toString())].flat();
  } catch {
    return { status: 400, body: 'The body must be an event, or an array of events, as JSON.' };
  }
  await Promise.all(events.map((event) => triggersOf(() => app).sendEventGrid(event, name)));
  return { status: 202 };
}
