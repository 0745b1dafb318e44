/** Sorts a plan into what goes ahead, what waits for the brake, and what stays. Pure. */
import { isManagementGroup, type ResourceId } from '../../azure/ids.ts';
import { ruleFilter } from '../../policy/rule-filter.ts';
import { identityOf, note, type Change, type Finding } from '../change.ts';
import type { Context } from '../context.ts';
import type { Removal, Step } from '../kinds/kind.ts';
import { worthListing } from '../observe/cost.ts';
import type { Snapshot } from '../observe/snapshot.ts';
import { actsOnPolicy, EVERYWHERE, isSweep } from '../request.ts';
import { clearanceKey, type Loss } from './losses.ts';
import { IF_UNRELATED, judge, overrules, type Mandate } from './verdict.ts';

export interface Guarded<S extends Step> {
  /** Each with the resources whose direct reads must bear it out. */
  go: (S & { confirm: ResourceId[] })[];
  /** Each with its own change, and those of its replacements. */
  held: (Loss & { changes: Change[] })[];
  findings: Finding[];
  /** What stays only for now, unread or not yet replaceable, and so counts as a loss too. */
  unread: { rule: string; resource: string }[];
  /** The resources of which it could not be told what they would lose. */
  unsure: string[];
  /** The resources whose new grants, or the search for which, wait for the next pass. */
  deferred: string[];
}

export function mandateOf({
  input,
  policy,
  places,
  partition,
  made,
}: Pick<Context, 'input' | 'policy' | 'places' | 'partition' | 'made'>): Mandate {
  const { approved, state } = input;
  const shown = new Set(Array.isArray(approved) ? approved : []);
  // What the brake allowed of one policy's losses says nothing of another's.
  const cleared = new Set(
    state.cleared.filter((each) => each.cause !== 'policy' || each.policy === policy.hash).map(clearanceKey),
  );
  return {
    approves: ({ change }) => approved === true || shown.has(identityOf(change)),
    clears: ({ rule, cause, holder }) => cleared.has(clearanceKey({ rule, cause, key: holder.key })),
    actsOnPolicy: actsOnPolicy(input) || state.inspect === true,
    made,
    selects: ruleFilter(input.rules),
    defersGrants:
      isSweep(input) &&
      state.unseen.roots.includes(EVERYWHERE) &&
      !partition.named &&
      !input.dryRun &&
      !input.within &&
      places.findings.length === 0 &&
      places.roots.size > 1,
    incomplete:
      isSweep(input) && state.wave > 0 && !input.dryRun && !approved && places.findings.length === 0
        ? state.incomplete
        : undefined,
    explicit: input.resourceIds !== undefined || input.within !== undefined,
    ofRules: input.rules !== undefined,
    brakeFirst: state.wave === 0 && !input.dryRun && !worthListing(partition.named?.length ?? 0),
  };
}

const keysOf = ({ replacements }: Removal): string[] => replacements.flatMap(({ key }) => key ?? []);

function afterReplacements({ change, removal }: Step, overruled: boolean): Step['needs'] {
  return removal?.replacements
    .filter(({ key, guessed }) => key && !(guessed && overruled))
    .map(({ key = '', label, guessed }) => {
      const message = `${removal.label} stays until what replaces it, ${label}, exists.`;
      return { key, otherwise: note(change.resource, 'NotReplaced', message, guessed ? IF_UNRELATED : undefined) };
    });
}

function replacesUnchosen({ resource, what, scope }: Change, old: Change): Finding {
  const message = `${what} on ${scope} is not made, as it replaces ${old.what} on ${old.scope} of rule ${old.rule}.`;
  return {
    level: 'failed',
    resource,
    code: 'NotReplaced',
    message,
    remedy: 'Give `--rule` the old name, or leave it out.',
  };
}

function mayWiden({ resource, what, scope }: Change, waits: boolean): Finding {
  const message = `${what} on ${scope} is not made yet, as it may widen a grant in a subscription that could not be read.`;
  return {
    level: waits ? 'waiting' : 'failed',
    wait: waits ? 'recovery' : undefined,
    resource,
    code: 'Unconfirmed',
    message,
    remedy: 'Mend what keeps that subscription from being read, `exclude` it, or pass `--approve-revocations`.',
  };
}

export function guard<S extends Step>(snapshot: Snapshot, steps: S[], mandate: Mandate): Guarded<S> {
  const { selects } = mandate;
  const guarded: Guarded<S> = { go: [], held: [], findings: [], unread: [], unsure: [], deferred: [] };
  const others = new Map(steps.map((step) => [step.key, step]));
  const [withheld, needed] = [new Set<string>(), new Set<string>()];

  for (const step of steps) {
    const { removal } = step;
    if (!removal) continue;
    const verdict = judge(snapshot, step, removal, mandate);
    const replacing = verdict.cause === 'policy' || (verdict.is === 'go' && verdict.edited) ? keysOf(removal) : [];
    const chosen = selects(step.change.rule);
    // A replacement is made whole or not at all: its new half may be the slip.
    for (const key of replacing) (verdict.is === 'go' && chosen ? needed : withheld).add(key);
    if (!chosen) {
      for (const { change } of replacing.flatMap((key) => others.get(key) ?? []))
        if (selects(change.rule)) guarded.findings.push(replacesUnchosen(change, step.change));
      continue;
    }
    if (verdict.is !== 'go' && removal.blocks) guarded.findings.push(removal.blocks);
    if (verdict.is === 'keep') {
      const { resource, rule = '' } = step.change;
      guarded.findings.push(verdict.finding);
      if (verdict.unread || verdict.cause === 'policy') guarded.unread.push({ rule, resource });
      if (verdict.deferred) guarded.deferred.push(resource);
      if (!verdict.sure) guarded.unsure.push(resource);
      continue;
    }
    const why = step.change.action === 'delete' || removal.edit ? verdict.why : `${verdict.why}, so ${step.change.why}`;
    const change = { ...step.change, why, cause: verdict.cause };
    if (verdict.is === 'hold') {
      const halves = replacing.flatMap((key) => others.get(key)?.change ?? []);
      guarded.held.push({ ...verdict.loss, changes: [change, ...halves] });
    } else {
      const needs = replacing.length > 0 ? afterReplacements(step, overrules(mandate, step)) : undefined;
      guarded.go.push({ ...step, change, confirm: verdict.confirm, needs });
    }
  }

  const losers = new Set(guarded.held.map(({ holder }) => holder.key));
  const defers = ({ holder }: Step): boolean =>
    mandate.defersGrants || (mandate.brakeFirst && losers.size > 0 && !losers.has(holder?.key ?? ''));
  for (const step of steps) {
    const chosen = step.stage === 'prepare' || needed.has(step.key) || selects(step.change.rule);
    if (step.removal || !chosen || (withheld.has(step.key) && !needed.has(step.key))) continue;
    const creates = step.stage === 'grant' && step.change.action === 'create' && !needed.has(step.key);
    if (creates && defers(step)) guarded.deferred.push(step.change.resource);
    else if (creates && mandate.incomplete && isManagementGroup(step.change.scope))
      guarded.findings.push(mayWiden(step.change, mandate.incomplete === 'yet'));
    else guarded.go.push({ ...step, confirm: step.holder ? [step.holder] : [] });
  }
  return guarded;
}
