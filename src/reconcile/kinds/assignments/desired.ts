/** The grants that the policy desires for a snapshot's resources. Pure. */
import { principalsOf, type Resource } from '../../../azure/resources.ts';
import { typeOf } from '../../../azure/types.ts';
import type { Grant, Rule } from '../../../policy/model.ts';
import { fill } from '../../../policy/placeholders.ts';
import { UserError } from '../../../user-error.ts';
import type { Finding } from '../../change.ts';
import { basisOf, digest, type Basis } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';

/** One grant of one rule, for one resource. Its role is not yet resolved. */
export interface DesiredGrant {
  resource: Resource;
  rule: Rule;
  basis: Basis;
  grant: Grant;
  principal: string;
  scope: string;
  /** All the rules that match the resource. */
  matched: Rule[];
}

/** A mark has room for so many. */
const MOST_BESIDE = 16;

export const digestOf = (rule: Rule, { identity, role, scope }: Grant): string =>
  digest([rule.name, identity, role, scope].join(' ').toLowerCase());

/** For its mark: other rules' grants to the same resource. Those are no renaming of its rule, and do not replace it later. */
export function besideOf({ matched, rule }: DesiredGrant): string | undefined {
  const others = matched.filter((each) => each !== rule).slice(0, MOST_BESIDE);
  return (
    others
      .flatMap((each) => each.grants.map((grant) => digestOf(each, grant)))
      .slice(0, MOST_BESIDE)
      .join(' ') || undefined
  );
}

export interface Desired {
  grants: DesiredGrant[];
  /** Those whose scope is malformed or outside `scopes`. */
  misdirected: DesiredGrant[];
  findings: Finding[];
  /** The principals of which it is not fully known what they should hold. They lose nothing. */
  unsure: Set<string>;
  /** For each principal, the living resources that have it. */
  holders: Map<string, Resource[]>;
}

function noIdentity({ id, type, awaitsIdentity }: Resource, { identity }: Grant): Finding {
  const name = identity === 'own' ? 'system-assigned' : identity;
  if (!awaitsIdentity) {
    return {
      level: 'skipped',
      resource: id,
      code: 'NoIdentity',
      message: `It has no ${name} identity.`,
      remedy: typeOf(type).identityRemedy,
    };
  }
  return {
    level: 'waiting',
    wait: 'arrival',
    resource: id,
    code: 'IdentityPending',
    message: `Its ${name} identity has no principal yet.`,
    remedy: 'Check that its provisioning finishes.',
  };
}

function addGrants(desired: Desired, snapshot: Snapshot, resource: Resource, rule: Rule): void {
  const [basis, { matched }] = [basisOf(rule, resource), snapshot.rulesFor(resource)];
  for (const grant of rule.grants) {
    const principal = resource.principals[grant.identity]?.toLowerCase();
    if (!principal) {
      desired.findings.push(noIdentity(resource, grant));
      continue;
    }
    try {
      const scope = fill(grant.scope, resource, rule);
      const inside = snapshot.within(scope);
      if (inside === 'no') throw new UserError(`${scope} lies outside the policy's scopes.`);
      if (inside === 'yes') desired.grants.push({ resource, rule, basis, matched, grant, principal, scope });
      else desired.unsure.add(principal);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      desired.misdirected.push({ resource, rule, basis, matched, grant, principal, scope: '' });
      desired.findings.push({
        level: 'failed',
        resource: resource.id,
        code: 'BadTarget',
        message: `Rule ${rule.name} cannot grant ${grant.role}: ${error.message}`,
        remedy: "Correct the grant's scope, or `scopes`.",
      });
    }
  }
}

export function desiredIn(snapshot: Snapshot): Desired {
  const desired: Desired = { grants: [], misdirected: [], findings: [], unsure: new Set(), holders: new Map() };
  for (const resource of snapshot.living) {
    const inside = snapshot.within(resource.id);
    const rules = inside === 'yes' ? snapshot.rulesFor(resource) : undefined;
    for (const principal of principalsOf(resource)) {
      desired.holders.set(principal, [...(desired.holders.get(principal) ?? []), resource]);
      if (inside === 'unknown' || rules?.undecided.length) desired.unsure.add(principal);
    }
    for (const rule of rules?.matched ?? []) addGrants(desired, snapshot, resource, rule);
  }
  return desired;
}
