/**
 * The assignment planner: from what is desired and what is there, the changes to make. Pure.
 *
 *   Desired   Current                                Step
 *   yes       none                                   create
 *   yes       someone else's                         none: it counts as held
 *   yes       ours, condition changed by hand        update
 *   yes       ours, condition changed by the policy  update, which the guard treats as a removal
 *   yes       ours, with an outdated mark            update
 *   no        ours                                   delete, if the guard agrees (removals.ts)
 */
import type { Assignment } from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { isManagementGroup, keyOf, rootOf } from '../../../azure/ids.ts';
import { typeOf } from '../../../azure/types.ts';
import { groupBy } from '../../../group-by.ts';
import { privilegedRefusal } from '../../../policy/privilege.ts';
import { findingOf, isBlindSpot, note, type Action, type Change, type Finding } from '../../change.ts';
import { basisIn, roleKey, sameBasis } from '../../mark.ts';
import { roleFinding, type KnownRole } from '../../observe/catalogue.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { Plan, Step } from '../kind.ts';
import { tripleFor, type Current } from './current.ts';
import type { DesiredGrant } from './desired.ts';
import { changeOf, conditionConflict, conditionDigest, sameCondition, type Detail } from './detail.ts';
import { holdersIn } from './holders.ts';
import { hasLineage, lineageOf } from './lineage.ts';
import { otherOwners } from './other-owners.ts';
import { describe, tripleOf, type CurrentAssignment } from './ownership.ts';
import { conditionRemoval, planRemovals } from './removals.ts';
import type { Lacking } from './successors.ts';

/** The same grant, as one or more rules or resources desire it. */
export type Grants = [DesiredGrant, ...DesiredGrant[]];

type Decision =
  { is: 'held'; finding?: Finding } | { is: 'refused'; finding?: Finding } | { is: 'step'; step: Step<Detail> };

const refused = (finding?: Finding): Decision => ({ is: 'refused', finding });

export function grantStep(
  snapshot: Snapshot,
  action: Action,
  desired: DesiredGrant,
  role: KnownRole,
  why: string,
  current?: CurrentAssignment,
): Step<Detail> {
  const { resource, rule, basis, principal, scope, grant } = desired;
  const [condition, lineage] = [conditionDigest(grant.condition), lineageOf(snapshot, desired, current)];
  const fields = { resource: resource.id, rule: rule.name, ...basis, condition, ...lineage };
  const assignment: Assignment = {
    name: current?.name ?? '',
    scope: current?.scope ?? scope,
    principal,
    role: role.guid,
    condition: action === 'adopt' ? current?.condition : grant.condition,
    description: describe(snapshot.policy.owner, fields, current?.description),
    createdAt: current?.createdAt ?? NaN,
    delegatedTo: current?.delegatedTo && resource.id,
  };
  const change = changeOf(action, assignment, { resource: resource.id, rule: rule.name, role: role.name, why });
  const step: Step<Detail> = {
    stage: 'grant',
    key: tripleOf(assignment),
    group: principal,
    change,
    holder: resource,
    detail: { assignment },
  };
  if (!role.absent || current) return step;
  const message = `${role.name} on ${scope} cannot be assigned, as the custom role does not exist.`;
  const otherwise = note(resource.id, 'RoleNotCreated', message, 'Create the role with `rolecall apply`.');
  return {
    ...step,
    needs: [{ key: roleKey(role.guid), otherwise: { ...otherwise, level: 'waiting', wait: 'appearance' } }],
  };
}

/** Why the grant may not be made as the policy has it. */
export function objectionTo([first, ...more]: Grants, role: KnownRole, held: boolean): Finding | undefined {
  const { resource, rule, scope, grant } = first;
  if (role.privilege && ![first, ...more].some((each) => each.grant.privileged)) {
    const { code, message, remedy } = privilegedRefusal(role.name, role.privilege, rule.name);
    const still = held ? ` The resource still holds it on ${scope}.` : '';
    return { level: 'failed', resource: resource.id, code, message: message + still, remedy };
  }
  const rival = more.find((each) => !sameCondition(each.grant.condition, grant.condition));
  if (!rival) return undefined;
  const message = `Rules ${rule.name} and ${rival.rule.name} ask for ${role.name} on ${scope} under different conditions.`;
  const remedy = 'Give both the same condition: Azure allows one such assignment.';
  return { level: 'failed', resource: resource.id, code: 'Conflict', message, remedy };
}

function planOurs(snapshot: Snapshot, grants: Grants, role: KnownRole, current: CurrentAssignment): Decision {
  const { mark, resource } = current;
  const marked = grants.find((each) => each.resource.key === resource?.key && each.rule.name === mark?.fields.rule);
  const desired = marked ?? grants[0];
  const basis = mark && basisIn(mark);
  const asMarked = basis !== undefined && mark?.fields.condition === conditionDigest(desired.grant.condition);
  const update = (why: string): Step<Detail> => grantStep(snapshot, 'update', desired, role, why, current);

  if (!sameCondition(current.condition, desired.grant.condition)) {
    // A write by hand that leaves out the condition may well leave out the description too.
    const byHand = asMarked || (!mark && !current.condition);
    const step = update(byHand ? 'its condition was changed by hand' : 'its condition differs from the policy');
    return { is: 'step', step: byHand ? step : conditionRemoval(snapshot, step, desired, current) };
  }
  const upToDate = mark && hasLineage(snapshot.policy, desired.rule, mark) && !mark.fields.due;
  if (marked && asMarked && sameBasis(basis, marked.basis) && upToDate) return { is: 'held' };
  // Two resources that share an identity would otherwise take turns to write their own ids.
  if (resource && typeOf(resource.type).sharesIdentity && !snapshot.reading(resource)) return { is: 'held' };
  const why = marked
    ? 'its mark is out of date'
    : mark
      ? 'its mark names another resource or rule'
      : 'its description was overwritten';
  const step = update(why);
  return step.detail.assignment.description === current.description
    ? { is: 'held' }
    : { is: 'step', step: { ...step, upkeep: true } };
}

