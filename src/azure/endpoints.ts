/** Azure DevOps service connections, which its API calls endpoints. */
import type { Arm } from './arm.ts';
import { callDevOps } from './devops.ts';
import { Fault } from './fault.ts';
import { keyOf } from './ids.ts';

const ENDPOINTS = '_apis/serviceendpoint/endpoints';

export interface Project {
  organization: string;
  /** The lower-case GUID. */
  id: string;
}

export type Values = Record<string, string | null | undefined>;

export interface EndpointSettings {
  name: string;
  url: string;
  authorization: { scheme: string; parameters: Values };
  data: Values;
}

export interface Endpoint extends Partial<EndpointSettings> {
  id: string;
  type?: string;
  description?: string;
  isReady?: boolean;
  operationStatus?: { state?: string } | null;
  serviceEndpointProjectReferences?: { projectReference: { id: string } }[];
}

export interface Draft extends EndpointSettings {
  description: string;
  holdsSecret: boolean;
}

/** A caller with too few rights is shown little more than the id. */
export function isHidden({ type, data, authorization }: Endpoint): boolean {
  return !type || !data || !authorization;
}

export function stateOf({ isReady, operationStatus }: Endpoint): 'ready' | 'pending' | 'failed' {
  if (isReady !== false) return 'ready';
  return operationStatus?.state === 'InProgress' ? 'pending' : 'failed';
}

function identified<T extends { id?: string }>(reply: T | Fault): T | Fault {
  return reply instanceof Fault || reply.id ? reply : new Fault('BadReply', "Azure DevOps's reply has no id.", 502);
}

export async function findProject(arm: Arm, organization: string, name: string): Promise<Project | Fault> {
  const path = `_apis/projects/${encodeURIComponent(name)}`;
  const project = identified(await callDevOps<{ id: string }>(arm, { method: 'GET', organization, path }));
  return project instanceof Fault ? project : { organization, id: keyOf(project.id) };
}

/** Of every type, since they share one set of names. */
export async function listEndpoints(arm: Arm, { organization, id }: Project): Promise<Endpoint[] | Fault> {
  const [path, query] = [`${id}/${ENDPOINTS}`, { includeFailed: 'true' }];
  const reply = await callDevOps<{ value?: Endpoint[] }>(arm, { method: 'GET', organization, path, query });
  if (reply instanceof Fault) return reply;
  return Array.isArray(reply.value) ? reply.value : new Fault('BadListing', 'The listing has no `value`.', 502);
}

/** Those of the other projects that a person has shared it with. */
function sharesOf(endpoint: Endpoint | undefined, project: Project): { projectReference: { id: string } }[] {
  const references = endpoint?.serviceEndpointProjectReferences ?? [];
  return references.filter(({ projectReference }) => keyOf(projectReference.id) !== project.id);
}

/** Creates one, or updates `existing` in place. An update that leaves a secret out erases it. */
export async function saveEndpoint(
  arm: Arm,
  project: Project,
  { holdsSecret, ...draft }: Draft,
  existing?: Endpoint,
): Promise<Endpoint | Fault> {
  const own = { projectReference: { id: project.id }, name: draft.name, description: draft.description };
  const serviceEndpointProjectReferences = [own, ...sharesOf(existing, project)];
  return identified(
    await callDevOps<Endpoint>(arm, {
      method: existing ? 'PUT' : 'POST',
      organization: project.organization,
      path: existing ? `${ENDPOINTS}/${encodeURIComponent(existing.id)}` : ENDPOINTS,
      body: { ...draft, id: existing?.id, type: 'kubernetes', owner: 'library', serviceEndpointProjectReferences },
      holdsSecret,
    }),
  );
}

/** From every project that it is shared with, or its credentials would live on there. Returns whether it was there. */
export async function deleteEndpoint(arm: Arm, project: Project, endpoint: Endpoint): Promise<boolean | Fault> {
  const projectIds = [project.id, ...sharesOf(endpoint, project).map(({ projectReference }) => projectReference.id)];
  const reply = await callDevOps(arm, {
    method: 'DELETE',
    organization: project.organization,
    path: `${ENDPOINTS}/${encodeURIComponent(endpoint.id)}`,
    query: { projectIds: projectIds.join(',') },
  });
  if (!(reply instanceof Fault)) return true;
  return reply.status === 404 ? false : reply;
}
