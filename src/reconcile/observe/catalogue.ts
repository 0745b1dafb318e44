/** Resolves the roles that grants name. Custom roles are read afresh by each pass, since an edit can make one privileged. */
import type { Arm } from '../../azure/arm.ts';
import { Fault } from '../../azure/fault.ts';
import { groupOf, GUID, keyOf, rootOf } from '../../azure/ids.ts';
import { findRole, listRoles, readRole, type Role } from '../../azure/roles.ts';
import { nearestTo } from '../../nearest.ts';
import type { CustomRole, Policy } from '../../policy/model.ts';
import { privilegeOf } from '../../policy/privilege.ts';
import { servicesOf } from '../../policy/services.ts';
import { typesIn } from '../../policy/types.ts';
import { sleep } from '../../sleep.ts';
import { findingOf, type Finding } from '../change.ts';
import { roleGuid } from '../mark.ts';
import { worthListing } from './cost.ts';

const BUILT_IN_LIFE_MS = 3_600_000;
const NARROW_SCOPES_TO_TRY = 4;
/** Another's lookup may be stuck in a slow subscription. */
const JOIN_FOR_MS = 500;

export interface KnownRole {
  guid: string;
  name: string;
  /** The action that makes it privileged. */
  privilege?: string;
  services: string[];
  /** One of the policy's own roles, which is yet to be created. */
  absent?: boolean;
}

export type Resolved = KnownRole | Fault;

type Lookup = Role | 'gone' | Fault;

/** Lookups by lower-case name and by GUID. `pass` is who made each: only a built-in role outlives it. */
export type RoleLookups = Map<string, { role: Promise<Lookup>; settled?: Lookup; pass: object; until: number }>;

/** A role that waiting will not bring. */
class Misnamed extends Fault {
  readonly remedy: string;

  constructor(message: string, remedy: string) {
    super('RoleNotFound', message);
    this.remedy = remedy;
  }
}

/** A misnamed role is the policy's fault, and is reported once rather than for each resource. */
export function roleFinding(fault: Fault, resource: string, consequence: string): Finding {
  if (!(fault instanceof Misnamed)) return findingOf(fault, resource, consequence);
  const { code, message, remedy } = fault;
  return { level: 'failed', resource: 'policy', code, message: `${consequence}: ${message}`, remedy };
}

const isRole = (found: Lookup | undefined): found is Role => typeof found === 'object' && !(found instanceof Fault);

function notFound(name: string, scope: string, names: string[]): Fault {
  if (/^Cosmos DB Built-in Data/i.test(name)) {
    const remedy = 'Rolecall cannot assign it. Use `az cosmosdb sql role assignment create`.';
    return new Misnamed("Cosmos DB's data roles are a system of their own, apart from Azure's.", remedy);
  }
  const absent = `no such role is visible at ${rootOf(scope)}.`;
  const near = nearestTo(name, names);
  if (!near?.choice || near.edits > Math.max(2, name.length / 4)) return new Fault('RoleNotFound', absent);
  return new Misnamed(
    `${absent} Did you mean ${JSON.stringify(near.choice)}?`,
    "Correct the role's name in the policy.",
  );
}

export class Catalogue {
  private readonly arm: Arm;
  private readonly policy: Policy;
  private readonly lookups: RoleLookups;
  private readonly pass: object;
  /** By lower-case name and by GUID. */
  private readonly listed = new Map<string, Role>();
  private listing?: Promise<void>;

  /** Catalogues with the same `lookups` share built-in roles, and with the same `pass` custom ones too. */
  constructor(arm: Arm, policy: Policy, lookups: RoleLookups = new Map(), pass: object = {}) {
    this.arm = arm;
    this.policy = policy;
    this.lookups = lookups;
    this.pass = pass;
  }

  /** One of the policy's own roles, as Azure has it. */
  readOwn({ name, scope }: CustomRole): Promise<Lookup> {
    const guid = roleGuid(this.policy.owner, name);
    return this.once(`own ${guid}`, () => readRole(this.arm, scope, guid), true);
  }

