/** A run from one wave of passes to the next: what it has come to, and whether it is done, goes again or waits. Pure. */
import { keyOf, rootOf } from '../azure/ids.ts';
import { chunks } from '../chunks.ts';
import { distinct } from '../distinct.ts';
import { addCensus, mergeLosses, type Census, type Losses } from './guard/losses.ts';
import { withChanges } from './progress.ts';
import { mergeAll, reportOf, written, type Report } from './report.ts';
import {
  EVERYWHERE,
  firstState,
  isEmpty,
  joinWork,
  MADE_KEPT,
  MAX_IDS_PER_RUN,
  noWork,
  partsFor,
  TENANT,
  type PassInput,
  type PassOutput,
  type RunRequest,
  type RunState,
} from './request.ts';

export interface Run {
  request: RunRequest;
  /** How long each list in the report may be. */
  listed: number;
  state: RunState;
  report: Report;
  /** The losses that the brake has yet to decide on, and those that it has held. */
  open: Losses[];
  held: Losses[];
  /** The keys of missing resources that would be held, but whose search did not wait for a slow subscription. */
  unsought: string[];
  census: Census;
  /** Whether the brake has heard from this run since it had counted everything. */
  appealed: boolean;
  parts: number;
  afterMs: number;
  waitingFor?: string;
  untidy: boolean;
  remember: string[];
}

export type Next =
  | { is: 'done' }
  | { is: 'again'; inputs: PassInput[] }
  | { is: 'wait'; ms: number; waitingFor?: string; inputs: PassInput[] };

const NO_CENSUS: Census = { rules: [], blind: [] };

export function startRun(request: RunRequest, listed: number): Run {
  const report = reportOf({ dryRun: true }, 0);
  const state = firstState(request);
  return {
    request,
    listed,
    state,
    report,
    open: [],
    held: [],
    unsought: [],
    census: NO_CENSUS,
    appealed: false,
    parts: 1,
    afterMs: 0,
    untidy: false,
    remember: [],
  };
}

function added(run: Run, outputs: PassOutput[]): Run {
  const { state, listed } = run;
  const pending = outputs.flatMap((output) => output.pending ?? []);
  const unseen = joinWork(pending.map((each) => each.unseen));
  const restarts = unseen.roots.includes(EVERYWHERE);
  const found = mergeLosses(
    outputs.flatMap(({ losses }) => losses),
    listed,
    true,
  );
  const [soonest] = pending
    .filter((each) => !isEmpty(each.unseen) || !isEmpty(each.again))
    .toSorted((a, b) => a.afterMs - b.afterMs);
  const open = mergeLosses([...run.open, ...found], listed, false);
  return {
    ...run,
    state: {
      ...state,
      wave: state.wave + 1,
      unseen: restarts ? { roots: [EVERYWHERE], resourceIds: [] } : unseen,
      again: joinWork(pending.map(({ again }) => again)),
      postponed: pending.find(({ postponed }) => postponed)?.postponed ?? state.postponed,
      hurried: pending.some(({ hurried }) => hurried),
      alsoIn: distinct([
        ...state.alsoIn,
        ...pending.flatMap(({ alsoIn }) => alsoIn),
        ...found.flatMap(({ places }) => places),
      ]),
      crowded: distinct(pending.flatMap(({ crowded }) => crowded)),
      progress: outputs.reduce((progress, output) => withChanges(progress, output.progress), state.progress),
      made: distinct(outputs.flatMap(({ made }) => made)).slice(-MADE_KEPT),
      askedForSweep: state.askedForSweep || outputs.some(({ needsSweep }) => needsSweep),
      stalledSince: Math.max(...outputs.map(({ stalledSince }) => stalledSince)),
    },
    report: mergeAll([run.report, ...outputs.map(({ report }) => report)], listed),
    open,
    census: restarts ? NO_CENSUS : addCensus([run.census, ...outputs.map(({ census }) => census)]),
    parts: pending.find(({ parts }) => parts)?.parts ?? 1,
    afterMs: soonest?.afterMs ?? 0,
    waitingFor: soonest?.waitingFor,
    untidy: run.untidy || outputs.some(({ untidy }) => untidy),
    remember: distinct([...run.remember, ...outputs.flatMap(({ remember }) => remember)]),
  };
}

