/** Lists the Azure DevOps projects that a round is about. */
import { findProject, listEndpoints, type Endpoint, type Project } from '../../azure/endpoints.ts';
import { Fault } from '../../azure/fault.ts';
import type { Rule } from '../../policy/model.ts';
import { findingOf, type Finding } from '../change.ts';
import type { Round } from '../kind.ts';
import { heldIn, type Held } from './mark.ts';
import { projectUrl } from './wants.ts';

export interface Listed {
  project: Project;
  /** Every way in which the policy spells it. They are one project, and must be planned as one. */
  spellings: [string, ...string[]];
  endpoints: Endpoint[];
  held: Held[];
}

/** A sweep's later rounds name their clusters, and must still find the connections that no rule leads to any more. */
const SWEEPING = 'connections sweeping';

function rulesToFollow({ estate, policy, input, memos }: Round): Rule[] {
  const rules = policy.rules.filter(({ serviceConnection }) => serviceConnection);
  if (rules.length === 0 || input.intent === 'adopt') return [];
  if (!estate.named || input.intent === 'destroy') {
    memos.set(SWEEPING, 'yes');
    return rules;
  }
  return [...estate.named.values()]
    .filter(({ type }) => type === 'managedCluster')
    .flatMap((id) => (memos.has(SWEEPING) ? rules : estate.within(id.id) === 'yes' ? estate.rulesNear(id) : []));
}

export async function listProjects(round: Round): Promise<{ projects: Listed[]; findings: Finding[] }> {
  const { arm, policy } = round;
  const projects = new Map<string, Listed>();
  const findings: Finding[] = [];
  const failed = (fault: Fault, url: string): void =>
    void findings.push(findingOf(fault, url, 'No service connection here is changed, as they could not be listed'));
  const connections = rulesToFollow(round).flatMap(({ serviceConnection }) => serviceConnection ?? []);
  const spelled = new Map(connections.map((connection) => [projectUrl(connection), connection]));
  await Promise.all(
    Array.from(spelled, async ([url, { organization, project: name }]) => {
      const project = await findProject(arm, organization, name);
      if (project instanceof Fault) return failed(project, url);
      const endpoints = await listEndpoints(arm, project);
      if (endpoints instanceof Fault) return failed(endpoints, url);
      const held = endpoints.flatMap((endpoint) => heldIn(policy.owner, project, endpoint) ?? []);
      const others = projects.get(project.id)?.spellings ?? [];
      projects.set(project.id, { project, spellings: [url, ...others], endpoints, held });
    }),
  );
  return { projects: [...projects.values()], findings };
}
