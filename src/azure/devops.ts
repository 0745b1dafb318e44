/** Calls to Azure DevOps, whose failures can look like successes and whose errors can quote what was sent. */
import type { PipelineResponse } from '@azure/core-rest-pipeline';
import type { Arm } from './arm.ts';
import { Fault, retryAfterOf } from './fault.ts';
import type { CallOptions } from './pacer.ts';
import { objectIn } from './replies.ts';
import { jsonRequest, KINDS, type Method } from './requests.ts';

const TOKEN_SCOPE = '499b84ac-1321-427f-aa17-267ca6975798/.default';

export const NAME_TAKEN = 'DuplicateServiceConnectionException';

export interface DevOpsRequest {
  method: Method;
  organization: string;
  /** Already encoded. */
  path: string;
  query?: Record<string, string>;
  body?: object;
  holdsSecret?: boolean;
}

function faultOf(reply: PipelineResponse, { holdsSecret }: DevOpsRequest): Fault {
  const { status, headers } = reply;
  if (status < 400 || status === 401)
    return new Fault('DevOpsSignInFailed', `Azure DevOps did not accept the sign-in (it answered ${status}).`, 401);
  const body = objectIn(reply);
  const { typeKey, message } = body instanceof Fault ? { typeKey: undefined, message: undefined } : body;
  const text = typeof message === 'string' ? message : `Azure DevOps answered ${status}.`;
  const type = typeof typeKey === 'string' && /^[A-Za-z]+Exception$/.test(typeKey) ? typeKey : `Http${status}`;
  const number = /^(TF|VS)\d{5,7}(?=:)/.exec(text)?.[0];
  // A secret may come back escaped, encoded or cut short, so no search for it could make the text safe.
  const safe = holdsSecret
    ? `Azure DevOps answered ${[status, number, type].filter(Boolean).join(' ')}. Its message is withheld, as it may quote a secret.`
    : text;
  // It can come as a 500, which would be retried.
  if (type === NAME_TAKEN) return new Fault(type, safe, 409);
  if (number === 'VS800075' || type.startsWith('ProjectDoesNotExist')) return new Fault('ProjectNotFound', safe, 400);
  return new Fault(status === 403 ? 'DevOpsForbidden' : type, safe, status, retryAfterOf(headers));
}

export async function callDevOps<T>(arm: Arm, request: DevOpsRequest): Promise<T | Fault> {
  const { method, organization, path, query, body } = request;
  const url = `${organization}/${path}?${new URLSearchParams({ ...query, 'api-version': '7.1' }).toString()}`;
  const send = async ({ abortSignal, onResponse }: CallOptions): Promise<T | Fault> => {
    const outgoing = jsonRequest(method, url, body, abortSignal);
    outgoing.headers.set('x-tfs-fedauthredirect', 'Suppress');
    const reply = await arm.clients.sender(TOKEN_SCOPE)(outgoing);
    onResponse(reply);
    // A 203 is the sign-in page.
    if (reply.status === 203 || reply.status >= 300) return faultOf(reply, request);
    return objectIn(reply) as T | Fault;
  };
  return arm.call(KINDS[method], url, send, organization);
}
