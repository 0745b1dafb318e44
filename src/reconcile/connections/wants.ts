/** The connections that the policy wants for a cluster. Pure. */
import type { Resource } from '../../azure/resources.ts';
import type { Rule, ServiceConnection, Template } from '../../policy/model.ts';
import { fill } from '../../policy/placeholders.ts';
import { UserError } from '../../user-error.ts';
import type { Finding } from '../change.ts';
import type { Estate } from '../estate.ts';

/** One rule's connection to one cluster, with its placeholders filled in. */
export interface Want {
  cluster: Resource;
  rule: string;
  connection: ServiceConnection;
  /** As the policy spells it. */
  project: string;
  name: string;
  context?: string;
  /** The URL of each secret, by the parameter that carries it. */
  secrets: Record<string, string>;
}

export interface Wanted {
  wants: Want[];
  findings: Finding[];
  /** The keys of the clusters of which it is not fully known what they should have. They lose nothing. */
  unsure: Set<string>;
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

function wantOf(cluster: Resource, rule: Rule, connection: ServiceConnection): Want {
  const { auth } = connection;
  const filled = (template: Template): string => fill(template, cluster, rule);
  return {
    cluster,
    rule: rule.name,
    connection,
    project: projectUrl(connection),
    name: filled(connection.name),
    context: auth.type === 'kubeconfig' && auth.context ? filled(auth.context) : undefined,
    secrets: Object.fromEntries(Object.entries(secretsOf(auth)).map(([parameter, url]) => [parameter, filled(url)])),
  };
}

export function wantedOf(estate: Estate, resources: Resource[]): Wanted {
  const wanted: Wanted = { wants: [], findings: [], unsure: new Set() };
  for (const cluster of resources.filter(({ type }) => type === 'managedCluster')) {
    const { matched, undecided } = estate.rulesFor(cluster);
    if (undecided.length > 0) wanted.unsure.add(cluster.key);
    for (const rule of matched) {
      try {
        if (rule.serviceConnection) wanted.wants.push(wantOf(cluster, rule, rule.serviceConnection));
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        wanted.unsure.add(cluster.key);
        const remedy = "Correct the connection's name or secrets in the policy.";
        wanted.findings.push({
          level: 'failed',
          resource: cluster.id,
          code: 'BadTarget',
          message: error.message,
          remedy,
        });
      }
    }
  }
  return wanted;
}