/** What was counted, planned or cleared under one policy says nothing of the next, so the run begins again. */
function underNewPolicy(run: Run, outputs: PassOutput[]): Run {
  const after = added(run, outputs);
  const fresh = startRun(run.request, run.listed);
  const real = [run.report, ...outputs.map(({ report }) => report)].filter(({ dryRun }) => !dryRun);
  const merged = mergeAll([fresh.report, ...real], run.listed);
  const report = { ...merged, counts: { ...merged.counts, resources: 0, unchanged: 0 } };
  // One report cannot hold both what was written and what is only planned.
  const ends = outputs.some((output) => output.report.dryRun) && written(report.counts) > 0;
  const { wave, progress, made, alsoIn, askedForSweep } = after.state;
  const state = { ...fresh.state, wave, progress, made, alsoIn, askedForSweep, ...(ends && { unseen: noWork() }) };
  return { ...fresh, state, report: { ...report, policy: undefined }, remember: after.remember };
}

export function afterPasses(run: Run, given: PassOutput[]): Run {
  const { policy, dryRun } = run.report;
  // A pass that failed does not know whether the run only plans.
  const outputs = given.map((output) =>
    output.report.policy || !policy ? output : { ...output, report: { ...output.report, dryRun } },
  );
  const policies = distinct([policy, ...outputs.map(({ report }) => report.policy)].filter(Boolean));
  return policies.length > 1 ? underNewPolicy(run, outputs) : added(run, outputs);
}

function inputsOf({ request, state, parts, census, remember }: Run): PassInput[] {
  const incomplete = state.unseen.roots.length > 0 ? 'yet' : census.blind.length > 0 ? 'for good' : undefined;
  const learned = remember.filter((place) => !request.remembered?.includes(place));
  const input = (share: Partial<RunState>): PassInput => ({
    ...request,
    remembered: [...(request.remembered ?? []), ...learned],
    state: {
      ...state,
      incomplete,
      learned,
      postponed: undefined,
      unseen: noWork(),
      again: noWork(),
      ...share,
    },
  });
  const { unseen, again } = state;
  if (parts > 1)
    return Array.from({ length: parts }, (_, index) =>
      input({ unseen, again: index === 0 ? again : noWork(), part: { index, of: parts } }),
    );
  // What a whole subscription's pass sees needs no pass of its own.
  const whole = new Set([...unseen.roots, ...again.roots]);
  const unseenIds = new Set(unseen.resourceIds.map(keyOf));
  const apart = again.resourceIds.filter(
    (id) => !whole.has(EVERYWHERE) && !whole.has(rootOf(id)) && !unseenIds.has(keyOf(id)),
  );
  const count = partsFor(request, whole.size);
  const mine = (index: number) => (_: string, at: number) => at % count === index;
  const ids = chunks(apart, MAX_IDS_PER_RUN);
  return Array.from({ length: Math.max(count, ids.length) }, (_, index) =>
    input({
      unseen: { roots: unseen.roots.filter(mine(index)), resourceIds: index === 0 ? unseen.resourceIds : [] },
      again: {
        roots: again.roots.filter((root) => !unseen.roots.includes(root)).filter(mine(index)),
        resourceIds: ids[index] ?? [],
      },
    }),
  );
}

/** `now` matters only to postponed resources. Returns the run as the next wave leaves it. */
export function next(before: Run, now: number): { run: Run; next: Next } {
  let run = before;
  const idle = isEmpty(run.state.unseen) && isEmpty(run.state.again);
  if (run.unsought.length > 0 && (idle || run.afterMs > 0)) {
    const again = joinWork([run.state.again, { roots: [], resourceIds: run.unsought }]);
    run = { ...run, unsought: [], afterMs: 0, state: { ...run.state, again, hurried: false, awaitsOutside: true } };
  } else if (run.untidy && (idle || run.afterMs > 0) && run.open.length === 0) {
    const again = joinWork([run.state.again, { roots: [TENANT], resourceIds: [] }]);
    run = { ...run, untidy: false, afterMs: 0, state: { ...run.state, again, tidy: true } };
  } else if (run.state.postponed && (idle || now + run.afterMs >= run.state.postponed.until)) {
    const { resourceIds, until } = run.state.postponed;
    const again = joinWork([run.state.again, { roots: [], resourceIds }]);
    const waitingFor = run.waitingFor ?? 'more events for the same resources, to check them once';
    run = {
      ...run,
      waitingFor,
      afterMs: Math.max(until - now, 0),
      state: { ...run.state, again, postponed: undefined },
    };
  } else if (idle) {
    return { run, next: { is: 'done' } };
  }
  const { afterMs: ms, waitingFor } = run;
  return {
    run,
    next: ms > 0 ? { is: 'wait', ms, waitingFor, inputs: inputsOf(run) } : { is: 'again', inputs: inputsOf(run) },
  };
}
