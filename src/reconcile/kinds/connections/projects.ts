/** Lists the Azure DevOps projects that a round is about. */
import { findProject, listEndpoints, type Endpoint, type Project } from '../../../azure/endpoints.ts';
import { Fault } from '../../../azure/fault.ts';
import { findingOf, type Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import { TENANT } from '../../request.ts';
import { projectUrl } from './desired.ts';
import { oursIn, type OurConnection } from './mark.ts';

export interface ProjectListing {
  project: Project;
  /** Every way in which the policy spells it. They are one project, and must be planned as one. */
  spellings: [string, ...string[]];
  endpoints: Endpoint[];
  ours: OurConnection[];
}

function hasClusters({ partition: { root, named }, places }: Context): boolean {
  if (named) return named.some(({ type }) => type === 'managedCluster');
  return root === TENANT || places.reachOf(root).types.includes('managedCluster');
}

export async function listProjects(
  context: Context,
): Promise<{ projects: ProjectListing[]; unlisted: string[]; findings: Finding[] }> {
  const { policy, input, share } = context;
  if (!hasClusters(context)) return { projects: [], unlisted: [], findings: [] };
  const connections = policy.rules.flatMap(({ serviceConnection }) => serviceConnection ?? []);
  const named = new Map(connections.map((connection) => [projectUrl(connection), connection]));
  const former = [...(input.remembered ?? []), ...input.state.alsoIn].filter((place) => !place.startsWith('/'));
  const projects = new Map<string, ProjectListing>();
  const [unlisted, findings]: [string[], Finding[]] = [[], []];
  await Promise.all(
    Array.from(new Set([...named.keys(), ...former]), async (url) => {
      const listing = await share(url, async (arm) => {
        const slash = url.lastIndexOf('/');
        const { organization = url.slice(0, slash), project: name = url.slice(slash + 1) } = named.get(url) ?? {};
        const project = await findProject(arm, organization, name);
        if (project instanceof Fault) return project;
        const endpoints = await listEndpoints(arm, project);
        return endpoints instanceof Fault ? endpoints : { project, endpoints };
      });
      if (listing instanceof Fault) {
        // Azure DevOps says the same of a project that we may not see, so it stays remembered.
        unlisted.push(url);
        const deleted = listing.code === 'ProjectNotFound' && !named.has(url) && input.source !== 'cli';
        if (!deleted)
          findings.push(findingOf(listing, url, 'No service connection here is changed, as they could not be listed'));
        return;
      }
      const { project, endpoints } = listing;
      const ours = endpoints.flatMap((endpoint) => oursIn(policy.owner, project, endpoint) ?? []);
      const others = projects.get(project.id)?.spellings ?? [];
      projects.set(project.id, { project, spellings: [url, ...others], endpoints, ours });
    }),
  );
  return { projects: [...projects.values()], unlisted, findings };
}
