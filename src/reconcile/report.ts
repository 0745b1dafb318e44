/** What a run says of itself. Counts are exact; the lists stop at a limit, so that no payload grows with the estate. */
import type { Action, Change, Finding, Usage } from './change.ts';

export type Counts = Record<Action | 'held' | 'failed' | 'skipped' | 'unchanged' | 'resources', number>;

export interface Report {
  /** The policy's hash. Absent if it did not load. */
  policy?: string;
  /** Whether `changes` were only planned. */
  dryRun: boolean;
  counts: Counts;
  changes: Change[];
  /** Revocations that the brake held. */
  held: Change[];
  findings: Finding[];
  usage: Usage[];
}

export interface RunResult extends Report {
  id: string;
  status: 'succeeded' | 'failed';
}

/** How long each list may be in a result of the app. The CLI shows everything. */
export const LISTED = 200;

const SEVERITY: Finding['level'][] = ['failed', 'waiting', 'skipped', 'note'];

function distinct(findings: Finding[]): Finding[] {
  const byText = new Map(findings.map((finding) => [`${finding.resource.toLowerCase()} ${finding.message}`, finding]));
  return [...byText.values()].sort((a, b) => SEVERITY.indexOf(a.level) - SEVERITY.indexOf(b.level));
}

type Lists = Pick<Report, 'changes' | 'held' | 'findings' | 'usage'>;

function countsOf({ changes, held, findings }: Lists): Counts {
  const counts = {
    create: 0,
    update: 0,
    adopt: 0,
    delete: 0,
    held: held.length,
    failed: 0,
    skipped: 0,
    unchanged: 0,
    resources: 0,
  };
  for (const { action } of changes) counts[action] += 1;
  for (const { level } of findings) if (level === 'failed' || level === 'skipped') counts[level] += 1;
  return counts;
}

function cut({ changes, held, findings, usage }: Lists, limit: number): Lists {
  return {
    changes: changes.slice(0, limit),
    held: held.slice(0, limit),
    findings: findings.slice(0, limit),
    usage: usage.slice(0, limit),
  };
}

export function reportOf(
  facts: Partial<Omit<Report, 'counts'> & Pick<Counts, 'unchanged' | 'resources'>>,
  limit: number,
): Report {
  const { policy, dryRun = false, changes = [], held = [], usage = [], unchanged = 0, resources = 0 } = facts;
  const lists = { changes, held, usage, findings: distinct(facts.findings ?? []) };
  return { policy, dryRun, counts: { ...countsOf(lists), unchanged, resources }, ...cut(lists, limit) };
}

export function failure(resource: string, code: string, message: string, remedy: string): Report {
  return reportOf({ findings: [{ level: 'failed', resource, code, message, remedy }] }, 1);
}

export function written({ create, update, adopt, delete: deleted }: Counts): number {
  return create + update + adopt + deleted;
}

/** Adds a later pass to what came before. */
export function merge(before: Report, later: Report, limit: number): Report {
  const both = [...before.findings, ...later.findings];
  const findings = distinct(both);
  const repeats = (level: Finding['level']): number =>
    both.filter((finding) => finding.level === level).length -
    findings.filter((finding) => finding.level === level).length;
  const sum = (name: keyof Counts): number => before.counts[name] + later.counts[name];
  const counts: Counts = {
    create: sum('create'),
    update: sum('update'),
    adopt: sum('adopt'),
    delete: sum('delete'),
    held: sum('held'),
    failed: sum('failed') - repeats('failed'),
    skipped: sum('skipped') - repeats('skipped'),
    // A later pass finds in place what an earlier one wrote.
    unchanged: Math.max(before.counts.unchanged, later.counts.unchanged - written(before.counts)),
    resources: Math.max(before.counts.resources, later.counts.resources),
  };
  const lists = {
    changes: [...before.changes, ...later.changes],
    held: [...before.held, ...later.held],
    findings,
    usage: later.usage,
  };
  return {
    policy: later.policy ?? before.policy,
    dryRun: later.dryRun && (before.dryRun || written(before.counts) === 0),
    counts,
    ...cut(lists, limit),
  };
}

export function resultOf(id: string, report: Report): RunResult {
  // A plan has done its job when it shows what the brake would hold.
  const failed = report.counts.failed > 0 || (report.counts.held > 0 && !report.dryRun);
  return { id, status: failed ? 'failed' : 'succeeded', ...report };
}
