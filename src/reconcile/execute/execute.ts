/**
 * Makes the writes that the guard let through, in a safe order. A dry run goes the same way, and stops short of each write.
 *
 *   prepare   custom roles are made and widened
 *   then, for each resource: a direct read, which must agree with the plan; its grants; its revocations
 *   tidy      custom roles are narrowed and deleted, once the whole run is through
 */
import { Arm } from '../../azure/arm.ts';
import { keyOf, rootOf, type ResourceId } from '../../azure/ids.ts';
import { NO_ROOM } from '../../azure/remedies.ts';
import { typeOf } from '../../azure/types.ts';
import { groupBy } from '../../group-by.ts';
import type { Change, Finding } from '../change.ts';
import type { Context } from '../context.ts';
import type { Outcome, ReadyStep } from '../kinds/kind.ts';
import { auditWrite, recordOf } from './audit.ts';
import type { Checks } from './checks.ts';

export type GuardedStep = ReadyStep & { confirm: ResourceId[] };

export interface Executed {
  changes: Change[];
  findings: Finding[];
  /** The steps whose writes may have reached Azure, whatever it answered. */
  attempted: GuardedStep[];
  /** The revocations among them that may have taken effect. */
  revoked: GuardedStep[];
  /** The resources for which the plan turned out to be out of date, though they read as planned. */
  stale: ResourceId[];
  /** The roots that had no room for a grant. */
  crowded: string[];
  /** Whether the time ran out, and another pass can get further. */
  unfinished: boolean;
}

function givenUp({ change }: GuardedStep): Finding {
  return {
    level: 'failed',
    resource: change.resource,
    code: 'NotRetried',
    message: `${change.what} on ${change.scope} failed earlier in this run, and was not tried again, as nothing else succeeds.`,
    remedy: "Mend what this run's other failures name, then apply again.",
  };
}

/** Revocations go first and upkeep last, each in a lane of its own, so that neither queues behind the grants. */
function urgencyOf(steps: GuardedStep[]): 'revoking' | 'granting' | 'upkeep' {
  if (steps.some(({ stage }) => stage === 'revoke')) return 'revoking';
  return steps.every(({ upkeep }) => upkeep) ? 'upkeep' : 'granting';
}

/** Whether another resource may come to have the principal while it is revoked. A deleted machine's is gone for good. */
function mayCross({ removal, change }: GuardedStep): boolean {
  if (!removal?.resource || !removal.principal || removal.edit) return false;
  return change.cause !== 'gone' || typeOf(removal.resource.type).sharesIdentity === true;
}

async function send(context: Context, step: GuardedStep): Promise<Outcome> {
  if (mayCross(step)) await context.beforeRevoking?.();
  context.announce?.(recordOf(context, step.change));
  return step.apply(context, step);
}

export async function execute(context: Context, steps: GuardedStep[], checks: Checks): Promise<Executed> {
  const { input, partition, queues, stop } = context;
  const executed: Executed = {
    changes: [],
    findings: [],
    attempted: [],
    revoked: [],
    stale: [],
    crowded: [],
    unfinished: false,
  };
  const lanes = {
    granting: context,
    revoking: { ...context, arm: new Arm(context.clients) },
    upkeep: { ...context, arm: new Arm(context.clients) },
  };
  const done = new Set<string>();
  const crowdedOut = new Map<GuardedStep, Finding>();
  const planned = new Set(steps.map(({ key }) => key));

  async function write(lane: Context, step: GuardedStep): Promise<void> {
    if (stop?.aborted) return;
    if (input.dryRun) return void executed.changes.push(step.change);
    const unmet = step.needs?.find(({ key }) => !done.has(key) && (planned.has(key) || !context.made.has(key)));
    if (unmet) return void executed.findings.push(unmet.otherwise);
    executed.attempted.push(step);
    const outcome = step.foresee() ?? (await send(lane, step));
    const change = auditWrite(context, step, outcome);
    if (change) executed.changes.push(change);
    if (step.removal && (outcome.ended !== 'failed' || outcome.uncertain)) executed.revoked.push(step);
    crowdedOut.delete(step);
    if (outcome.ended !== 'failed') {
      done.add(step.key);
      if (outcome.stale) executed.stale.push(...step.confirm);
    } else if (outcome.finding.code === NO_ROOM) crowdedOut.set(step, outcome.finding);
    else executed.findings.push(outcome.finding);
  }

  async function writeAll(lane: Context, some: GuardedStep[], stage: GuardedStep['stage']): Promise<void> {
    const due = some.filter((step) => step.stage === stage && !done.has(step.key) && checks.borneOut(step.confirm));
    await Promise.all(due.map((step) => write(lane, step)));
  }

  async function serve(own: GuardedStep[]): Promise<boolean> {
    if (stop?.aborted) return true;
    const lane = lanes[urgencyOf(own)];
    // A plan grants nothing, so a listing will do for its additions.
    const read = input.dryRun ? own.filter(({ removal }) => removal) : own;
    await checks.confirm(
      lane.arm,
      read.flatMap(({ confirm }) => confirm),
    );
    const sharers = own.flatMap((step) => (checks.borneOut(step.confirm) ? [] : (step.sharers ?? [])));
    await checks.confirm(lane.arm, sharers);
    executed.stale.push(...sharers);
    await writeAll(lane, own, 'grant');
    await writeAll(lane, own, 'revoke');
    return own.every(({ key }) => done.has(key));
  }

  async function serveAll(resources: GuardedStep[][]): Promise<void> {
    const byQueue = groupBy(
      resources,
      (own) => `${partition.root} ${rootOf(own[0]?.change.scope ?? '')} ${urgencyOf(own)}`,
    );
    for (const end of await Promise.all(Array.from(byQueue, ([name, queue]) => queues.serve(name, queue, serve)))) {
      if (end === 'unfinished') executed.unfinished = true;
      else executed.findings = executed.findings.concat(end.flat().map(givenUp));
    }
  }

  await writeAll(context, steps, 'prepare');
  const ofResources = steps.filter(({ stage }) => stage === 'grant' || stage === 'revoke');
  const resources = [
    ...groupBy(
      ofResources,
      ({ group, removal, change }) => group ?? removal?.heir?.key ?? keyOf(change.resource),
    ).values(),
  ];
  await serveAll(resources);
  if (executed.changes.some(({ action }) => action === 'delete'))
    await serveAll(resources.map((own) => own.filter((step) => crowdedOut.has(step))).filter((own) => own.length > 0));
  if (input.state.tidy || input.dryRun) await writeAll(context, steps, 'tidy');
  const crowded = [...new Set(Array.from(crowdedOut.keys(), ({ change }) => rootOf(change.scope)))];
  return { ...executed, crowded, findings: [...executed.findings, ...crowdedOut.values()] };
}
