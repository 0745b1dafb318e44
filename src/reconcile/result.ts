/** What the rounds of one partition came to. It keeps no snapshot, so that a sweep's memory stays flat. */
import { ASSIGNMENT_LIMIT } from '../azure/assignments.ts';
import { Fault } from '../azure/fault.ts';
import { keyOf, rootOf } from '../azure/ids.ts';
import { NO_ROOM } from '../azure/remedies.ts';
import { isLiving } from '../azure/resources.ts';
import { distinct } from '../distinct.ts';
import { ruleFilter } from '../policy/rule-filter.ts';
import { findingOf, isBlindSpot, leftOutOfListing, type Change, type Finding, type Usage } from './change.ts';
import type { Context } from './context.ts';
import type { Checks, Contradiction } from './execute/checks.ts';
import type { Executed } from './execute/execute.ts';
import { censusOf, lossesOf } from './guard/count.ts';
import type { Guarded } from './guard/guard.ts';
import type { Losses, RuleCount } from './guard/losses.ts';
import type { Step } from './kinds/kind.ts';
import type { Observation } from './observe/observe.ts';
import type { Partition } from './observe/snapshot.ts';
import type { WholePlan } from './plan.ts';

/** A resource that is still changing after this many is left to the next pass. */
const ROUNDS = 5;

interface Round {
  observation: Observation;
  plan: WholePlan;
  guarded: Guarded<Step>;
  executed: Executed;
  /** Earlier writes whose effect has now been seen. */
  late: Change[];
  checks: Checks;
  searched: boolean;
}

function stillChanging(resource: string): Finding {
  const message = 'It changes faster than it can be reconciled.';
  const remedy = 'Find what keeps rewriting its tags or identity.';
  return { level: 'waiting', wait: 'recovery', resource, code: 'StillChanging', message, remedy };
}

/** A full subscription is first searched for our own orphans, and then waits for those that are too young to go. */
function withRoom(findings: Finding[], searched: boolean): Finding[] {
  const ages = findings.flatMap(({ code, retryAfterMs }) => (code === 'TooYoung' ? (retryAfterMs ?? []) : []));
  const retryAfterMs = searched ? ages.reduce((a, b) => Math.min(a, b), Infinity) : 0;
  return findings.map((finding) => {
    if (finding.code === 'TooYoung') return { ...finding, retryAfterMs: undefined };
    if (finding.code !== NO_ROOM || !Number.isFinite(retryAfterMs)) return finding;
    return { ...finding, level: 'waiting', wait: 'arrival', retryAfterMs };
  });
}

export class Result {
  readonly partition: Partition;
  /** Whether an earlier pass has counted its resources and holders. */
  readonly counted: boolean;
  seen = true;
  changes: Change[] = [];
  findings: Finding[] = [];
  losses: Losses[] = [];
  census: RuleCount[] = [];
  /** Where it is not even known how many holders there are. */
  hidden: string[] = [];
  usage: Usage[] = [];
  resources = 0;
  unchanged = 0;
  /** The keys of the named resources that were found. */
  living = new Set<string>();
  examined: string[] = [];
  /** The resources that wait for the other partitions. */
  deferred: string[] = [];
  postponed: Observation['postponed'] = [];
  /** The resources that changed under the pass. The request may not have named them. */
  followed: string[] = [];
  crowded: string[] = [];
  remember: string[] = [];
  unfinished = false;
  untidy = false;
  needsSweep = false;
  private readonly planned = new Set<string>();
  private rounds = 0;
  private readonly context: Context;

  constructor(context: Context) {
    this.context = context;
    this.partition = context.partition;
    this.counted = context.counted;
  }

  /** The pass did not get to it. */
  unseen(): this {
    this.seen = false;
    return this;
  }

  /** Where it had changes to make that another look would not find unasked. */
  places(): string[] {
    return [...this.planned];
  }

  awaitsOthers(): boolean {
    return this.losses.length + this.deferred.length > 0;
  }

