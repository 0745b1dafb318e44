/** Asks a deployed app how it stands. */
import { createHttpHeaders, createPipelineFromOptions, createPipelineRequest } from '@azure/core-rest-pipeline';
import * as z from 'zod/mini';
import type { Arm } from '../azure/arm.ts';
import { Fault, faultOfError } from '../azure/fault.ts';
import { listFunctionApps, readFunctionKey } from '../azure/function-app.ts';
import { networkClient } from '../azure/network.ts';

/** Azure's front end gives a request up by then. */
const LONGEST_MS = 240_000;

/** A field that a later release adds is kept, so that an older CLI still prints it as JSON. */
const STATUS = z.looseObject({
  version: z.string(),
  /** The policy's hash. Absent, like the next two, if it does not load. */
  policy: z.optional(z.string()),
  owner: z.optional(z.string()),
  mode: z.optional(z.string()),
  /** What is wrong with the settings or the policy. */
  problems: z.array(z.string()),
  lastSweep: z.optional(
    z.object({
      id: z.string(),
      endedAt: z.string(),
      status: z.string(),
      counts: z.record(z.string(), z.number()),
    }),
  ),
  countedAt: z.optional(z.string()),
  /** Absent if the app could not read its own state, which is then among the problems. */
  held: z.optional(
    z.array(
      z.object({
        rule: z.string(),
        since: z.string(),
        cause: z.string(),
        reason: z.optional(z.string()),
        resources: z.number(),
        resourceIds: z.optional(z.array(z.string())),
        formerIds: z.optional(z.array(z.string())),
        places: z.optional(z.array(z.string())),
        remedy: z.string(),
      }),
    ),
  ),
});

export type AppStatus = z.infer<typeof STATUS>;

export interface Answered {
  outcome: 'answered';
  url: string;
  status: AppStatus;
}

/** `down` is the app's fault. `unknown` may only be the caller's want of a right or a route. */
export interface Unanswered {
  outcome: 'down' | 'unknown';
  /** It has no status to give yet. */
  absent?: boolean;
  message: string;
  remedy: string;
}

const down = (message: string, remedy: string): Unanswered => ({ outcome: 'down', message, remedy });
const unknown = (message: string, remedy: string): Unanswered => ({ outcome: 'unknown', message, remedy });

const GIVE_KEY = 'Put one of its function keys in ROLECALL_APP_KEY';
const DEPLOY = 'Deploy it with `azd up`.';
const NETWORK = 'Check the address, and that your network may reach it.';

function parseStatus(text: string): AppStatus | undefined {
  try {
    return STATUS.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** `url` is the app's origin. No redirect is followed, as it would take the key along. */
export async function statusAt(
  url: string,
  key: string | undefined,
  timeoutMs: number,
): Promise<Answered | Unanswered> {
  const request = createPipelineRequest({
    url: `${url}/api/status`,
    headers: createHttpHeaders(key ? { 'x-functions-key': key } : {}),
    abortSignal: AbortSignal.timeout(Math.min(timeoutMs, LONGEST_MS)),
    allowInsecureConnection: true,
  });
  const network = networkClient();
  const pipeline = createPipelineFromOptions({ retryOptions: { maxRetries: 0 }, redirectOptions: { maxRetries: 0 } });
  const reply = await pipeline.sendRequest(network, request).catch(faultOfError);
  if (reply instanceof Fault) return unknown(`${url} did not answer: ${reply.message}`, NETWORK);
  const status = reply.status === 200 && parseStatus(reply.bodyAsText ?? '');
  if (status) return { outcome: 'answered', url, status };
  if (reply.status === 401) return unknown(`${url} ${key ? 'refused the key' : 'needs a key'}.`, `${GIVE_KEY}.`);
  if (reply.status === 403) return unknown(`${url} answered 403: it is stopped, or closed to your network.`, NETWORK);
  if (reply.status === 404)
    return {
      ...down(`${url} has no /api/status: it has no code yet, or a release before 0.2.0.`, DEPLOY),
      absent: true,
    };
  return down(`${url} answered ${reply.status}, and not with a status.`, "Check the address, then the app's logs.");
}

/** Finds the app in the resource group that the template made and, unless it is given one, a key. */
export async function statusIn(arm: Arm, group: string, given: string | undefined): Promise<Answered | Unanswered> {
  const apps = await listFunctionApps(arm, group);
  const byUrl = 'Name the app with `rolecall status --url`.';
  if (apps instanceof Fault) return unknown(`The apps in ${group} could not be listed: ${apps.message}`, byUrl);
  const [app, other] = apps;
  if (!app) return unknown(`There is no function app in ${group}.`, DEPLOY);
  if (other) return unknown(`There are ${apps.length} function apps in ${group}.`, byUrl);
  if (app.stopped) return down(`${app.id} is stopped.`, 'Start it with `az functionapp start`, once that is safe.');
  const key = given ?? (await readFunctionKey(arm, app));
  if (!(key instanceof Fault)) return statusAt(app.url, key, arm.clients.pacer.timeoutMs);
  return unknown(
    `${app.id} is started, but its key could not be read: ${key.message}`,
    `${GIVE_KEY}, or get Microsoft.Web/sites/host/listkeys/action on it.`,
  );
}
