/** Divides a pass's work by subscription, and runs the parts side by side, so that a slow one is only its own problem. */
import { parseResourceId, rootOf } from '../azure/ids.ts';
import { groupBy } from '../group-by.ts';
import type { Finding } from './change.ts';
import type { Context, Runtime } from './context.ts';
import type { Contradiction } from './execute/checks.ts';
import { Queues } from './execute/queues.ts';
import type { Guarded } from './guard/guard.ts';
import type { Step } from './kinds/kind.ts';
import { digest } from './mark.ts';
import { Catalogue } from './observe/catalogue.ts';
import { BUDGET_MS, PassReads, readingLimit } from './observe/pass-reads.ts';
import { readOutside, type Places } from './observe/places.ts';
import { homeOf, type Partition } from './observe/snapshot.ts';
import { Stragglers } from './observe/stragglers.ts';
import { ProgressLog } from './progress.ts';
import { EVERYWHERE, isSweep, OUTSIDE, partsFor, TENANT, type PassInput, type Work } from './request.ts';
import { Result } from './result.ts';

/** If reading takes longer than this while the process is mostly idle, the next subscription may begin. */
const READING_TURN_MS = 1000;
const MOSTLY_IDLE = 0.7;

/** What a partition's rounds need of the pass. */
export interface Turn {
  /** Returns nothing if the pass gave up waiting for it. */
  observing: <T>(work: Promise<T>) => Promise<T | undefined>;
  /** The places on which a plan may be carried out. They are the context's own unless those were out of date. */
  placesFor: (context: Context, guarded: Guarded<Step>) => Promise<Places>;
}

export interface Passed {
  results: Result[];
  /** Those that belong to no partition. */
  findings: Finding[];
  places: Places;
  progress: ProgressLog;
  made: Set<string>;
  startedAt: number;
  /** Into how many parts the sweep must be split before it goes on. */
  parts?: number;
}

type Reconcile = (context: Context, turn: Turn) => Promise<Result>;

export function nextRound(context: Context, changed: Contradiction[], alsoIn: string[]): Context {
  const { policy, memory, input, partition, arm } = context;
  return {
    ...context,
    input: { ...input, state: { ...input.state, hurried: false, alsoIn: [...input.state.alsoIn, ...alsoIn] } },
    partition: { root: partition.root, named: changed.map(({ id }) => id) },
    catalogue: new Catalogue(arm, policy, memory.roles),
    share: (_, read) => read(context.sharedArm()),
  };
}

function rootsOf({ targets, within }: PassInput, places: Places): string[] {
  if (within) return [...new Set(within.map(rootOf))];
  if (!targets || targets.includes(EVERYWHERE)) return [...places.roots];
  return places.subscriptions.filter((root) =>
    targets.some((target) => target === root || places.reachOf(root).targets.has(target)),
  );
}

function namedIn({ resourceIds }: Work, input: PassInput): Partition[] {
  const ids = new Map(resourceIds.map(parseResourceId).map((id) => [id.key, id]));
  const deleted = [...(input.deleted ?? []), ...(input.rebuilt ?? [])].filter(
    (key) => !input.mayHaveMoved?.includes(key),
  );
  return Array.from(groupBy(ids.values(), homeOf), ([root, named]) => ({ root, named, deleted }));
}

function leavesSearchTo(input: PassInput, { named }: Partition, counted: boolean): Partition['leavesSearchTo'] {
  if (isSweep(input)) return named || counted ? undefined : 'pass';
  // A grant that waits for room cannot wait for the sweep.
  return input.source === 'event' && input.state.crowded.length === 0 ? 'sweep' : undefined;
}

class Pass {
  private readonly runtime: Runtime;
  private readonly input: PassInput;
  private readonly reconcile: Reconcile;
  private readonly startedAt = Date.now();
  private readonly stragglers = new Stragglers();
  private readonly progress: ProgressLog;
  private readonly queues: Queues;
  private readonly made: Set<string>;
  private readonly reads: PassReads;

  constructor(runtime: Runtime, input: PassInput, reconcile: Reconcile) {
    this.runtime = runtime;
    this.input = input;
    this.reconcile = reconcile;
    this.reads = new PassReads(runtime, input);
    this.progress = new ProgressLog(input.state.progress);
    this.queues = new Queues(
      input.dryRun && input.source === 'cli' ? Infinity : this.startedAt + BUDGET_MS,
      this.progress.table('queues'),
    );
    this.made = new Set(input.state.made);
  }

