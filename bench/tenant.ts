import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Simulator } from '../src/local/arm/simulator.ts';
import { loopbackCertificate } from '../src/local/certificate.ts';
import { parsePolicy } from '../src/policy/load.ts';
import type { Policy } from '../src/policy/model.ts';
import { describe, namesFor } from '../src/reconcile/kinds/assignments/ownership.ts';
import { peersOf } from '../src/reconcile/kinds/assignments/peers.ts';
import { basisOf, matchDigest } from '../src/reconcile/mark.ts';
import { AZURE } from './limits.ts';

const OWNER = 'bench-1a2b';
const VAULT = '/providers/Microsoft.KeyVault/vaults/secrets';

export const subscription = (index: number) =>
  `/subscriptions/${String(index).padStart(8, '0')}-2222-4333-8444-555555555555`;

export const sharedGroup = (index: number) => `${subscription(index)}/resourceGroups/shared`;

export interface Grant {
  /** The role's GUID. */
  role: string;
  scope: string;
}

export interface Machine {
  id: string;
  principalId: string;
  grants: Grant[];
}

export const WEB_RULE = {
  name: 'web',
  match: { in: '/subscriptions/*/resourceGroups/web-*', tags: { role: 'web' } },
  grant: [
    { role: 'Reader', scope: '${resourceGroupId}' },
    { role: 'Key Vault Secrets User', scope: `\${resourceGroupId}${VAULT}` },
  ],
};

const keyOf = (principalId: string, { role, scope }: Grant) => `${principalId} ${role} ${scope}`.toLowerCase();

/** One row's simulated tenant. It knows, apart from any client, which assignments should exist. */
export class Tenant {
  readonly sim = new Simulator(AZURE);
  readonly folder = mkdtempSync(join(tmpdir(), 'rolecall-bench-'));
  readonly certificateFile = join(this.folder, 'simulator.pem');
  /** Settings for Rolecall's process, besides those that lead it here. */
  readonly settings: Record<string, string> = {};
  readonly wanted = new Set<string>();
  /** The size of all replies' bodies so far, less those of sign-in. */
  bytesSent = 0;
  readonly #undecided = new Set<string>();
  readonly #policyFile = join(this.folder, 'rolecall.yaml');
  readonly #cleanUps: (() => unknown)[] = [];
  #machines = 0;
  #policy?: Policy;

  constructor(readonly rowName: string) {}

  async open() {
    const certificate = await loopbackCertificate();
    writeFileSync(this.certificateFile, certificate.cert);
    await this.sim.listen(certificate);
    this.sim.intercept(async ({ isSignIn }, next) => {
      const response = await next();
      if (!isSignIn) this.bytesSent += Buffer.byteLength(response.body);
      return response;
    });
    this.setPolicy();
  }

  onClose(cleanUp: () => unknown) {
    this.#cleanUps.push(cleanUp);
  }

