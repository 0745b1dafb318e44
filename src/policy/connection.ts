/** Builds and checks a rule's `serviceConnection`. */
import type * as z from 'zod/mini';
import { placeholderFaults } from './guards.ts';
import type { Match, ServiceConnection, Template } from './model.ts';
import type { Path, Report } from './problems.ts';
import type { connectionSchema } from './schema.ts';
import { trimSlash } from './values.ts';

type Typed = z.output<typeof connectionSchema>;

function buildAuth(
  auth: Typed['auth'],
  guarded: (text: Template, ...path: Path) => Template,
): ServiceConnection['auth'] {
  const secret = (url: Template, key: string): Template => guarded(trimSlash(url), 'auth', key);
  switch (auth.type) {
    case 'serviceAccount':
      return { type: auth.type, token: secret(auth.token, 'token'), caCert: secret(auth.caCert, 'caCert') };
    case 'kubeconfig':
      return {
        type: auth.type,
        kubeconfig: secret(auth.kubeconfig, 'kubeconfig'),
        ...(auth.context !== undefined && { context: guarded(auth.context, 'auth', 'context') }),
      };
    case 'azureSubscription':
      return { type: auth.type, namespace: auth.namespace ?? 'default', clusterAdmin: auth.clusterAdmin ?? false };
  }
}

export function buildConnection(typed: Typed, match: Match | undefined, report: Report): ServiceConnection {
  const guarded = (text: Template, ...path: Path): Template => {
    for (const fault of placeholderFaults(text, match)) report(path, fault);
    return text;
  };
  return {
    organization: typed.organization.replace(/\/+$/, ''),
    project: typed.project,
    name: guarded(typed.name, 'name'),
    acceptUntrustedCerts: typed.acceptUntrustedCerts ?? false,
    auth: buildAuth(typed.auth, guarded),
  };
}
