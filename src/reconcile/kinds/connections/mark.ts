/** How our connections are marked. Azure DevOps never returns a secret, so the mark says which versions were sent. */
import type { Endpoint, Project } from '../../../azure/endpoints.ts';
import { tryResourceId, type ResourceId } from '../../../azure/ids.ts';
import { basisIn, readMark, writeMark, type Basis } from '../../mark.ts';
import type { DesiredConnection } from './desired.ts';

/** A connection of ours, with what its mark says. */
export interface OurConnection {
  endpoint: Endpoint;
  cluster: ResourceId;
  rule?: string;
  basis?: Basis;
  limit?: string;
  createdAt: number;
  /** In the order of the rule's secrets. */
  versions: string[];
  /** The context that the policy named, if it named one. */
  context?: string;
}

export function describe(
  owner: string,
  desired: DesiredConnection,
  project: Project,
  createdAt: number,
  versions: string[],
): string {
  return writeMark(owner, {
    resource: desired.cluster.id,
    rule: desired.rule,
    project: project.id,
    created: new Date(createdAt).toISOString(),
    secrets: versions.join(' ') || undefined,
    context: desired.context,
    ...desired.basis,
    limit: desired.limit,
  });
}

/** One that is shared from another project carries our mark here too, but belongs to that project. */
export function oursIn(owner: string, project: Project, endpoint: Endpoint): OurConnection | undefined {
  const mark = readMark(endpoint.description);
  if (mark?.owner !== owner || mark.newer || mark.fields.project !== project.id) return undefined;
  const { resource = '', rule, created = '', secrets, context, limit } = mark.fields;
  const [cluster, createdAt] = [tryResourceId(resource), Date.parse(created)];
  if (typeof cluster === 'string' || cluster.type !== 'managedCluster' || Number.isNaN(createdAt)) return undefined;
  return {
    endpoint,
    cluster,
    rule,
    basis: basisIn(mark),
    limit,
    createdAt,
    versions: secrets?.split(' ') ?? [],
    context,
  };
}
