/** Which desired grants an assignment that nothing desires is meant to become. Pure. */
import { distance } from 'fastest-levenshtein';
import { Fault } from '../../../azure/fault.ts';
import { isManagementGroup, isUnder, keyOf, rootOf } from '../../../azure/ids.ts';
import { principalsOf } from '../../../azure/resources.ts';
import { groupBy } from '../../../group-by.ts';
import { ruleNamed } from '../../../policy/match.ts';
import type { KnownRole } from '../../observe/catalogue.ts';
import type { Lead } from '../../observe/leads.ts';
import { hasPrincipal, type Snapshot } from '../../observe/snapshot.ts';
import type { Step } from '../kind.ts';
import { tripleFor, type Current } from './current.ts';
import { digestOf, type DesiredGrant } from './desired.ts';
import type { Detail } from './detail.ts';
import type { CurrentAssignment } from './ownership.ts';

const TYPO_DISTANCE = 3;

const firstWord = (name: string): string => keyOf(name).split(' ', 1).join('');

/** A desired grant that is not there. It has a step if it can be made. */
export interface Lacking {
  desired: DesiredGrant;
  step?: Step<Detail>;
}

export function contains({ places }: Snapshot, outer: string, inner: string): boolean {
  if (keyOf(outer) === keyOf(inner)) return false;
  // Of a group that the policy does not name, it is not known what lies below.
  return isManagementGroup(outer)
    ? (places.hierarchy.get(keyOf(outer))?.has(rootOf(inner)) ?? true)
    : outer !== '' && isUnder(inner, outer);
}

export class Successors {
  private readonly snapshot: Snapshot;
  private readonly current: Current;
  private readonly lacking: Map<string, Lacking[]>;
  private readonly desired: Map<string, DesiredGrant[]>;

  constructor(snapshot: Snapshot, current: Current, lacking: Lacking[]) {
    this.snapshot = snapshot;
    this.current = current;
    this.lacking = groupBy(lacking, ({ desired }) => desired.principal);
    this.desired = groupBy(current.desired.grants, ({ principal }) => principal);
  }

  private roleOf({ role }: { role: string }): KnownRole | undefined {
    const known = this.current.roles.get(keyOf(role));
    return known instanceof Fault ? undefined : known;
  }

  nameOf(old: CurrentAssignment): string | undefined {
    return this.roleOf(old)?.name;
  }

  sameRole({ grant }: Pick<DesiredGrant, 'grant'>, old: CurrentAssignment): boolean {
    return [old.role, this.nameOf(old)?.toLowerCase()].includes(keyOf(grant.role));
  }

  /** Also if the policy names no role that exists, but nearly this one. */
  private meansRole(desired: DesiredGrant, old: CurrentAssignment): boolean {
    const near = distance(keyOf(desired.grant.role), keyOf(this.nameOf(old) ?? '')) <= TYPO_DISTANCE;
    return this.sameRole(desired, old) || (near && !tripleFor(desired, this.current.roles));
  }

  /** Whether it could serve for some of the same: its role is for the same service, or narrows one such as Contributor. */
  private servesAlike({ grant, scope }: DesiredGrant, old: CurrentAssignment): boolean {
    const [before, after] = [this.roleOf(old), this.current.roles.get(keyOf(grant.role))];
    // What could not be looked up may be anything.
    if (!before || !after || (after instanceof Fault && after.code !== 'RoleNotFound')) return true;
    if (before.services.includes('*'))
      return before.privilege !== undefined && contains(this.snapshot, old.scope, scope);
    // Of a misspelt role only the name is known, and roles are named after their service.
    if (after instanceof Fault) return firstWord(grant.role) === firstWord(before.name);
    return before.services.some((service) => after.services.includes(service));
  }

  /**
   * Whether it could be what the assignment is meant to become:
   *
   *   the same target, or the same rule
   *   the same role, on a scope around the old one, or anywhere if it was taken out of a rule that still matches
   *   the same role or one that serves alike, under what may be the rule's new name
   */
  private mayReplace(desired: DesiredGrant, old: CurrentAssignment): boolean {
    const { resource, principal, mark, scope } = old;
    if (keyOf(desired.scope) === keyOf(scope)) return true;
    if (resource && resource.key !== desired.resource.key && hasPrincipal(this.snapshot.reading(resource), principal))
      return false;
    const rule = ruleNamed(this.snapshot.policy, mark?.fields.rule);
    if (!rule) return this.meansRole(desired, old) || this.servesAlike(desired, old);
    const takenOut = desired.matched.includes(rule);
    return (
      desired.rule === rule ||
      (this.meansRole(desired, old) && (takenOut || contains(this.snapshot, desired.scope, scope)))
    );
  }

  /** The same grant of the same rule, to the cluster's other identity. */
  private swapped(old: CurrentAssignment): Lacking[] {
    const { resource, principal, mark, scope } = old;
    const holder = resource && this.snapshot.reading(resource);
    if (!hasPrincipal(holder, principal)) return [];
    const others = principalsOf(holder).flatMap((each) => (each === principal ? [] : (this.lacking.get(each) ?? [])));
    return others.filter(
      ({ desired }) =>
        desired.rule.name === mark?.fields.rule && keyOf(desired.scope) === keyOf(scope) && this.sameRole(desired, old),
    );
  }

  /** If a grant of its rule is near to the old one in role or scope, the rule's others have nothing to do with it. */
  replacing(old: CurrentAssignment): Lacking[] {
    const isNew = ({ rule, grant, scope }: DesiredGrant): boolean =>
      !old.mark?.fields.beside?.includes(digestOf(rule, grant)) || contains(this.snapshot, scope, old.scope);
    const lacking = this.lacking.get(old.principal) ?? [];
    const related = [
      ...lacking.filter(({ desired }) => this.mayReplace(desired, old) && isNew(desired)),
      ...this.swapped(old),
    ];
    const isNear = ({ desired }: Lacking): boolean =>
      keyOf(desired.scope) === keyOf(old.scope) || this.meansRole(desired, old);
    const rule = ruleNamed(this.snapshot.policy, old.mark?.fields.rule);
    return related.some((each) => each.desired.rule === rule && isNear(each))
      ? related.filter((each) => isNear(each) || contains(this.snapshot, each.desired.scope, old.scope))
      : related;
  }

  doubtAbout(old: CurrentAssignment, { resource }: Lead): string | undefined {
    if (this.current.desired.unsure.has(old.principal))
      return 'a rule may ask for it under a management group that could not be read';
    if (resource && !this.snapshot.concerns(resource)) return 'its holder has not been looked at yet';
    const same = this.lacking.get(old.principal)?.find(({ desired }) => {
      const unresolved = !tripleFor(desired, this.current.roles) && keyOf(desired.scope) === keyOf(old.scope);
      return unresolved && (this.sameRole(desired, old) || !this.nameOf(old));
    });
    return (
      same && `it may be the ${same.desired.grant.role} of rule ${same.desired.rule.name}, which could not be looked up`
    );
  }

  /** The related grants that exist already. Only the nearest, as each costs two reads. */
  present(old: CurrentAssignment): CurrentAssignment[] {
    const related = this.desired.get(old.principal)?.filter((desired) => this.mayReplace(desired, old)) ?? [];
    const present = related.flatMap(
      (desired) => this.current.assignments.get(tripleFor(desired, this.current.roles) ?? '') ?? [],
    );
    const near = present.filter(({ scope, role }) => role === old.role || keyOf(scope) === keyOf(old.scope));
    return (near.length > 0 ? near : present).slice(0, 2);
  }
}
