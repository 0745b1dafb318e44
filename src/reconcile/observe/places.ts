/** The subscriptions and management groups that a policy covers, and which of its rules apply in each. */
import type { Arm } from '../../azure/arm.ts';
import { Fault } from '../../azure/fault.ts';
import { groupOf, isManagementGroup, keyOf, lastSegment, rootOf } from '../../azure/ids.ts';
import { hasChildren, listDescendants, listSubscriptions, readSubscription } from '../../azure/subscriptions.ts';
import type { TypeName } from '../../azure/types.ts';
import { oncePer } from '../../once.ts';
import { reaches } from '../../policy/match.ts';
import type { Hierarchy, Policy, Rule, Verdict } from '../../policy/model.ts';
import { fixedRoots } from '../../policy/placeholders.ts';
import { managementGroupsOf, withinScopes } from '../../policy/scopes.ts';
import { asNote, findingOf, type Finding } from '../change.ts';
import { OUTSIDE } from '../request.ts';

/** The roots that a rule's grants name outright. */
export const targetsOf = oncePer((rule: Rule): ReadonlySet<string> => new Set(fixedRoots(rule)));

/** What the policy has to do with the resources of one subscription. */
interface Reach {
  rules: Rule[];
  types: TypeName[];
  /** The roots, inside `scopes`, that those rules name outright. */
  targets: ReadonlySet<string>;
}

/** A root is a subscription or a management group, by its key: what one listing of assignments covers. */
export class Places {
  readonly policy: Policy;
  readonly hierarchy: Hierarchy;
  /** The management groups that could not be read. */
  readonly findings: Finding[];
  /** The roots that hold anything inside `scopes`. */
  readonly roots: ReadonlySet<string>;
  readonly subscriptions: string[];
  /** The roots that any rule names outright. */
  readonly targets: ReadonlySet<string>;
  private readonly reaches = new Map<string, Reach>();

  constructor(policy: Policy, hierarchy: Hierarchy, findings: Finding[] = []) {
    this.policy = policy;
    this.hierarchy = hierarchy;
    this.findings = findings;
    const excluded = { ...policy, scopes: policy.exclude, exclude: [] };
    const named = policy.scopes.flatMap((scope) => [rootOf(scope), ...(hierarchy.get(keyOf(scope)) ?? [])]);
    this.roots = new Set(named.filter((root) => withinScopes(excluded, root, hierarchy) !== 'yes'));
    this.subscriptions = [...this.roots].filter((root) => !isManagementGroup(root));
    this.targets = this.targetsOf(policy.rules);
  }

  within(id: string): Verdict {
    return withinScopes(this.policy, id, this.hierarchy);
  }

  /** Whether a listing of the subscription's assignments is known to include the management group's. */
  inherits(subscription: string, group: string): boolean {
    return this.hierarchy.get(group)?.has(subscription) ?? false;
  }

  reachOf(root: string): Reach {
    const known = this.reaches.get(root);
    if (known) return known;
    const holdsResources = this.roots.has(root) && !isManagementGroup(root);
    const rules = holdsResources
      ? this.policy.rules.filter((rule) => reaches(rule, lastSegment(root), this.hierarchy))
      : [];
    const reach = {
      rules,
      types: [...new Set(rules.flatMap(({ match }) => match.types))],
      targets: this.targetsOf(rules),
    };
    this.reaches.set(root, reach);
    return reach;
  }

  targetsOf(rules: Rule[]): ReadonlySet<string> {
    return new Set(rules.flatMap((rule) => [...targetsOf(rule)]).filter((root) => this.roots.has(root)));
  }

  /** The resource groups that `scopes` names in a subscription, unless it names the whole subscription. */
  groupsIn(root: string): string[] {
    const { scopes } = this.policy;
    return this.within(root) === 'yes' ? [] : scopes.filter((scope) => groupOf(scope) && rootOf(scope) === root);
  }

  /** Outside `scopes` we may well have no rights, so only a passing fault is held against a run, and only a `thorough` one. */
  softened(finding: Finding, thorough = false): Finding {
    return this.roots.has(rootOf(finding.resource)) || (thorough && finding.wait) ? finding : asNote(finding);
  }

  equals({ hierarchy }: Places): boolean {
    const same = ([group, below]: [string, ReadonlySet<string>]): boolean =>
      hierarchy.get(group)?.size === below.size && [...below].every((root) => hierarchy.get(group)?.has(root));
    return hierarchy.size === this.hierarchy.size && [...this.hierarchy].every(same);
  }
}

async function readDescendants(arm: Arm, group: string): Promise<string[] | Fault> {
  const { entries, fault } = await listDescendants(arm, group);
  if (fault || entries.length > 0) return fault ?? entries;
  // An empty 200 is one of the ways in which a listing fails.
  const children = await hasChildren(arm, group);
  if (children === true) return new Fault('BadListing', 'The listing is empty, but the group is not.', 502);
  return children || entries;
}

export async function readPlaces(arm: Arm, policy: Policy): Promise<Places> {
  const hierarchy = new Map<string, Set<string>>();
  const findings: Finding[] = [];
  await Promise.all(
    managementGroupsOf(policy).map(async (group) => {
      const below = await readDescendants(arm, group);
      const consequence =
        'Nothing that depends on this management group is granted or revoked, as it could not be listed';
      if (below instanceof Fault) findings.push(findingOf(below, group, consequence));
      else hierarchy.set(group, new Set(below));
    }),
  );
  return new Places(policy, hierarchy, findings);
}

/** The other subscriptions that the credential can see. */
export async function readOutside(
  arm: Arm,
  { roots, subscriptions: [own] }: Places,
): Promise<{ roots: string[]; findings: Finding[] }> {
  const { entries, fault: failure } = await listSubscriptions(arm);
  const belied = !failure && entries.length === 0 && own && !((await readSubscription(arm, own)) instanceof Fault);
  const fault = belied ? new Fault('BadListing', `The listing is empty, but ${own} can be read.`, 502) : failure;
  const consequence = 'Leftovers outside `scopes` were not looked for, as subscriptions could not be listed';
  return {
    roots: entries.filter((root) => !roots.has(root)),
    findings: fault ? [findingOf(fault, OUTSIDE, consequence)] : [],
  };
}
