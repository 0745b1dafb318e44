/** How our connections are marked. Azure DevOps never returns a secret, so the mark says which versions were sent. */
import type { Endpoint, Project } from '../../azure/endpoints.ts';
import { tryResourceId, type ResourceId } from '../../azure/ids.ts';
import { readMark, writeMark } from '../mark.ts';
import type { Want } from './wants.ts';

/** A connection of ours, with what its mark says. */
export interface Held {
  endpoint: Endpoint;
  cluster: ResourceId;
  rule?: string;
  createdAt: number;
  /** In the order of the want's secrets. */
  versions: string[];
  /** The context that the policy named, if it named one. */
  context?: string;
}

export function describe(owner: string, want: Want, project: Project, createdAt: number, versions: string[]): string {
  return writeMark(owner, {
    resource: want.cluster.id,
    rule: want.rule,
    project: project.id,
    created: new Date(createdAt).toISOString(),
    secrets: versions.join(' ') || undefined,
    context: want.context,
  });
}

/** One that is shared from another project carries our mark here too, but belongs to that project. */
export function heldIn(owner: string, project: Project, endpoint: Endpoint): Held | undefined {
  const mark = readMark(endpoint.description);
  if (mark?.owner !== owner || mark.newer || mark.fields.project !== project.id) return undefined;
  const { resource = '', rule, created = '', secrets, context } = mark.fields;
  const [cluster, createdAt] = [tryResourceId(resource), Date.parse(created)];
  if (typeof cluster === 'string' || cluster.type !== 'managedCluster' || Number.isNaN(createdAt)) return undefined;
  return { endpoint, cluster, rule, createdAt, versions: secrets?.split(' ') ?? [], context };
}
