/** Puts every kind's plan together, and says what became of the resources that a run named. Pure. */
import { Fault } from '../azure/fault.ts';
import { keyOf, type ResourceId } from '../azure/ids.ts';
import { isQuarantined } from '../policy/match.ts';
import { findingOf, type Finding } from './change.ts';
import type { Context } from './context.ts';
import type { Plan, ReadyStep } from './kinds/kind.ts';
import type { Observation } from './observe/observe.ts';
import type { Snapshot } from './observe/snapshot.ts';

export type WholePlan = Required<Plan<ReadyStep>>;

function findingOn(snapshot: Snapshot, id: ResourceId, mayAppear: boolean): Finding | [] {
  const skipped = (code: string, message: string): Finding => ({ level: 'skipped', resource: id.id, code, message });
  const reading = snapshot.reading(id);
  if (snapshot.within(id.id) === 'no') return skipped('OutsideScopes', "It lies outside the policy's scopes.");
  if (!reading) return [];
  if (reading instanceof Fault) return findingOf(reading, id.id, 'It could not be read');
  if (reading === 'gone') {
    const absent = skipped('NotFound', 'It does not exist.');
    return mayAppear && snapshot.rulesNear(id).length > 0
      ? { ...absent, level: 'waiting', wait: 'appearance' }
      : absent;
  }
  if (isQuarantined(reading)) return skipped('NoRule', 'No rule matches it, as it is quarantined.');
  const { matched, undecided } = snapshot.rulesFor(reading);
  return matched.length + undecided.length === 0 ? skipped('NoRule', 'No rule matches it.') : [];
}

export function planAll({ input }: Pick<Context, 'input'>, { snapshot, planners, findings }: Observation): WholePlan {
  const plans = planners.map((planner) => planner.plan());
  const steps = plans.flatMap((plan) => plan.steps);
  // An event says whether to expect the resource. Without one, something of ours left behind says that it has been and gone.
  const known = new Set(steps.map(({ change }) => keyOf(change.resource)));
  const [requested, deleted] = [new Set(input.resourceIds?.map(keyOf)), new Set(input.deleted)];
  const named = snapshot.partition.named?.filter(({ key }) => snapshot.readings.included.has(key)) ?? [];
  const onNamed = named.flatMap((id) => {
    const mayAppear = !deleted.has(id.key) && (input.source === 'event' || !known.has(id.key));
    const finding = findingOn(snapshot, id, mayAppear);
    // A run that came to a resource by itself has no need to say that it skipped it.
    return requested.has(id.key) || snapshot.reading(id) instanceof Fault ? finding : [];
  });
  return {
    steps,
    findings: [...findings, ...onNamed, ...plans.flatMap((plan) => plan.findings)],
    unchanged: plans.flatMap((plan) => plan.unchanged),
    holders: new Map(plans.flatMap((plan) => [...(plan.holders ?? [])])),
    hidden: plans.flatMap((plan) => plan.hidden ?? []),
    exists: (key, change) => plans.map((plan) => plan.exists?.(key, change)).find((known) => known !== undefined),
    used: new Map(plans.flatMap((plan) => [...(plan.used ?? [])])),
    remember: plans.flatMap((plan) => plan.remember ?? []),
  };
}
