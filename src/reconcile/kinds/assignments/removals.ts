/** Describes, for the guard, each assignment of ours that nothing desires, and what would replace it. Pure. */
import { keyOf, rootOf } from '../../../azure/ids.ts';
import { isLiving } from '../../../azure/resources.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { basisIn, digest, limitIn, readMark } from '../../mark.ts';
import { hasPrincipal, type Snapshot } from '../../observe/snapshot.ts';
import type { Removal, Replacement, Step } from '../kind.ts';
import type { Current } from './current.ts';
import type { DesiredGrant } from './desired.ts';
import { changeOf, conditionDigest, type Detail } from './detail.ts';
import { isUnexplained } from './former.ts';
import { leadOf } from './leads.ts';
import { joinedAt } from './lineage.ts';
import { describe, type CurrentAssignment } from './ownership.ts';
import { renameTest, typoTest } from './renames.ts';
import { contains, Successors, type Lacking } from './successors.ts';

/** As long as a run that replaces a grant could still be about to delete the old one. */
const CONTESTED_FOR_MS = 10 * 60_000;

export function conditionRemoval(
  snapshot: Snapshot,
  step: Step<Detail>,
  desired: DesiredGrant,
  current: CurrentAssignment,
): Step<Detail> {
  const { resource, principal, grant } = desired;
  const { scope, createdAt, mark } = current;
  // From one that shares the identity to another, while the first one's rule stands as it was.
  const former = current.resource && snapshot.reading(current.resource);
  const grants = ruleNamed(snapshot.policy, mark?.fields.rule)?.grants ?? [];
  const passesOn =
    (former === 'gone' || isLiving(former)) &&
    grants.some(({ condition }) => conditionDigest(condition) === mark?.fields.condition);
  const removal: Removal = {
    label: `The condition of ${step.change.what} on ${scope}`,
    resource,
    principal,
    place: rootOf(scope),
    reachedBy: () => false,
    target: scope,
    createdAt,
    basis: mark && (current.resource?.key === resource.key || passesOn) ? basisIn(mark) : undefined,
    // A change of the holder changes no condition of one rule.
    unexplained: desired.rule.name === mark?.fields.rule,
    limit: limitIn(mark?.fields),
    replacements: [],
    edit: { wider: !grant.condition },
  };
  return { ...step, stage: 'revoke', removal, change: { ...step.change, rule: mark?.fields.rule ?? step.change.rule } };
}

/** Adds to `replaced` the triple that each step of a replacement stands in for. */
function removalOf(
  snapshot: Snapshot,
  current: Current,
  related: Successors,
  old: CurrentAssignment,
  replaced: Map<Step<Detail>, string[]>,
): Step<Detail> & { removal: Removal } {
  const { scope, principal, createdAt, mark, triple } = old;
  const lead = leadOf(current, old);
  const lacking = related.replacing(old);
  const replacements = lacking.map(({ desired, step }): Replacement => {
    const unconditioned = Boolean(old.condition) && !desired.grant.condition;
    const label = `${desired.grant.role} on ${desired.scope || desired.grant.scope}`;
    if (step) replaced.set(step, [...(replaced.get(step) ?? []), triple]);
    const sameRule = desired.rule === ruleNamed(snapshot.policy, mark?.fields.rule);
    const around = contains(snapshot, desired.scope, scope);
    const guessed = !sameRule && keyOf(desired.scope) !== keyOf(scope);
    return { label, guessed, key: step?.key, wider: unconditioned || around };
  });
  const present = related.present(old);
  const replaces = (a: CurrentAssignment, b: CurrentAssignment): boolean =>
    a.mark?.fields.replaces?.includes(digest(b.triple)) ?? false;
  const role = related.nameOf(old) ?? old.role;
  const others = current.desired.holders.get(principal)?.filter(({ key }) => key !== lead.resource?.key) ?? [];
  const moved = others.find((other) => snapshot.isMove(lead.resource, other));
  const heir = moved ?? others[0];
  const reading = lead.resource && snapshot.reading(lead.resource);
  const holder = hasPrincipal(reading, principal) ? reading : heir;
  const removal: Removal = {
    ...lead,
    label: `${role} on ${scope}`,
    target: scope,
    createdAt,
    basis: mark && basisIn(mark),
    due: mark?.fields.due !== undefined,
    unexplained: holder && isUnexplained(snapshot, old, holder),
    match: mark?.fields.match,
    joinedAt: joinedAt(old),
    limit: limitIn(mark?.fields),
    heir,
    moved: moved !== undefined,
    doubt: related.doubtAbout(old, lead),
    replacements,
    contested:
      snapshot.now - createdAt < CONTESTED_FOR_MS &&
      present.some((other) => replaces(old, other) && !replaces(other, old)),
  };
  const change = changeOf('delete', old, {
    resource: lead.resource?.id ?? scope,
    role,
    rule: mark?.fields.rule,
    why: '',
  });
  const successors = [...present, ...replacements.flatMap(({ key }) => key ?? [])];
  // It must be served after its replacement, even if that is for a cluster's other identity.
  const group = lacking.at(-1)?.desired.principal ?? principal;
  return { stage: 'revoke', key: triple, group, change, removal, detail: { assignment: old, successors } };
}

/**
 * Two runs with different policies could each find both grants in place, and delete the one that the other keeps:
 *
 *   new policy   creates B                        deletes A
 *   old policy               lists A and B        deletes B
 *
 * So B's mark says that it replaces A, and the second run leaves it while it is young.
 */
function markedAsReplacing(step: Step<Detail>, triples: string[]): Step<Detail> {
  const { assignment } = step.detail;
  const mark = readMark(assignment.description);
  const replaces = [...new Set(triples)].slice(0, 3).map(digest).join(' ');
  const description = mark && describe(mark.owner, { ...mark.fields, replaces });
  return { ...step, detail: { assignment: { ...assignment, description } } };
}

/** Returns the grants' steps together with the removals. */
export function planRemovals(
  snapshot: Snapshot,
  current: Current,
  lacking: Lacking[],
  grants: Step<Detail>[],
): Step<Detail>[] {
  if (current.undesired.length === 0) return grants;
  const related = new Successors(snapshot, current, lacking);
  const replaced = new Map<Step<Detail>, string[]>();
  const [typoFor, newNamesFor] = [typoTest(snapshot, related), renameTest(snapshot, related)];
  const removals = current.undesired.map((old) => {
    const step = removalOf(snapshot, current, related, old, replaced);
    const { removal } = step;
    return { ...step, removal: { ...removal, typo: typoFor(old, removal), newNames: newNamesFor(old, removal) } };
  });
  const marked = grants.map((step) => {
    const triples = replaced.get(step);
    return triples ? markedAsReplacing(step, triples) : step;
  });
  return [...marked, ...removals];
}
