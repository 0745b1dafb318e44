/** What a run puts to the brake, and what it makes of the answer. Pure. */
import type { Finding } from './change.ts';
import type { Appeal, Inspection, Ruling } from './guard/brake.ts';
import { clearanceKey, mergeLosses, type Losses } from './guard/losses.ts';
import { heldFinding } from './guard/remedy.ts';
import type { Run } from './next.ts';
import { mergeAll, reportOf, type Report } from './report.ts';
import {
  actsOnPolicy,
  firstState,
  isEmpty,
  isSweep,
  joinWork,
  noWork,
  type PassInput,
  type PassOutput,
} from './request.ts';

const bare = (losses: Losses): Losses => ({ ...losses, changes: [] });

/** A person's list of resources is counted as it stands: one that is not there holds nothing. */
const isCounted = ({ state: { unseen } }: Run): boolean => unseen.roots.length === 0;

/** What to put to the brake, if anything. A sweep always has something: it may end a hold. */
export function appealOf(run: Run): Appeal | undefined {
  const { request, open, held, report, state } = run;
  const whole = isSweep(request) && isCounted(run) && !run.appealed;
  if (!report.policy || (open.length === 0 && !whole)) return undefined;
  const involved = new Set(open.flatMap(({ rule, newNames = [] }) => [rule, ...newNames]));
  const rules = run.census.rules.filter(({ rule, unread }) => involved.has(rule) || unread > 0);
  return {
    policy: report.policy,
    open: open.map(bare),
    losses: mergeLosses([...held, ...open].map(bare), 0, false),
    census: actsOnPolicy(request) && isCounted(run) ? { ...run.census, rules } : undefined,
    cleared: state.cleared.filter(({ cause }) => cause === 'policy'),
    whole,
    tried: [],
    examined: [],
  };
}

/** The pass that reads, for the brake, the resources that a hold names. */
export function inspectionOf({ request, state }: Run, inspect: Inspection, number: number): PassInput {
  const again = { roots: [], resourceIds: inspect.resourceIds };
  const looking = {
    ...firstState(request),
    unseen: noWork(),
    again,
    alsoIn: inspect.places,
    witnesses: inspect.witnesses,
    hurried: false,
    inspect: true,
  };
  return {
    ...request,
    resourceIds: undefined,
    targets: undefined,
    state: { ...looking, wave: -(state.wave * 10 + number) },
  };
}

export function withInspection(appeal: Appeal, tried: string[], { losses, examined }: PassOutput): Appeal {
  return {
    ...appeal,
    losses: mergeLosses([...appeal.losses, ...losses.map(bare)], 0, false),
    tried: [...appeal.tried, ...tried],
    examined: [...appeal.examined, ...examined],
  };
}

/** Also returns what the brake has newly held. */
export function afterRuling(
  run: Run,
  appeal: Appeal,
  { decisions }: Extract<Ruling, { decisions: unknown }>,
): { run: Run; news: Finding[] } {
  const { listed, state, report } = run;
  const { dryRun, policy } = report;
  const decided = run.open.map((losses, index) => ({ losses, decision: decisions[index] ?? { is: 'wait' as const } }));
  const going = decided.filter(({ decision }) => decision.is === 'go').map(({ losses }) => losses);
  const refused = decided.flatMap(({ losses, decision }) =>
    decision.is === 'hold' ? { ...losses, reason: decision.reason } : [],
  );
  const holding = refused.filter(({ cutShort }) => !cutShort);

  const held = mergeLosses([...run.held, ...holding], listed, false);
  const isNew = (losses: Losses): boolean =>
    !run.held.some(({ rule, cause }) => rule === losses.rule && cause === losses.cause);
  const news = holding.filter(isNew).map((losses) => heldFinding(losses, dryRun));
  const cleared = going.flatMap(({ rule, cause, keys }) => keys.map((key) => ({ rule, cause, key, policy })));
  // A plan has no need of another pass: it shows what would follow.
  const planned = reportOf({ dryRun, changes: dryRun ? going.flatMap(({ changes }) => changes) : [] }, listed);
  // A subscription that is gone through whole stands in for its ids, and may not look at a machine that has moved there.
  const former =
    state.unseen.roots.length + state.again.roots.length > 0 ? going.flatMap(({ formerKeys = [] }) => formerKeys) : [];
  const due = { roots: [], resourceIds: dryRun ? [] : [...cleared.map(({ key }) => key), ...former] };
  const all = [...new Map([...state.cleared, ...cleared].map((each) => [clearanceKey(each), each])).values()];
  return {
    news,
    run: {
      ...run,
      open: decided.filter(({ decision }) => decision.is === 'wait').map(({ losses }) => losses),
      held,
      unsought: [...run.unsought, ...refused.flatMap(({ cutShort, keys }) => (cutShort ? keys : []))],
      appealed: run.appealed || appeal.whole,
      report: mergeAll([report, planned], listed),
      state: { ...state, cleared: all, again: joinWork([due, state.again]), hurried: state.hurried || !isEmpty(due) },
      afterMs: isEmpty(due) ? run.afterMs : 0,
    },
  };
}

/** The report, with all that the brake held. */
export function finalReport({ request, report, held, listed }: Run): Report {
  const changes = held.flatMap((losses) => losses.changes);
  const findings = held.map((losses) => heldFinding(losses, report.dryRun, request));
  const own = reportOf({ dryRun: report.dryRun, held: changes, findings }, Infinity);
  const total = held.reduce((sum, losses) => sum + losses.total, 0);
  return mergeAll([report, { ...own, counts: { ...own.counts, held: total } }], listed);
}
