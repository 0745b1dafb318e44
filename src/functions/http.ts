/** The HTTP routes. Replies are built here, since Durable's own hold URLs with its system key. */
import type { HttpRequest, HttpResponseInit, InvocationContext } from '@azure/functions';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { getClient, OrchestrationRuntimeStatus, type DurableClient } from 'durable-functions';
import { GUID, parseResourceId } from '../azure/ids.ts';
import { sleep } from '../azure/pacer.ts';
import type { Joined } from '../orchestrations/durable.ts';
import { failure, resultOf, type RunResult } from '../reconcile/report.ts';
import { MAX_IDS_PER_RUN } from '../reconcile/request.ts';
import { UserError } from '../user-error.ts';
import { startRun } from './start.ts';

const MAX_BODY_BYTES = 1024 * 1024;
/** Azure's front end drops a request after 230 s. */
const MAX_WAIT_SECONDS = 200;
const SHAPE = 'The body must be JSON of the form {"resourceIds": ["/subscriptions/..."]}, with no other key.';

const refuse = (status: number, code: string, message: string): HttpResponseInit => ({
  status,
  jsonBody: { error: { code, message } },
});

function idsIn(bytes: ArrayBuffer): string[] {
  if (bytes.byteLength > MAX_BODY_BYTES) throw new UserError('The body is larger than the limit of 1 MiB.');
  let body: { resourceIds?: unknown } | null;
  try {
    body = JSON.parse(legacyHookDecode(new Uint8Array(bytes))) as typeof body;
  } catch {
    throw new UserError(SHAPE);
  }
  const ids = body?.resourceIds;
  if (!Array.isArray(ids) || Object.keys(body ?? {}).length > 1 || !ids.every((id) => typeof id === 'string'))
    throw new UserError(SHAPE);
  if (ids.length === 0) throw new UserError('resourceIds is empty. To reconcile everything, use POST /api/sweep.');
  if (ids.length > MAX_IDS_PER_RUN)
    throw new UserError(`resourceIds has ${ids.length} entries, and the limit is ${MAX_IDS_PER_RUN}.`);
  return [...new Map(ids.map((text) => parseResourceId(text.trim())).map(({ key, id }) => [key, id])).values()];
}

async function stateOf(client: DurableClient, id: string): Promise<RunResult | 'running' | 'unknown'> {
  const status = await client.getStatus(id, { showInput: false }).catch((error: Error) => {
    if (/\b404\b/.test(error.message)) return undefined;
    throw error;
  });
  if (!status) return 'unknown';
  const { Completed, Failed, Terminated, Canceled } = OrchestrationRuntimeStatus;
  if ([Failed, Terminated, Canceled].includes(status.runtimeStatus)) {
    return resultOf(
      id,
      failure(
        'run',
        'RunEnded',
        `The run ended as ${status.runtimeStatus}.`,
        "See the app's logs. The next sweep tries again.",
      ),
    );
  }
  if (status.runtimeStatus !== Completed) return 'running';
  const output = status.output as RunResult | Joined;
  return 'joined' in output ? stateOf(client, output.joined) : output;
}

function accepted(request: HttpRequest, id: string): HttpResponseInit {
  const location = new URL(`/api/runs/${id}`, request.url).href;
  return { status: 202, headers: { location, 'retry-after': '2' }, jsonBody: { id, status: 'running' } };
}

/** Returns the run's state once it has ended, or once the caller's `Prefer: wait` has run out. */
async function awaitRun(request: HttpRequest, context: InvocationContext, id: string): ReturnType<typeof stateOf> {
  const seconds = Number(/\bwait\s*=\s*"?(\d+)/i.exec(request.headers.get('prefer') ?? '')?.[1] ?? 0);
  const [started, patience] = [Date.now(), Math.min(seconds, MAX_WAIT_SECONDS) * 1000];
  for (;;) {
    const state = await stateOf(getClient(context), id);
    const waited = Date.now() - started;
    if (state !== 'running' || waited >= patience) return state;
    await sleep(Math.min(50 + waited / 20, 1000, patience - waited));
  }
}

async function start(
  request: HttpRequest,
  context: InvocationContext,
  resourceIds?: string[],
): Promise<HttpResponseInit> {
  const id = await startRun(context, { source: 'http', resourceIds });
  const state = request.headers.has('prefer') ? await awaitRun(request, context, id) : 'running';
  return typeof state === 'string' ? accepted(request, id) : { jsonBody: state };
}

export async function postReconcile(request: HttpRequest, context: InvocationContext): Promise<HttpResponseInit> {
  try {
    return await start(request, context, idsIn(await request.arrayBuffer()));
  } catch (error) {
    if (error instanceof UserError) return refuse(400, 'BadRequest', error.message);
    throw error;
  }
}

export async function postSweep(request: HttpRequest, context: InvocationContext): Promise<HttpResponseInit> {
  // A caller who sends options would believe that they were honoured.
  if (!/^(\{\s*\})?$/.test((await request.text()).trim())) return refuse(400, 'BadRequest', 'A sweep takes no body.');
  return start(request, context);
}

export async function getRun(request: HttpRequest, context: InvocationContext): Promise<HttpResponseInit> {
  const id = request.params.id?.toLowerCase() ?? '';
  // The Durable client puts the id into a URL as it is.
  const state = GUID.test(id) ? await awaitRun(request, context, id) : 'unknown';
  if (state === 'unknown')
    return refuse(404, 'RunNotFound', 'There is no such run. Finished runs are kept for 7 days.');
  return state === 'running' ? accepted(request, id) : { jsonBody: state };
}
