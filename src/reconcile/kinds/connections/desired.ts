/** The connections that the policy desires for a cluster. Pure. */
import type { Resource } from '../../../azure/resources.ts';
import type { Rule, ServiceConnection, Template } from '../../../policy/model.ts';
import { fill } from '../../../policy/placeholders.ts';
import { UserError } from '../../../user-error.ts';
import type { Finding } from '../../change.ts';
import { basisOf, limitOf, type Basis } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';

/** One rule's connection to one cluster, with its placeholders filled in. */
export interface DesiredConnection {
  cluster: Resource;
  rule: string;
  basis: Basis;
  limit?: string;
  connection: ServiceConnection;
  /** As the policy spells it. */
  project: string;
  name: string;
  context?: string;
  /** The URL of each secret, by the parameter that carries it. */
  secrets: Record<string, string>;
}

export interface Desired {
  connections: DesiredConnection[];
  findings: Finding[];
  /** The keys of the clusters of which it is not fully known what they should have. They lose nothing. */
  unsure: Set<string>;
  /** What rules give them, but cannot be planned. */
  unmade: Pick<DesiredConnection, 'cluster' | 'rule'>[];
}

export function projectUrl({ organization, project }: ServiceConnection): string {
  return `${organization}/${project}`;
}

export function serverUrl({ cluster }: Resource): string | undefined {
  return cluster?.host && `https://${cluster.host}`;
}

export function secretsOf(auth: ServiceConnection['auth']): Record<string, Template> {
  if (auth.type === 'serviceAccount') return { apiToken: auth.token, serviceAccountCertificate: auth.caCert };
  return auth.type === 'kubeconfig' ? { kubeconfig: auth.kubeconfig } : {};
}

function connectionOf(
  { policy }: Snapshot,
  cluster: Resource,
  rule: Rule,
  connection: ServiceConnection,
): DesiredConnection {
  const { auth } = connection;
  const filled = (template: Template): string => fill(template, cluster, rule);
  return {
    cluster,
    rule: rule.name,
    basis: basisOf(rule, cluster),
    limit: limitOf(policy, rule),
    connection,
    project: projectUrl(connection),
    name: filled(connection.name),
    context: auth.type === 'kubeconfig' && auth.context ? filled(auth.context) : undefined,
    secrets: Object.fromEntries(Object.entries(secretsOf(auth)).map(([parameter, url]) => [parameter, filled(url)])),
  };
}

export function desiredIn(snapshot: Snapshot, resources: Resource[]): Desired {
  const desired: Desired = { connections: [], findings: [], unsure: new Set(), unmade: [] };
  for (const cluster of resources.filter(({ type }) => type === 'managedCluster')) {
    const { matched, undecided } = snapshot.rulesFor(cluster);
    if (undecided.length > 0) desired.unsure.add(cluster.key);
    for (const rule of matched) {
      try {
        if (rule.serviceConnection)
          desired.connections.push(connectionOf(snapshot, cluster, rule, rule.serviceConnection));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        desired.unmade.push({ cluster, rule: rule.name });
        const remedy = "Correct the connection's name or secrets in the policy.";
        desired.findings.push({
          level: 'failed',
          resource: cluster.id,
          code: 'BadTarget',
          message: error.message,
          remedy,
        });
      }
    }
  }
  return desired;
}
