/**
 * A slip that matches other resources must not be diluted by its own grants. So holders are counted in cohorts, by the
 * `match` that they were granted under, and when. Pure.
 *
 *   role: web    10 machines are granted
 *   role: api    10 others are granted, and the first would lose: that is 10 of 10, not 10 of 20
 *   role: web    the others would lose, but came later: 10 of 20
 */
import { groupBy } from '../../group-by.ts';

export interface Cohort {
  /** The digest, which is empty if it tells nothing. */
  match: string;
  /** An old `match` may come back, so its cohorts are split by age. Each step is four times as old, which keeps them few. */
  age?: number;
  size: number;
  /** So that doubt makes newcomers: when the last of them came if they stay, and the first if they lose. */
  since: number;
}

export function cohortOf(match: string, since: number, now: number): Cohort {
  return { match, age: Math.floor(Math.log2(Math.max((now - since) / 1000, 1)) / 2), size: 1, since };
}

/** Those that one run grants to come within this of each other. */
const TOGETHER_MS = 10 * 60_000;

/** If its rule was not edited, as when a subscription leaves a management group, only time tells who came after it. */
export function losingCohort(match: string, present: string | undefined, since: number, now: number): Cohort {
  return match && match !== present ? cohortOf(match, since, now) : cohortOf('', since + TOGETHER_MS, now);
}

const sizeOf = (cohorts: Cohort[]): number => cohorts.reduce((sum, { size }) => sum + size, 0);

export function joinCohorts(cohorts: Cohort[], are: 'staying' | 'losing'): Cohort[] {
  return Array.from(groupBy(cohorts, ({ match, age }) => `${match} ${age}`).values(), (same) => ({
    ...same[0],
    size: sizeOf(same),
    since: same.map(({ since }) => since).reduce((a, b) => (are === 'staying' ? Math.max(a, b) : Math.min(a, b))),
  }));
}

/**
 * For each cohort that would lose: how many of those who stay, and of those who lose, came after it under another
 * `match`. Those from before `countedAt` are not newcomers, since a slip that brought them would have been held then.
 */
export function newcomersAfter(
  staying: Cohort[],
  losing: Cohort[],
  countedAt = -Infinity,
): { staying: number; losing: number }[] {
  return losing.map((first) => {
    const isLater = ({ match, since }: Cohort): boolean =>
      match !== first.match && since > Math.max(first.since, countedAt);
    return { staying: sizeOf(staying.filter(isLater)), losing: sizeOf(losing.filter(isLater)) };
  });
}
