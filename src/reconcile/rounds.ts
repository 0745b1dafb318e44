/** Reads, plans and applies, then reads again and goes round until no resource has changed. Runs overlap, and hold no lock. */
import type { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { keyOf, parseResourceId, rootOf, type ResourceId } from '../azure/ids.ts';
import type { Sighting } from '../azure/resources.ts';
import type { Policy } from '../policy/model.ts';
import { traced } from '../telemetry/spans.ts';
import { applySteps } from './apply.ts';
import type { Brake } from './brake.ts';
import { findingOf, type Change, type Finding, type Usage } from './change.ts';
import { Estate } from './estate.ts';
import { Inventory } from './inventory.ts';
import type { ReadyPlan, Round } from './kind.ts';
import { KINDS } from './kinds.ts';
import { findOtherHolders } from './other-holders.ts';
import { readPlaces } from './places.ts';
import type { PassInput } from './request.ts';
import { Catalogue } from './roles/catalogue.ts';

/** A resource that is still changing after this many is left to the next pass. */
const ROUNDS = 5;

export interface Progress {
  onPlan?: (changes: number) => void;
  onChange: (change: Change) => void;
}

export interface Tally {
  changes: Change[];
  held: Change[];
  findings: Finding[];
  usage: Usage[];
  resources: number;
  unchanged: number;
  memos: Map<string, string>;
  /** For each resource's key, the subscriptions and management groups where it had changes to make. */
  roots: Map<string, Set<string>>;
  /** The resources that the shared brake must be asked about before the run goes on. */
  toClear: string[];
  /** The resources that changed under the pass, by key. The request may not have named them. */
  followed: Map<string, string>;
  /** A revocation may have crossed with a grant, and the search for its holder failed. */
  needsSweep: boolean;
  unfinished: boolean;
}

export async function openRound(
  arm: Arm,
  policy: Policy,
  input: PassInput,
  memos: Map<string, string>,
  justRead?: Map<string, Sighting>,
): Promise<Round> {
  const places = await readPlaces(arm, policy);
  const ids = input.intent === 'destroy' ? [] : input.resourceIds?.map(parseResourceId);
  const estate = new Estate(policy, places, new Inventory(arm, policy.scopes, justRead), ids);
  return { arm, policy, input, estate, memos, now: Date.now(), catalogue: new Catalogue(arm, policy) };
}

async function planRound(round: Round): Promise<Required<ReadyPlan>> {
  const { input, estate } = round;
  const [planners] = await traced('read', () =>
    Promise.all([Promise.all(KINDS.map((kind) => kind.read(round))), estate.loaded]),
  );
  const plans = await traced('plan', () => planners.map((planner) => planner()));
  const steps = plans
    .flatMap((plan) => plan.steps)
    .filter(({ change }) => input.intent !== 'adopt' || change.action === 'adopt');
  const findings = plans.flatMap((plan) => plan.findings);

  // An event says whether to expect the resource. Without one, something of ours left behind says that it has been and gone.
  const known = new Set([...steps.map(({ change }) => change), ...findings].map(({ resource }) => keyOf(resource)));
  const deleted = new Set(input.deleted);
  const mayAppear = ({ key }: ResourceId): boolean =>
    !deleted.has(key) && (input.source === 'event' || !known.has(key));
  const asked = input.intent === 'destroy' ? [] : input.resourceIds?.map(parseResourceId);
  return {
    steps,
    findings: [...estate.places.findings, ...estate.findings(asked, mayAppear), ...findings],
    unchanged: plans.reduce((sum, plan) => sum + plan.unchanged, 0),
    usage: plans.flatMap((plan) => plan.usage ?? []),
  };
}

export async function goRound(
  arm: Arm,
  policy: Policy,
  first: PassInput,
  brake: Brake,
  progress: Progress,
): Promise<Tally> {
  const memos = new Map(Object.entries(first.memos ?? {}));
  const tally: Tally = {
    changes: [],
    held: [],
    findings: [],
    usage: [],
    resources: 0,
    unchanged: 0,
    memos,
    roots: new Map(),
    toClear: [],
    followed: new Map(),
    needsSweep: false,
    unfinished: false,
  };
  let input = first;
  let changed = new Map<string, Sighting>();
  for (let number = 1; ; number += 1) {
    const round = await openRound(arm, policy, input, memos, changed);
    const { inventory } = round.estate;
    const plan = await planRound(round);
    if (number === 1)
      Object.assign(tally, {
        resources: round.estate.resources().length,
        unchanged: plan.unchanged,
        usage: plan.usage,
      });
    tally.toClear = brake.weigh(plan.steps);
    if (tally.toClear.length > 0) return tally;

    const idsByKey = new Map<string, string>();
    for (const { change } of plan.steps) {
      const key = keyOf(change.resource);
      idsByKey.set(key, change.resource);
      if (change.scope.startsWith('/'))
        tally.roots.set(key, (tally.roots.get(key) ?? new Set<string>()).add(rootOf(change.scope)));
    }
    const steps = plan.steps.filter((step) => !brake.holds(step));
    progress.onPlan?.(steps.length);
    const applied = await traced('apply', () => applySteps(round, steps, progress.onChange));
    const touched = [...applied.touched].map(parseResourceId).filter(({ key }) => !applied.contradicted.has(key));
    changed = new Map([...applied.contradicted, ...(await inventory.changedAmong(touched))]);
    const { holders, complete } = await findOtherHolders(round, applied.revoked, changed);
    tally.needsSweep ||= !complete;
    const others = holders.filter((holder) => !changed.has(holder.key) && !inventory.agrees(holder, holder));
    changed = new Map([...changed, ...(await inventory.changedAmong(others))]);

    // What this round said of a resource that has changed since is for the next round to say again.
    const stands = ({ resource }: Change | Finding): boolean =>
      !changed.has(keyOf(resource)) || changed.get(keyOf(resource)) instanceof Fault;
    tally.changes = tally.changes.concat(input.dryRun ? applied.changes.filter(stands) : applied.changes);
    tally.held = tally.held.concat(
      plan.steps
        .filter((step) => brake.holds(step))
        .map(({ change }) => change)
        .filter(stands),
    );
    tally.findings = tally.findings.concat([...plan.findings, ...applied.findings].filter(stands));
    tally.unfinished ||= applied.unfinished;

    const resourceIds: string[] = [];
    for (const [key, sighting] of changed) {
      const resource = idsByKey.get(key) ?? key;
      tally.followed.set(key, resource);
      if (sighting instanceof Fault)
        tally.findings.push(findingOf(sighting, resource, 'It could not be read again to make sure'));
      else if (number === ROUNDS) tally.findings.push(stillChanging(resource));
      else resourceIds.push(resource);
      if (
        !(sighting instanceof Fault) &&
        idsByKey.has(key) &&
        !inventory.direct.has(key) &&
        inventory.find(parseResourceId(resource)) === 'gone'
      ) {
        tally.findings.push({
          level: 'note',
          resource,
          code: 'ListingIncomplete',
          message: 'The listing left it out, but a direct read found it.',
        });
      }
    }
    if (resourceIds.length === 0) return tally;
    input = { ...input, resourceIds, deleted: resourceIds.map(keyOf), alsoIn: rootsOf(tally, resourceIds, first) };
  }
}

function stillChanging(resource: string): Finding {
  const remedy = 'Find what keeps rewriting its tags or identity.';
  return {
    level: 'waiting',
    wait: 'recovery',
    resource,
    code: 'StillChanging',
    message: 'It changes faster than it can be reconciled.',
    remedy,
  };
}

export function rootsOf({ roots }: Tally, resourceIds: string[], { alsoIn = [] }: PassInput): string[] {
  return [...new Set([...alsoIn, ...resourceIds.flatMap((id) => [...(roots.get(keyOf(id)) ?? [])])])];
}