  /** Returns the resources that get another round. */
  add(round: Round): Contradiction[] {
    const { plan, guarded, executed, late, checks, searched } = round;
    const { input, policy, listed } = this.context;
    if ((this.rounds += 1) === 1) this.count(round);
    // What this round said of a resource that has changed since is for the next round to say again.
    const stands = ({ resource }: { resource: string }): boolean => {
      const reading = checks.contradicted.get(keyOf(resource))?.reading;
      return !reading || reading instanceof Fault;
    };
    const findings = [...plan.findings, ...guarded.findings, ...executed.findings].filter(stands);
    const roomSought = executed.crowded.every((root) => input.state.crowded.includes(root));
    this.findings = this.findings.concat(withRoom(findings, roomSought));
    this.changes = this.changes.concat(late, input.dryRun ? executed.changes.filter(stands) : executed.changes);
    const held = guarded.held.filter(({ holder }) => stands({ resource: holder.id }));
    this.losses = this.losses.concat(lossesOf(policy, held, listed));
    this.deferred.push(...guarded.deferred);
    this.crowded.push(...executed.crowded);
    this.remember = distinct([...this.remember, ...plan.remember]);
    this.unfinished ||= executed.unfinished;
    this.untidy ||= !input.state.tidy && !input.dryRun && guarded.go.some(({ stage }) => stage === 'tidy');
    this.needsSweep ||= !searched;
    for (const { change, removal, holder } of plan.steps) {
      const place = removal?.place ?? (change.scope.startsWith('/') ? rootOf(change.scope) : change.scope);
      const ids = [holder, removal?.resource, removal?.heir].filter((id) => id !== undefined);
      if (!this.planned.has(place) && !ids.every((id) => round.observation.snapshot.looksIn(id, place)))
        this.planned.add(place);
    }
    this.noteNamed(round, findings);
    return [...checks.contradicted.values()].filter((contradiction) => this.follows(contradiction, round));
  }

  /** Notes which named resources were seen beyond doubt, and which of those are in order. */
  private noteNamed({ observation: { snapshot }, guarded, executed, checks }: Round, findings: Finding[]): void {
    const { input, policy, memory, places } = this.context;
    const named = snapshot.partition.named?.filter(({ key }) => snapshot.readings.included.has(key)) ?? [];
    if (named.length === 0) return;
    const troubles = findings.filter(({ level }) => level === 'failed' || level === 'waiting');
    const blind =
      places.findings.length > 0 || troubles.some((each) => isBlindSpot(each) || each.resource.startsWith('https:'));
    const unsure = new Set([...guarded.unsure.map(keyOf), ...checks.contradicted.keys()]);
    const unsettled = new Set([...troubles, ...guarded.findings].map(({ resource }) => keyOf(resource)));
    for (const { holder } of guarded.held) unsettled.add(holder.key);
    for (const id of named) {
      const reading = snapshot.reading(id);
      const sure = !blind && !unsure.has(id.key) && !(reading instanceof Fault);
      if (sure && input.state.inspect) this.examined.push(id.key);
      const inOrder = sure && !unsettled.has(id.key) && !executed.unfinished;
      if (inOrder && isLiving(reading)) memory.repeats.settle(policy.hash, reading, Date.now());
      else memory.repeats.forget(id.key);
    }
  }

  private count({ observation: { snapshot, postponed }, plan, guarded }: Round): void {
    const { input, onSnapshot } = this.context;
    const own = snapshot.resources.filter(({ key }) => key.startsWith(this.partition.root));
    onSnapshot?.(snapshot);
    this.postponed = postponed;
    this.hidden = plan.hidden;
    this.resources = own.length;
    this.living = new Set(this.partition.named ? own.map(({ key }) => key) : []);
    this.unchanged = plan.unchanged.filter(ruleFilter(input.rules)).length;
    this.census = censusOf(snapshot, plan.holders, guarded);
    if (input.source === 'cli' && input.dryRun)
      this.usage = Array.from(plan.used, ([subscription, used]) => ({
        subscription,
        used,
        afterwards: used,
        limit: ASSIGNMENT_LIMIT,
      }));
  }

  private follows({ id, reading }: Contradiction, { observation: { snapshot } }: Round): boolean {
    this.followed.push(id.id);
    const lastRound = this.rounds === ROUNDS;
    if (reading instanceof Fault)
      this.findings.push(findingOf(reading, id.id, 'It could not be read directly to make sure'));
    else if (lastRound) this.findings.push(stillChanging(id.id));
    if (isLiving(reading) && snapshot.reading(id) === 'gone' && !snapshot.readings.direct.has(id.key))
      this.findings.push(leftOutOfListing(id.id));
    return !(reading instanceof Fault) && !lastRound && !this.context.stop?.aborted;
  }
}
