import { readToken } from '../callers.ts';
import type { Endpoint, EndpointBody } from '../devops-store.ts';
import { reply, type Call, type HttpResponse, type Route } from '../http.ts';

const AUDIENCE = '499b84ac-1321-427f-aa17-267ca6975798';
const SECRET = /^(apiToken|serviceAccountCertificate|kubeconfig)$/i;
const MAX_DESCRIPTION = 1024;

const error = (status: number, typeKey: string, message: string): HttpResponse =>
  reply(status, {
    $id: '1',
    innerException: null,
    message,
    typeName: `Microsoft.TeamFoundation.${typeKey}`,
    typeKey,
    errorCode: 0,
  });

const noProject = (): HttpResponse =>
  error(
    400,
    'ProjectDoesNotExistException',
    'VS800075: The project does not exist, or you do not have permission to access it.',
  );

const noEndpoint = (): HttpResponse => error(404, 'ServiceEndpointNotFoundException', 'No such service connection.');

/** Secrets never come back: a listing drops their keys, and other replies show them as null. */
function render({ readyAt = 0, failed, shows, ...endpoint }: Endpoint, listed = false): object {
  const { id, name, description, authorization } = endpoint;
  if (shows) return { id, name, description };
  const parameters = Object.entries(authorization.parameters).map(([key, value]) =>
    SECRET.test(key) ? [key.toLowerCase(), listed ? undefined : null] : [key, value],
  );
  const state = readyAt > Date.now() ? 'InProgress' : failed ? 'Failed' : undefined;
  return {
    ...endpoint,
    owner: 'Library',
    authorization: { ...authorization, parameters: Object.fromEntries(parameters) as object },
    isReady: !state,
    operationStatus: state && { state, statusMessage: failed ? `Could not use ${JSON.stringify(authorization)}` : '' },
  };
}

function getProject({ state }: Call, name: string): HttpResponse {
  const id = state.devOps.projectId(name);
  return id ? reply(200, { id, name, state: 'wellFormed' }) : noProject();
}

function list({ state, url }: Call, project: string): HttpResponse {
  const id = state.devOps.projectId(project);
  if (!id) return noProject();
  const value = state.devOps
    .endpointsIn(id)
    .filter(({ shows, failed }) => shows !== 'nothing' && (!failed || url.searchParams.get('includeFailed') === 'true'))
    .map((endpoint) => render(endpoint, true));
  return reply(200, { count: value.length, value });
}

/** An update replaces everything, so a secret that it leaves out is erased. Errors quote the request. */
function save({ state, body }: Call, id?: string): HttpResponse {
  const { devOps } = state;
  const sent = JSON.parse(body) as EndpointBody & { id?: string };
  if (id && !devOps.endpoints.has(id)) return noEndpoint();
  const projects = sent.serviceEndpointProjectReferences.map(({ projectReference }) => projectReference.id);
  if (projects.length === 0 || projects.some((project) => devOps.projectId(project) !== project)) return noProject();
  const values = [...Object.values(sent.data), ...Object.values(sent.authorization.parameters)];
  const tooLong = (sent.description ?? '').length > MAX_DESCRIPTION;
  if (sent.id !== id || !sent.url || tooLong || values.some((value) => typeof value !== 'string'))
    return error(400, 'ArgumentException', `The service connection is not valid: ${body}`);
  const neighbours = projects.flatMap((project) => devOps.endpointsIn(project));
  if (neighbours.some((other) => other.id !== id && other.name.toLowerCase() === sent.name.toLowerCase()))
    return error(devOps.duplicateStatus, 'DuplicateServiceConnectionException', `The name is taken: ${body}`);

  const readyAt = id ? 0 : Date.now() + devOps.setUpMs;
  const endpoint = { ...sent, id: id ?? state.guid(), readyAt, failed: devOps.setUpFails };
  devOps.endpoints.set(endpoint.id, endpoint);
  return reply(200, render(endpoint));
}

/** It lives on in any project that is not named. */
function remove({ state, url }: Call, id: string): HttpResponse {
  const endpoint = state.devOps.endpoints.get(id);
  const projects = url.searchParams.get('projectIds')?.split(',');
  if (!endpoint) return noEndpoint();
  if (!projects) return error(400, 'ArgumentException', 'projectIds is required.');
  const rest = endpoint.serviceEndpointProjectReferences.filter((it) => !projects.includes(it.projectReference.id));
  if (rest.length > 0) endpoint.serviceEndpointProjectReferences = rest;
  else state.devOps.endpoints.delete(id);
  return reply(204);
}

function route(method: string, path: string, answer: Route['answer']): Route {
  const admit: Route['answer'] = (call, ...captured) => {
    const { strangers, strangerStatus } = call.state.devOps;
    if (readToken(call.headers.authorization)?.audience !== AUDIENCE || strangers.has(call.caller.name)) {
      const headers = { 'content-type': 'text/html', location: `${call.url.origin}/_signin` };
      return reply(strangerStatus, '<html><title>Azure DevOps Services | Sign In</title></html>', headers);
    }
    if (call.url.searchParams.get('api-version')?.startsWith('7.1')) return answer(call, ...captured);
    return error(400, 'VssVersionNotSpecifiedException', 'No api-version was supplied.');
  };
  return { service: 'other', method, path: new RegExp(`^/[^/]+/${path}$`, 'i'), answer: admit };
}

const ENDPOINTS = '_apis/serviceendpoint/endpoints';

export const devOpsRoutes: Route[] = [
  route('GET', '_apis/projects/([^/]+)', getProject),
  route('GET', `([^/]+)/${ENDPOINTS}`, list),
  route('POST', ENDPOINTS, save),
  route('PUT', `${ENDPOINTS}/([^/]+)`, save),
  route('DELETE', `${ENDPOINTS}/([^/]+)`, remove),
];
