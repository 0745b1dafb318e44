/** What a run is asked to do. It is stored in orchestration histories, so later releases must read it as it is. */

export const MAX_IDS_PER_RUN = 1000;

export interface RunRequest {
  runId: string;
  source: 'event' | 'http' | 'timer' | 'cli';
  intent: 'reconcile' | 'adopt' | 'destroy';
  /** Absent for a sweep. */
  resourceIds?: string[];
  /** The keys of those that events called deleted. */
  deleted?: string[];
  eventAt?: number;
  dryRun?: boolean;
  /** A person has approved the removal of what lies outside `scopes`. */
  approved?: boolean;
  /** Whose allowance revocations draw on: this run's own, the one that event runs share, or none, being all held or all let through. */
  brake: 'own' | 'shared' | 'held' | 'off';
  /** The keys of the living resources that the brake has already let this run revoke from. */
  cleared?: string[];
  /** How long to go on waiting without progress: at most, and for what may not exist at all. */
  patienceMs: { long: number; brief: number };
}

/** The request, with what one pass hands to the next. */
export interface PassInput extends RunRequest {
  /** Further subscriptions and management groups in which the resources hold assignments. */
  alsoIn?: string[];
  /** What the kinds want to remember, such as the address of a long operation. */
  memos?: Record<string, string>;
  /** When the run last made progress. Absent on the first pass. */
  stalledSince?: number;
}
