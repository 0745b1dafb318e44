import { authorize, requireGroup, requireUnlocked, resourceNotFound } from '../access.ts';
import { bodyOf, Refusal, reply, type Call, type HttpResponse, type Route } from '../http.ts';
import { groupOf } from '../paths.ts';
import type { SqlSignIn } from '../sql-store.ts';
import type { Body, Resource, Tags } from '../state.ts';
import { read } from './resources.ts';

const SERVERS = 'Microsoft.Sql/servers';
const OPERATIONS = 'serverAdministratorAzureAsyncOperation';

/** Leaves the administrator out unless it is asked for. */
function readExpanded(call: Call): HttpResponse {
  const response = read(call);
  if (!call.url.searchParams.get('$expand')?.startsWith('administrators')) return response;
  const expand = (body: Body): Body => {
    const { admin, entraOnly } = call.state.sql.signIn(call.state.resource(body.id)?.order ?? 0);
    const administrators = admin && {
      administratorType: 'ActiveDirectory',
      ...admin,
      azureADOnlyAuthentication: entraOnly,
    };
    return { ...body, properties: { ...body.properties, administrators } };
  };
  const body = JSON.parse(response.body) as Body & { value?: Body[] };
  return reply(200, body.value ? { ...body, value: body.value.map(expand) } : expand(body));
}

function writable(call: Call, id: string, type: string): { row: Resource; server: SqlSignIn } {
  authorize(call, `${type}/write`, call.path);
  requireGroup(call, id);
  requireUnlocked(call);
  const row = call.state.resource(id);
  if (!row) throw resourceNotFound(id);
  const server = call.state.sql.signIn(row.order);
  if (call.state.sql.isBusy(server))
    throw new Refusal(409, 'OperationInterrupted', 'Another operation on the server is in progress.');
  return { row, server };
}

function begin({ state, url }: Call, id: string, server: SqlSignIn, change: Partial<SqlSignIn>): HttpResponse {
  const { operations, operationMs, failures } = state.sql;
  const name = state.guid();
  operations.set(name, {
    server,
    change,
    endsAt: Date.now() + operationMs,
    status: 'InProgress',
    error: failures.shift(),
  });
  const link = (type: string): string =>
    `${url.origin}${encodeURI(groupOf(id) ?? '')}/providers/Microsoft.Sql/locations/westeurope/${type}/${name}${url.search}`;
  return reply(
    202,
    { operation: 'UpdateActiveDirectoryAdministrator', startTime: new Date(Date.now()).toISOString() },
    { 'azure-asyncoperation': link(OPERATIONS), location: link('serverAdministratorOperationResults') },
  );
}

function putAdmin(call: Call, id: string): HttpResponse {
  const { server } = writable(call, id, `${SERVERS}/administrators`);
  const { administratorType, login, sid, tenantId } = bodyOf<Record<string, string>>(call).properties;
  if (administratorType !== 'ActiveDirectory' || !login || !sid)
    throw new Refusal(400, 'InvalidServerAdministratorTypePropertyName', 'Send administratorType, login and sid.');
  return begin(call, id, server, { admin: { login, sid, tenantId } });
}

function putEntraOnly(call: Call, id: string): HttpResponse {
  const { server } = writable(call, id, `${SERVERS}/azureADOnlyAuthentications`);
  const entraOnly = bodyOf<Record<string, unknown>>(call).properties.azureADOnlyAuthentication;
  if (typeof entraOnly !== 'boolean') throw new Refusal(400, 'InvalidRequestContent', 'Send a boolean.');
  if (!server.admin)
    throw new Refusal(400, 'InvalidServerAADOnlyAuthNoAADAdminPropertyName', 'The server has no Entra administrator.');
  return begin(call, id, server, { entraOnly });
}

/** Harsher than Azure, which refuses a password only once Entra-only sign-in is on. Tags are replaced as a set. */
function writeServer(call: Call, id: string): HttpResponse {
  const { row } = writable(call, id, SERVERS);
  const { properties, tags = row.body.tags } = bodyOf<Record<string, unknown>>(call);
  if ('administratorLoginPassword' in properties)
    throw new Refusal(400, 'AadOnlyAuthenticationIsEnabled', 'Azure Active Directory Only Authentication is enabled.');
  const body = { ...row.body, tags: tags as Tags | undefined };
  call.state.saveResource(body);
  call.state.emit(body.id, `${SERVERS}/write`, call.caller);
  return reply(200, body);
}

function readOperation(call: Call, name: string): HttpResponse {
  authorize(call, `Microsoft.Sql/locations/${OPERATIONS}/read`, call.path);
  call.state.sql.settle();
  const operation = call.state.sql.operations.get(name);
  if (!operation) throw new Refusal(404, 'OperationIdNotFound', 'The operation does not exist.');
  const { status, error } = operation;
  return reply(200, { name, status, error: status === 'Failed' ? error : undefined });
}

const server = (child = ''): RegExp => new RegExp(`^(.+/providers/Microsoft\\.Sql/servers/[^/]+)${child}$`, 'i');

export const sqlRoutes: Route[] = [
  { method: 'GET', path: /\/providers\/Microsoft\.Sql\/servers(\/[^/]+)?$/i, answer: readExpanded },
  {
    method: 'GET',
    path: new RegExp(`/Microsoft\\.Sql/locations/[^/]+/${OPERATIONS}/([^/]+)$`, 'i'),
    answer: readOperation,
  },
  { method: 'PUT', path: server('/administrators/ActiveDirectory'), answer: putAdmin },
  { method: 'PUT', path: server('/azureADOnlyAuthentications/Default'), answer: putEntraOnly },
  { method: 'PUT', path: server(), answer: writeServer },
  { method: 'PATCH', path: server(), answer: writeServer },
];
