/**
 * Whether one thing may be taken away: go, hold or keep, and why. Pure.
 *
 *   Cause                        Any run              A sweep, or a person
 *   gone, quarantine, expiry     go                   go
 *   undo                         go                   go
 *   resource                     the brake decides    the brake decides
 *   gone, but a search failed    the brake decides    the brake decides
 *   policy                       keep                 the brake decides; then only after its replacements
 *   outside `scopes`             keep                 go if approved
 */
import type { ResourceId } from '../../azure/ids.ts';
import { typeOf } from '../../azure/types.ts';
import { ruleNamed } from '../../policy/match.ts';
import { note, type Cause, type Finding } from '../change.ts';
import type { Removal, Step } from '../kinds/kind.ts';
import type { Snapshot } from '../observe/snapshot.ts';
import type { RunState } from '../request.ts';
import { causeOf, explain, type Circumstances } from './cause.ts';
import { doubtFromSearch, fateOf, stays, type Fate } from './evidence.ts';
import type { Braked, Loss } from './losses.ts';

/** What this run is entitled to. */
export interface Mandate {
  approves: (step: Step) => boolean;
  /** Whether the brake has let this loss through. */
  clears: (loss: Loss) => boolean;
  actsOnPolicy: boolean;
  /** The keys of what the run has created. */
  made: ReadonlySet<string>;
  /** Whether the run was asked about this rule. */
  selects: (rule?: string) => boolean;
  /** Until a sweep has seen every subscription, a new grant may be the half of a replacement whose other half is elsewhere. */
  defersGrants: boolean;
  /** Whether grants may wait a moment, so that revocations need not wait for their writes. */
  brakeFirst: boolean;
  /** A grant on a management group waits longer: for as long as any subscription is unseen. */
  incomplete?: RunState['incomplete'];
  /** Whether the run was given resources, groups or subscriptions; and whether rules. */
  explicit: boolean;
  ofRules: boolean;
}

export type Verdict =
  /** `confirm` are the resources whose direct reads must bear it out. If `edited`, its replacements come first. */
  | { is: 'go'; why: string; cause: Cause; confirm: ResourceId[]; edited?: boolean }
  /** Until the brake has been asked. */
  | { is: 'hold'; why: string; cause: Cause; loss: Loss }
  /** `sure` if nothing about it was left unread. */
  | { is: 'keep'; finding: Finding; cause?: Cause; unread?: boolean; sure?: boolean; deferred?: boolean };

/** Why the policy may not take it from even one holder unasked. */
function needsApproval({ replacements, edit, typo }: Removal, { holder }: Circumstances): string | undefined {
  if (typeOf(holder.type).sharesIdentity) return `many may depend on ${holder.name}, whose identity can be shared`;
  if (edit?.wider) return 'a condition would be dropped';
  const wider = replacements.find((replacement) => replacement.wider);
  return wider ? `the replacement, ${wider.label}, is wider` : typo;
}

function doubtAbout(snapshot: Snapshot, removal: Removal, { holder, fate }: Circumstances): Finding | undefined {
  if (removal.doubt) return stays(removal, 'Unconfirmed', removal.doubt);
  if (snapshot.rulesFor(holder).undecided.length > 0 || snapshot.within(holder.id) === 'unknown')
    return stays(removal, 'Unconfirmed', 'a rule may match under a management group that could not be read');
  return fate === 'living' && !removal.edit ? doubtFromSearch(snapshot, removal) : undefined;
}

/** A person who names the resource can overrule a guess, or another rule that always fails could keep it for ever. */
export const overrules = (mandate: Mandate, step: Step): boolean =>
  mandate.explicit && !mandate.ofRules && mandate.approves(step);

export const IF_UNRELATED =
  'If the two are unrelated, run `rolecall apply --approve-revocations` with the id of the resource or its group.';

function notReplaceable(removal: Removal, overrule: boolean): Finding | undefined {
  const missing = removal.replacements.find(({ key, guessed }) => !key && !(guessed && overrule));
  if (missing)
    return stays(
      removal,
      'NotReplaced',
      `what replaces it, ${missing.label}, cannot be made`,
      missing.guessed ? IF_UNRELATED : undefined,
    );
  if (!removal.contested) return undefined;
  const remedy = 'Let the other run end, and make sure that both use the same policy. The next sweep looks again.';
  return stays(removal, 'Contested', 'a run with another policy has just made it', remedy);
}

function lossOf(
  snapshot: Snapshot,
  { change }: Step,
  { place, resource, principal, limit }: Removal,
  cause: Braked,
  found: ResourceId,
): Loss {
  // Only the old id leads to a cluster's connection, or to a resource outside `scopes`.
  const holder =
    found.type === 'managedCluster' || snapshot.within(found.id) === 'no' ? { ...found, ...resource } : found;
  return {
    rule: change.rule ?? '',
    cause,
    holder,
    // A cluster has two principals, and is one resource.
    identity: holder.type === 'managedCluster' ? undefined : principal,
    formerKey: resource?.key === found.key ? undefined : resource?.key,
    place: snapshot.looksIn(holder, place) ? undefined : place,
    unmatched: false,
    limit,
  };
}