  async run(): Promise<Passed> {
    const { input, runtime, progress, made, startedAt } = this;
    const { unseen, again, part } = input.state;
    runtime.stop?.addEventListener('abort', () => this.stragglers.giveUp(), { once: true });
    const places = this.reads.rememberedPlaces() ?? (await this.reads.freshPlaces());
    const everywhere = unseen.roots.includes(EVERYWHERE);
    const mine = (root: string): boolean => !part || Number.parseInt(digest(root), 16) % part.of === part.index;
    const inside = everywhere ? rootsOf(input, places).filter(mine) : [];
    const parts = everywhere && !part ? partsFor(input, inside.length) : 1;
    const whole = (counted: boolean) => (root: string) => this.inTurn(places, { root, within: input.within }, counted);

    const roots = new Set([...unseen.roots, ...again.roots]);
    const tenant =
      roots.has(TENANT) || (everywhere && !part && isSweep(input))
        ? [this.partition(places, { root: TENANT }, true)]
        : [];
    // Grants need their custom roles to be there first.
    if (runtime.policy.roles.length > 0 || parts > 1) await Promise.all(tenant);
    const passed = { places, progress, made, startedAt, findings: places.findings };
    if (parts > 1) return { ...passed, parts, results: await Promise.all(tenant) };

    const real = (root: string): boolean => ![EVERYWHERE, OUTSIDE, TENANT].includes(root);
    const running = [
      ...tenant,
      ...[...inside, ...unseen.roots.filter(real)].map(whole(false)),
      ...again.roots.filter(real).map(whole(true)),
      ...namedIn(unseen, input).map((partition) => this.partition(places, partition, false)),
      ...namedIn(again, input).map((partition) => this.partition(places, partition, true)),
    ];
    const looksOutside = roots.has(OUTSIDE) || (everywhere && isSweep(input) && !input.within);
    const outside = looksOutside
      ? await this.reads.share('outside', (arm) => readOutside(arm, places))
      : { roots: [], findings: [] };
    const results = await Promise.all([...running, ...outside.roots.filter(mine).map(whole(true))]);
    return { ...passed, results, findings: [...places.findings, ...outside.findings] };
  }

  /** Only so many whole subscriptions are in memory at once. */
  private inTurn(places: Places, partition: Partition, counted: boolean): Promise<Result> {
    const { open, reading } = this.runtime.memory;
    return open(async () => {
      const release = await new Promise<() => void>((granted) => void reading(() => new Promise<void>(granted)));
      const since = performance.eventLoopUtilization();
      const timer = setInterval(
        () => performance.eventLoopUtilization(since).utilization < MOSTLY_IDLE && release(),
        READING_TURN_MS,
      );
      return this.partition(places, partition, counted, () => [clearInterval(timer), release()]);
    });
  }

  private async partition(
    places: Places,
    partition: Partition,
    counted: boolean,
    observed?: () => unknown,
  ): Promise<Result> {
    const { runtime, input, progress, made, queues, stragglers } = this;
    const { share, sharedArm } = this.reads;
    const giveUp = new AbortController();
    const arm = this.reads.arm(giveUp.signal);
    const catalogue = new Catalogue(arm, runtime.policy, runtime.memory.roles, partition.root === TENANT ? {} : this);
    const context = {
      ...runtime,
      input,
      arm,
      places,
      partition: { ...partition, leavesSearchTo: leavesSearchTo(input, partition, counted) },
      counted,
      catalogue,
      progress,
      made,
      queues,
      share,
      sharedArm,
    };
    let rounds = 0;
    const turn: Turn = {
      async observing<T>(work: Promise<T>) {
        const timer = setTimeout(() => giveUp.abort(), readingLimit(input));
        const first = (rounds += 1) === 1;
        const observation = await (first ? stragglers.orElse<T | undefined>(work, undefined) : work).finally(() => {
          clearTimeout(timer);
          observed?.();
        });
        if (!observation) giveUp.abort();
        // Other parts wait for this one, whatever it holds.
        else if (input.state.hurried && input.state.part) stragglers.stopWaiting();
        return observation;
      },
      placesFor: async ({ places: known }, { go, held }) => {
        const fresh = go.length + held.length > 0 ? await this.reads.freshPlaces() : known;
        return fresh === known || (fresh.findings.length === 0 && fresh.equals(known)) ? known : fresh;
      },
    };
    if (Date.now() > queues.deadline || stragglers.signal.aborted || runtime.stop?.aborted) {
      observed?.();
      return new Result(context).unseen();
    }
    const result = await this.reconcile(context, turn);
    if (input.state.hurried && result.awaitsOthers()) stragglers.stopWaiting();
    runtime.onFindings?.(result.findings);
    return result;
  }
}

export function eachPartition(runtime: Runtime, input: PassInput, reconcile: Reconcile): Promise<Passed> {
  return new Pass(runtime, input, reconcile).run();
}