  async close() {
    await Promise.all(this.#cleanUps.splice(0).map((cleanUp) => cleanUp()));
    await this.sim.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** All that Rolecall's process gets, so that no real credential or telemetry setting reaches it. */
  env() {
    return {
      ...this.sim.env(),
      ...this.settings,
      ROLECALL_POLICY: this.#policyFile,
      NODE_EXTRA_CA_CERTS: this.certificateFile,
    };
  }

  setPolicy({ subscriptions = 1, rules = [WEB_RULE] as object[], managementGroup = undefined as string } = {}) {
    const added = Array.from({ length: subscriptions }, (_, at) =>
      this.sim.addSubscription(subscription(at), managementGroup),
    );
    const scopes = managementGroup ? [managementGroup] : added;
    this.#policy = undefined;
    writeFileSync(this.#policyFile, stringify({ version: 1, owner: OWNER, scopes, rules }));
  }

  addMachine(
    group: string,
    tags: Record<string, string>,
    grants: Grant[],
    type = 'Microsoft.Compute/virtualMachines',
  ): Machine {
    const id = `${group}/providers/${type}/vm-${++this.#machines}`;
    const { principalId } = this.sim.put(id, { tags });
    for (const grant of grants) this.wanted.add(keyOf(principalId, grant));
    return { id, principalId, grants };
  }

  /** Machines that the default policy gives two roles. */
  addMachines(count: number, subscriptionIndex = 0): Machine[] {
    const group = `${subscription(subscriptionIndex)}/resourceGroups/web-a`;
    if (!this.sim.resource(group + VAULT)) this.sim.addResource(group + VAULT);
    const grants = [
      { role: this.sim.role('Reader').guid, scope: group },
      { role: this.sim.role('Key Vault Secrets User').guid, scope: group + VAULT },
    ];
    return Array.from({ length: count }, () => this.addMachine(group, { role: 'web' }, grants));
  }

  /** A subscription in `scopes` for each entry, with that many machines. */
  addEstate(layout: number[]): Machine[] {
    this.setPolicy({ subscriptions: layout.length });
    return layout.flatMap((count, index) => this.addMachines(count, index));
  }

  /** Leaves things as if Rolecall had served these machines an hour ago. Under an older mark, a sweep would rewrite them. */
  serve(machines: Machine[], ruleName = WEB_RULE.name): Machine[] {
    const createdOn = Date.now() - 3_600_000;
    this.#policy ??= parsePolicy(readFileSync(this.#policyFile), this.#policyFile);
    const rule = this.#policy.rules.find(({ name }) => name === ruleName);
    const ofRule = { match: matchDigest(rule), peers: peersOf(this.#policy, rule, rule.grants[0]) };
    for (const { id, principalId, grants } of machines) {
      const tags = new Map(Object.entries(this.sim.state.resource(id).body.tags));
      const description = describe(OWNER, { resource: id, rule: ruleName, ...basisOf(rule, { tags }), ...ofRule });
      for (const grant of grants) {
        const [name] = namesFor(OWNER, { ...grant, principal: principalId });
        this.sim.assign({ ...grant, principalId, name, createdOn, description });
      }
    }
    return machines;
  }

  expectNothingFor(machines: Machine[]) {
    for (const { principalId, grants } of machines)
      for (const grant of grants) this.wanted.delete(keyOf(principalId, grant));
  }

  /** The row ends before these machines' fate is settled, so their grants may or may not be there. */
  expectEitherFor(machines: Machine[]) {
    this.expectNothingFor(machines);
    for (const { principalId, grants } of machines)
      for (const grant of grants) this.#undecided.add(keyOf(principalId, grant));
  }

  /** Assignments that people made, and that must stay. */
  addForeign(count: number, subscriptionIndex: number) {
    const grant = { role: this.sim.role('Reader').guid, scope: this.sim.addGroup(sharedGroup(subscriptionIndex)) };
    return Array.from({ length: count }, () => {
      const principalId = this.sim.addPrincipal('User');
      this.wanted.add(keyOf(principalId, grant));
      return { ...this.sim.assign({ ...grant, principalId }), grants: [grant] };
    });
  }

  /** Whether the machine has exactly what it should. */
  isServed({ principalId, grants }: Machine): boolean {
    const wanted = grants.filter((grant) => this.wanted.has(keyOf(principalId, grant)));
    return this.sim.state.assignments.byPrincipal.get(principalId).length === wanted.length;
  }

  /** The events of writes that change nothing, as a restart or a repeated deployment makes. */
  rewrite(machines: Machine[]): object[] {
    return this.eventsOf(() => machines.forEach(({ id }) => this.sim.put(id)));
  }

  /** What Event Grid would publish about machines during `change`. */
  eventsOf(change: () => unknown): object[] {
    const events = [];
    const stop = this.sim.onEvent((event) => event.subject.includes('/vm-') && events.push(event));
    change();
    stop();
    return events;
  }

  get assigned(): number {
    return this.sim.state.assignments.byName.size;
  }

  /** Those that exist, in the form of `wanted`. */
  held(): string[] {
    const rows = [...this.sim.state.assignments.byName.values()];
    return rows.map(({ principalId, roleGuid: role, scope }) => keyOf(principalId, { role, scope }));
  }

  check() {
    const held = this.held().filter((key) => !this.#undecided.has(key));
    const unwanted = held.filter((key) => !this.wanted.has(key)).length;
    const missing = this.wanted.size - (held.length - unwanted);
    if (missing + unwanted > 0) throw new Error(`${missing} assignments are missing and ${unwanted} are not wanted`);
  }
}