function judgeLoss(snapshot: Snapshot, step: Step, removal: Removal, about: Circumstances, mandate: Mandate): Verdict {
  const { holder, rule } = about;
  const edited = causeOf({ ...about, ownWrite: false }) === 'policy';
  // No run may call a widening its own to undo.
  const widens = edited && removal.replacements.some(({ wider }) => wider);
  const found = causeOf(about);
  const cause = widens && found === 'undo' ? 'policy' : found;
  // A cluster's identity may be another's too. Any other resource's is its own to lose.
  const doubt =
    cause === 'quarantine' && holder.type !== 'managedCluster' ? undefined : doubtAbout(snapshot, removal, about);
  if (doubt) return { is: 'keep', finding: doubt, cause };
  const blocked = edited && notReplaceable(removal, overrules(mandate, step));
  if (blocked) return { is: 'keep', finding: blocked, cause, sure: true };

  const { matched } = snapshot.rulesFor(holder);
  const why = removal.edit ? step.change.why : explain(cause, about, matched.length > 0);
  const go: Verdict = { is: 'go', why, cause, edited, confirm: [removal.resource ?? [], removal.heir ?? []].flat() };
  if ((cause !== 'policy' && cause !== 'resource') || removal.due || mandate.approves(step)) return go;

  const loss: Loss = {
    ...lossOf(snapshot, step, removal, cause, holder),
    unmatched: rule !== undefined && !matched.includes(rule),
    newNames: cause === 'policy' ? removal.newNames : undefined,
    match: removal.match,
    grantedAt: removal.joinedAt,
    needsApproval: cause === 'policy' ? needsApproval(removal, about) : undefined,
  };
  if (mandate.clears(loss)) return go;
  if (cause === 'resource' || mandate.actsOnPolicy) return { is: 'hold', why, cause, loss };
  const finding = stays(
    removal,
    'LeftToSweep',
    'the policy has changed, and only a sweep counts all who would lose by it',
  );
  return { is: 'keep', finding, cause, sure: true };
}

function judgeOutside(snapshot: Snapshot, step: Step, removal: Removal, why: string, mandate: Mandate): Verdict {
  // The command that releases a rule's hold must not also approve what it never showed.
  const approved = mandate.approves(step) && (mandate.explicit || !mandate.ofRules);
  const doubt = (approved || !removal.resource) && doubtFromSearch(snapshot, removal);
  if (doubt) return { is: 'keep', finding: doubt };
  if (!removal.resource && snapshot.places.findings.length > 0)
    return {
      is: 'keep',
      finding: stays(removal, 'Unconfirmed', 'its holder may lie under a management group that could not be read'),
    };
  const blocked = approved && notReplaceable(removal, overrules(mandate, step));
  if (blocked) return { is: 'keep', finding: blocked, sure: true };
  if (approved) return { is: 'go', why, cause: 'policy', confirm: [] };
  const remedy = 'Remove it with `rolecall apply --approve-revocations`.';
  const wider = removal.replacements.find((replacement) => replacement.wider);
  const message = `${removal.label} stays, though ${why}.${wider ? ` Until it goes, the wider ${wider.label} is not made.` : ''}`;
  const finding = note(step.change.resource, 'NeedsApproval', message, remedy);
  return wider
    ? { is: 'keep', finding: { ...finding, level: 'failed' }, cause: 'policy', sure: true }
    : { is: 'keep', finding, sure: true };
}

function judgeGone(
  snapshot: Snapshot,
  step: Step,
  removal: Removal,
  { why, unsearched }: Extract<Fate, { is: 'gone' }>,
  mandate: Mandate,
): Verdict {
  const { resource, heir, doubt } = removal;
  if (doubt) return { is: 'keep', finding: stays(removal, 'Unconfirmed', doubt) };
  const go: Verdict = { is: 'go', why, cause: 'gone', confirm: [resource ?? [], heir ?? []].flat() };
  if (!unsearched || !resource || mandate.approves(step)) return go;
  const loss = {
    ...lossOf(snapshot, step, removal, 'missing', resource),
    free: unsearched.forGood,
    cutShort: unsearched.cutShort,
  };
  return mandate.clears(loss)
    ? go
    : { is: 'hold', why: `${why}, unless it has moved to ${unsearched.root}`, cause: 'gone', loss };
}

export function judge(snapshot: Snapshot, step: Step, removal: Removal, mandate: Mandate): Verdict {
  const { policy, now } = snapshot;
  // Under no rule at all nobody can desire it, so there is nothing to find out.
  if (policy.rules.length === 0 && mandate.approves(step))
    return { is: 'go', why: 'the policy has no rules', cause: 'policy', confirm: [] };
  const fate = fateOf(snapshot, removal);
  if (fate.is === 'doubtful') return { ...fate, is: 'keep' };
  if (fate.is === 'outside') return judgeOutside(snapshot, step, removal, fate.why, mandate);
  if (fate.is === 'gone') return judgeGone(snapshot, step, removal, fate, mandate);
  const rule = ruleNamed(policy, step.change.rule);
  const ownWrite = !removal.edit && mandate.made.has(step.key);
  const about = {
    fate: fate.is,
    holder: fate.holder,
    rule,
    basis: removal.basis,
    unexplained: removal.unexplained,
    ownWrite,
    now,
  };
  return judgeLoss(snapshot, step, removal, about, mandate);
}