/** It could be the new half of a replacement whose old half went unseen. An event's grant at home cannot be wider, and goes ahead. */
function unseenHalf(
  { findings, former, approved, sweeping }: Current,
  { scope, resource }: DesiredGrant,
  label: string,
): Finding | undefined {
  if (approved || (!sweeping && rootOf(scope) === homeOf(resource))) return undefined;
  const gap = findings.find(
    (each) => isBlindSpot(each) && (isManagementGroup(scope) || (each.wait && former.includes(each.resource))),
  );
  const message = `${label} is not made yet, as it may replace a grant in ${gap?.resource}, which could not be listed.`;
  return gap && { ...gap, resource: resource.id, message };
}

function planGrant(snapshot: Snapshot, current: Current, triple: string, grants: Grants, role: KnownRole): Decision {
  const [first] = grants;
  const { resource, scope } = first;
  const existing = current.assignments.get(triple);
  const objection = objectionTo(grants, role, existing !== undefined);
  if (objection) return refused(objection);
  if (existing?.whose === 'ours') return planOurs(snapshot, grants, role, existing);
  const label = `${role.name} on ${scope}`;
  if (existing) {
    if (!sameCondition(existing.condition, first.grant.condition))
      return refused(conditionConflict(resource.id, label, existing.name));
    const whose = existing.mark ? `an assignment of the owner ${existing.mark.owner}` : "someone else's assignment";
    return {
      is: 'held',
      finding: note(resource.id, 'HeldByOthers', `${label} is held through ${whose}, ${existing.name}.`),
    };
  }
  if (!current.covers(first)) return refused();
  const unseen = unseenHalf(current, first, label);
  if (unseen) return refused(unseen);
  const missing = current.missingTargets.get(keyOf(scope));
  if (missing) return refused(findingOf(missing, resource.id, `${label} cannot be assigned yet`));
  const step = grantStep(snapshot, 'create', first, role, `rule ${first.rule.name} matches`);
  const sharers = grants.map((each) => each.resource).filter(({ key }) => key !== resource.key);
  return { is: 'step', step: sharers.length > 0 ? { ...step, sharers } : step };
}

/** The desired grants whose roles are known, by triple, and those whose roles are not. */
export function resolved({ desired, roles }: Current): {
  known: Map<string, Grants>;
  unknown: DesiredGrant[];
  findings: Finding[];
} {
  const known = groupBy(desired.grants, (grant) => tripleFor(grant, roles) ?? '');
  const unknown = known.get('') ?? [];
  known.delete('');
  const findings = unknown.flatMap(({ grant, rule, resource }) => {
    const fault = roles.get(keyOf(grant.role));
    return fault instanceof Fault
      ? roleFinding(fault, resource.id, `Rule ${rule.name} does not assign ${grant.role}`)
      : [];
  });
  return { known, unknown, findings };
}

export const roleOf = ({ roles }: Current, [{ grant }]: Grants): KnownRole => roles.get(keyOf(grant.role)) as KnownRole;

/** For the audit of a write whose reply was lost. An update has taken effect only if the mark names its resource. */
function existence(
  current: Current,
  triple: string,
  { action, resource, scope, principal = '' }: Change,
): boolean | undefined {
  if (!current.covers({ scope, principal }) || current.isOthers(triple)) return undefined;
  const found = current.assignments.get(triple);
  return found?.whose === 'ours' && (action !== 'update' || found.resource?.key === keyOf(resource));
}

export function plan(snapshot: Snapshot, current: Current): Plan<Step<Detail>> {
  const { known, unknown, findings } = resolved(current);
  const steps: Step<Detail>[] = [];
  const unchanged: string[] = [];
  const lacking: Lacking[] = [...unknown, ...current.desired.misdirected].map((desired) => ({ desired }));
  for (const [triple, grants] of known) {
    const decision = planGrant(snapshot, current, triple, grants, roleOf(current, grants));
    if (decision.is === 'step') steps.push(decision.step);
    else if (decision.finding) findings.push(decision.finding);
    if (decision.is === 'held') unchanged.push(grants[0].rule.name);
    else if (decision.is === 'refused' || decision.step.change.action === 'create')
      lacking.push(...grants.map((desired) => ({ desired, step: decision.is === 'step' ? decision.step : undefined })));
  }
  return {
    steps: planRemovals(snapshot, current, lacking, steps),
    findings: [...current.findings, ...current.desired.findings, ...findings, ...otherOwners(snapshot, current, known)],
    unchanged,
    ...holdersIn(snapshot, current),
    exists: (key, change) => existence(current, key, change),
    used: current.used,
    hidden: current.findings.filter(isBlindSpot).map(({ resource }) => resource),
  };
}
