/** What runs and passes are given and return. Orchestration histories store it, so later releases must read it. */
import { distinctIds } from '../azure/ids.ts';
import { distinct } from '../distinct.ts';
import type { Census, Clearance, Losses, Witness } from './guard/losses.ts';
import type { Progress } from './progress.ts';
import type { Report } from './report.ts';

export const MAX_IDS_PER_RUN = 1000;
/** A run may undo this many of its latest writes without the brake. */
export const MADE_KEPT = 200;

export interface RunRequest {
  version: 2;
  runId: string;
  source: 'event' | 'http' | 'timer' | 'cli';
  /** Only these resources. */
  resourceIds?: string[];
  /** The keys of those that every event called deleted, and of those that only some did. */
  deleted?: string[];
  rebuilt?: string[];
  /** The keys of those of which an event said only that the id is no more, as it might after a move. */
  mayHaveMoved?: string[];
  /** Only what could hold assignments in these subscriptions and management groups, where someone deleted one. */
  targets?: string[];
  /** The deleted assignment had a name such as ours. Otherwise it was most likely someone else's. */
  urgent?: boolean;
  /** Only the resources in these groups and subscriptions. */
  within?: string[];
  /** Only the changes of the rules that fit these patterns. */
  rules?: string[];
  /** Subscriptions, management groups and Azure DevOps projects that the policy may no longer lead to. */
  remembered?: string[];
  eventAt?: number;
  dryRun?: boolean;
  /** A person has approved every revocation, or those with these identities. */
  approved?: true | string[];
  /** Another run asked for this one, so it may not ask for a third. */
  followUp?: boolean;
  /** How long to go on waiting without progress: at most, and for what may not exist at all. */
  patienceMs: { long: number; brief: number };
}

export const isSweep = ({ resourceIds, targets }: RunRequest): boolean => !resourceIds && !targets;

/** Only a run that sees every holder, or a person, may act on what an edit of the policy takes away. */
export const actsOnPolicy = (request: RunRequest): boolean => isSweep(request) || request.source === 'cli';

const ROOTS_PER_PART = 16;
const MOST_PARTS = 64;

/** Among how many passes so many roots are shared out. The CLI has one process, and gains nothing by it. */
export function partsFor({ source }: RunRequest, roots: number): number {
  return source === 'cli' ? 1 : Math.max(Math.min(Math.ceil(roots / ROOTS_PER_PART), MOST_PARTS), 1);
}

/** In place of a root: every root; those outside `scopes`; and what belongs to no root, such as custom roles. */
export const EVERYWHERE = '*';
export const OUTSIDE = '/subscriptions';
export const TENANT = 'tenant';

export interface Work {
  /** Whole subscriptions and management groups. */
  roots: string[];
  resourceIds: string[];
}

/** What the passes so far leave to the next. */
export interface RunState {
  /** Counts the waves of passes. Those of one wave may share what they read. */
  wave: number;
  /** What has not yet been seen whole, and so not counted. */
  unseen: Work;
  again: Work;
  /** Resources whose events seemed to change nothing, to be checked in full at this time. */
  postponed?: { resourceIds: string[]; until: number };
  /** This pass's share of `EVERYWHERE`. */
  part?: { index: number; of: number };
  /** Whether others wait for this wave, so that it leaves slow subscriptions to the next. */
  hurried: boolean;
  /** All else is done, so a search may wait even for a subscription outside `scopes`. */
  awaitsOutside?: boolean;
  /** Whether some subscription, in this pass or another, is still to be seen or cannot be. */
  incomplete?: 'yet' | 'for good';
  /** Further roots and projects in which the resources hold something. */
  alsoIn: string[];
  /** The remembered places that this very run found. Its earlier passes did not look there. */
  learned?: string[];
  /** Subscriptions at their limit, whose orphans should make room. */
  crowded: string[];
  cleared: Clearance[];
  progress: Progress;
  /** The keys of what this run has created. */
  made: string[];
  /** When the run last made progress. */
  stalledSince?: number;
  /** All else is done, so custom roles may now be narrowed and deleted. */
  tidy?: boolean;
  /** A later sweep has taken over, so this pass ends its waits. */
  superseded?: boolean;
  /** The run has asked for a sweep, and does not ask twice. */
  askedForSweep?: boolean;
  /** It only looks, on behalf of the brake. */
  inspect?: boolean;
  witnesses?: Witness[];
}

export interface PassInput extends RunRequest {
  state: RunState;
}

/** What is left for a later pass. */
export interface Pending extends Pick<RunState, 'unseen' | 'again' | 'postponed' | 'alsoIn' | 'crowded'> {
  afterMs: number;
  /** In words. */
  waitingFor?: string;
  /** Grants wait until every subscription has shown what they may replace. */
  hurried?: boolean;
  /** The estate is large enough to be shared out among this many passes. */
  parts?: number;
}

export interface PassOutput {
  version: 2;
  /** Only what is final: a later pass speaks for whatever it takes over. */
  report: Report;
  pending?: Pending;
  /** What the brake must be asked about. */
  losses: Losses[];
  census: Census;
  /** In an inspection, the keys of the resources that were seen beyond doubt. */
  examined: string[];
  /** The entries that changed. `null` deletes one. */
  progress: Progress;
  made: string[];
  stalledSince: number;
  /** Where the next sweep should look even if the policy no longer leads there. */
  remember: string[];
  /** A custom role is to be narrowed or deleted, once the revocations are through. */
  untidy: boolean;
  /** A revocation may have crossed with a move, and the search for the new holder failed or was never made. */
  needsSweep: boolean;
}

export const noWork = (): Work => ({ roots: [], resourceIds: [] });

export const joinWork = (parts: Work[]): Work => ({
  roots: distinct(parts.flatMap(({ roots }) => roots)),
  resourceIds: distinctIds(parts.flatMap(({ resourceIds }) => resourceIds)),
});

export const isEmpty = ({ roots, resourceIds }: Work): boolean => roots.length + resourceIds.length === 0;

export function firstState({ resourceIds }: RunRequest): RunState {
  return {
    wave: 0,
    unseen: resourceIds ? { roots: [], resourceIds } : { roots: [EVERYWHERE], resourceIds: [] },
    again: noWork(),
    hurried: true,
    alsoIn: [],
    crowded: [],
    cleared: [],
    progress: {},
    made: [],
  };
}

/** For a pass that could do nothing. */
export function onlyReport(report: Report): PassOutput {
  return {
    version: 2,
    report,
    losses: [],
    census: { rules: [], blind: ['the run'] },
    examined: [],
    progress: {},
    made: [],
    stalledSince: 0,
    remember: [],
    untidy: false,
    needsSweep: false,
  };
}
