import type { Tenant } from './tenant.ts';

const RBAC_ADMINISTRATOR = 'Role Based Access Control Administrator';

/** The values in a parameters file, by name. */
export const valuesIn = (file: any): Record<string, any> =>
  Object.fromEntries(Object.entries<any>(file.parameters).map(([name, { value }]) => [name, value]));

/** What the template gives the app for these parameters. `test/infra` holds this against the real template. */
export function rightsFrom({ scopes, readOnlyScopes, condition, actions }: Record<string, any>) {
  const rights: { scope: string; role?: string; condition?: string; actions?: string[] }[] = [];
  for (const scope of [...scopes, ...readOnlyScopes]) rights.push({ scope, role: 'Reader' });
  for (const scope of scopes) {
    if (condition) rights.push({ scope, role: RBAC_ADMINISTRATOR, condition });
    if (actions.length > 0) rights.push({ scope, actions });
  }
  return rights;
}

/**
 * Leaves the caller `app` with exactly the rights that `rolecall infra` prints for the current policy.
 * It emits no events and logs no requests, so a test sees only its own. Returns the parameters' values.
 */
export async function grantGeneratedRights({ sim, cli }: Tenant) {
  const { requests, counts } = sim;
  sim.clearRequests();
  const { code, stderr, json } = await cli(['infra']);
  Object.assign(sim, { requests, counts });
  if (code !== 0) throw new Error(`rolecall infra failed:\n${stderr}`);

  const listeners = [...sim.state.listeners];
  sim.state.listeners.clear();
  const principalId = sim.restrict('app');
  for (const { name } of sim.assignments().filter((row) => row.principalId === principalId)) sim.deleteAssignment(name);
  for (const { guid } of sim.roles().filter(({ name }) => name.startsWith('Rolecall app '))) sim.deleteRole(guid);
  const values = valuesIn(json);
  for (const { scope, role, condition, actions } of rightsFrom(values)) {
    const custom = () => sim.defineRole({ name: `Rolecall app ${scope}`, assignableScopes: [scope], actions }).guid;
    sim.assign({ scope, principalId, condition, role: role ?? custom() });
  }
  for (const listener of listeners) sim.onEvent(listener);
  return values;
}