  /** Adds to `known` each role that it lacks, under the lower-case name or GUID given. */
  async resolveAll(
    needs: { role: string; scope: string }[],
    known = new Map<string, Resolved>(),
  ): Promise<Map<string, Resolved>> {
    const unknown = new Map<string, { role: string; scopes: Set<string> }>();
    for (const { role, scope } of needs) {
      const key = keyOf(role);
      if (known.has(key)) continue;
      const need = unknown.get(key) ?? { role, scopes: new Set<string>() };
      unknown.set(key, need);
      need.scopes.add(scope === '/' ? '' : scope);
    }
    const unread = [...unknown.keys()].filter((key) => !isRole(this.usable(key)?.settled));
    if (needs[0] && worthListing(unread.length)) await this.list(needs[0].scope);
    await Promise.all(
      Array.from(unknown, async ([key, { role, scopes }]) => known.set(key, await this.resolve(role, [...scopes]))),
    );
    return known;
  }

  private list(scope: string): Promise<void> {
    return (this.listing ??= listRoles(this.arm, rootOf(scope)).then(({ entries }) => {
      for (const role of entries) this.listed.set(role.guid, role).set(keyOf(role.name), role);
    }));
  }

  /** `scopes` are where the role is to be assigned, and so where it must be visible. */
  private async resolve(nameOrGuid: string, scopes: string[]): Promise<Resolved> {
    const { owner, roles } = this.policy;
    const types = typesIn(this.policy);
    const declared = roles.find(({ name }) => keyOf(name) === keyOf(nameOrGuid));
    if (declared) {
      const found = await this.readOwn(declared);
      if (found instanceof Fault) return found;
      // Azure's copy counts too, as the app may lack the right to undo a widening.
      const privilege = privilegeOf([declared, ...(found === 'gone' ? [] : found.permissions)], types);
      const { name } = declared;
      return {
        guid: roleGuid(owner, name),
        name,
        privilege,
        services: servicesOf([declared]),
        absent: found === 'gone',
      };
    }
    const [key, scope = ''] = [keyOf(nameOrGuid), scopes[0]];
    const sought = await this.once(key, async () => this.listed.get(key) ?? this.find(nameOrGuid, scopes));
    if (sought === 'gone' && !GUID.test(key)) await this.list(scope);
    const found = sought === 'gone' ? this.listed.get(key) : sought;
    if (found instanceof Fault) return found;
    if (!found)
      return notFound(
        nameOrGuid,
        scope,
        Array.from(this.listed.values(), ({ name }) => name),
      );
    const { guid, name, permissions } = found;
    return { guid, name, privilege: privilegeOf(permissions, types), services: servicesOf(permissions) };
  }

  private usable(key: string): ReturnType<RoleLookups['get']> {
    const entry = this.lookups.get(key);
    const { settled, pass, until = 0 } = entry ?? {};
    return pass === this.pass || !settled || (isRole(settled) && settled.builtIn && until > Date.now())
      ? entry
      : undefined;
  }

  /** A miss is shared only if it is `final`: otherwise the role may be visible at this caller's scopes. */
  private async once(key: string, look: () => Promise<Lookup>, final = false): Promise<Lookup> {
    const earlier = this.usable(key);
    if (earlier && !earlier.settled) await Promise.race([earlier.role, sleep(JOIN_FOR_MS)]);
    const known = this.usable(key)?.settled;
    if (isRole(known) || (final && known === 'gone')) return known;
    const entry: NonNullable<typeof earlier> = {
      role: look().then((found) => (entry.settled = found)),
      pass: this.pass,
      until: Date.now() + BUILT_IN_LIFE_MS,
    };
    this.lookups.set(key, entry);
    const found = await entry.role;
    if (isRole(found)) this.lookups.set(key, entry).set(found.guid, entry);
    return found;
  }

  /** A built-in role is found at once. A custom one shows only within its assignable scopes, and we may have rights only on a group. */
  private async find(nameOrGuid: string, scopes: string[]): Promise<Lookup> {
    const roots = [...new Set(scopes.map(rootOf))];
    const narrow = [...new Set(scopes.flatMap((scope) => [groupOf(scope) ?? scope, scope]))].filter(
      (scope) => !roots.includes(keyOf(scope)),
    );
    const misses: Lookup[] = [];
    for (const wave of [roots.slice(0, 1), roots.slice(1), narrow.slice(0, NARROW_SCOPES_TO_TRY)]) {
      const results = await Promise.all(
        wave.map((scope) => (GUID.test(nameOrGuid) ? readRole : findRole)(this.arm, scope, nameOrGuid)),
      );
      const role = results.find(isRole);
      if (role) return role;
      misses.push(...results);
    }
    return (
      misses.find((miss) => miss instanceof Fault && miss.transient) ??
      (misses.includes('gone') ? 'gone' : (misses[0] ?? 'gone'))
    );
  }
}
