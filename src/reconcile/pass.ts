/**
 * One pass of a run: all that can be done now. It loads the policy and reads Azure afresh, so it is safe
 * to repeat, and no plan outlives the policy that made it.
 */
import { Arm } from '../azure/arm.ts';
import type { Clients } from '../azure/clients.ts';
import { keyOf, tryResourceId } from '../azure/ids.ts';
import { NO_ROOM } from '../azure/remedies.ts';
import type { Policy } from '../policy/model.ts';
import { Brake, brakeFinding } from './brake.ts';
import type { Change, Finding } from './change.ts';
import { delayBefore, endWait } from './patience.ts';
import { reportOf, type Report } from './report.ts';
import type { PassInput } from './request.ts';
import { goRound, rootsOf, type Progress } from './rounds.ts';

/** With more than this waiting, repeating the request is cheaper than naming them. */
const MOST_TO_NAME = 200;

export interface AuditRecord extends Change {
  time: string;
  run: string;
  policy: string;
}

export interface Runtime extends Pick<Progress, 'onPlan'> {
  clients: Clients;
  policy: Policy;
  audit: (record: AuditRecord) => void;
  /** How long each list in the report may be. */
  listed: number;
}

export interface PassOutput {
  /** Only what is final: a later pass speaks for whatever it takes over. */
  report: Report;
  next?: {
    input: PassInput;
    afterMs: number;
    /** What the run is waiting for, in words. */
    waitingFor?: string;
    /** Ask the shared brake about these first. */
    clear?: { keys: string[]; max: number };
  };
  /** A sweep saw everything, and found no more to revoke than the brake allows. */
  backlogWithinLimit?: boolean;
  /** A sweep may find orphans to make room in a full subscription, or a grant that this pass could not. */
  needsSweep?: boolean;
}

const isResource = ({ resource }: Finding): boolean => typeof tryResourceId(resource) !== 'string';

export async function pass({ clients, policy, audit, onPlan, listed }: Runtime, given: PassInput): Promise<PassOutput> {
  const startedAt = Date.now();
  const dryRun = given.dryRun === true || policy.mode === 'audit';
  const input = { ...given, dryRun };
  const brake = new Brake(input, policy.maxRevoke);
  const onChange = (change: Change): void =>
    audit({ time: new Date().toISOString(), run: input.runId, policy: policy.hash, ...change });
  const tally = await goRound(new Arm(clients), policy, input, brake, { onPlan, onChange });

  const now = Date.now();
  const stalledSince = tally.changes.length > 0 && !dryRun ? now : (input.stalledSince ?? startedAt);
  const findings = tally.findings.map((finding) => endWait(finding, input, now - stalledSince));
  const waiting = findings.filter(({ level, wait }) => level === 'waiting' && wait);
  const pending = new Map(waiting.map(({ resource }) => [keyOf(resource), resource]));
  const hurried = tally.unfinished || tally.toClear.length > 0;
  const repeat =
    hurried ||
    (waiting.length > 0 &&
      (dryRun || pending.size > MOST_TO_NAME || !waiting.every(isResource) || input.intent === 'destroy'));

  const final = ({ resource }: Change | Finding): boolean => !repeat && !pending.has(keyOf(resource));
  const held = tally.held.filter(final);
  const report = reportOf(
    {
      ...tally,
      policy: policy.hash,
      dryRun,
      changes: dryRun ? tally.changes.filter(final) : tally.changes,
      held,
      findings: findings.filter(final).concat(held.length > 0 ? brakeFinding(policy.maxRevoke, dryRun) : []),
      usage: input.source === 'cli' && dryRun ? tally.usage : [],
    },
    listed,
  );
  const sweeping = !input.resourceIds && !dryRun;
  const sawEverything = !findings.some(
    (finding) =>
      (finding.level === 'failed' || finding.wait) &&
      /^\/subscriptions(\/[^/]+)?$|^\/providers\/[^/]+\/[^/]+\/[^/]+$/i.test(finding.resource),
  );
  const signals = {
    backlogWithinLimit: sweeping && sawEverything && brake.mode === 'own',
    // Only a run's first pass asks, as a sweep's later ones name resources too.
    needsSweep:
      tally.needsSweep ||
      (Boolean(input.resourceIds) && !input.stalledSince && findings.some(({ code }) => code === NO_ROOM)),
  };
  if (!hurried && waiting.length === 0) return { report, ...signals };

  const next: PassInput = {
    ...given,
    brake: brake.mode === 'held' ? 'held' : given.brake,
    cleared: [...brake.cleared],
    memos: Object.fromEntries(tally.memos),
    stalledSince,
  };
  if (!repeat) {
    next.resourceIds = [...pending.values()];
    next.deleted = given.deleted?.filter((key) => pending.has(key));
  } else if (given.resourceIds) {
    const asked = new Set(given.resourceIds.map(keyOf));
    next.resourceIds = [...given.resourceIds, ...[...tally.followed.values()].filter((id) => !asked.has(keyOf(id)))];
  }
  if (next.resourceIds) next.alsoIn = rootsOf(tally, next.resourceIds, given);
  return {
    report,
    ...signals,
    next: {
      input: next,
      afterMs: hurried ? 0 : delayBefore(waiting, next, now - stalledSince),
      waitingFor: waiting[0] && `${waiting[0].resource}: ${waiting[0].message}`,
      clear: tally.toClear.length > 0 ? { keys: tally.toClear, max: policy.maxRevoke } : undefined,
    },
  };
}
