/**
 * A slip that matches other resources must not be diluted by its own grants. So holders are counted in cohorts, by the
 * `match` that they were granted under. Pure.
 *
 *   role: web    10 machines are granted
 *   role: api    10 others are granted, and the first would lose: that is 10 of 10, not 10 of 20
 *   role: web    the others would lose, but came later: 10 of 20
 */
import { groupBy } from '../../group-by.ts';

export interface Cohort {
  /** The digest, which is empty for a mark that has none. */
  match: string;
  /** Those of the last day are a cohort of their own, as an old `match` may have come back. */
  young?: boolean;
  size: number;
  /** When the first was granted. */
  since: number;
}

export function joinCohorts(cohorts: Cohort[]): Cohort[] {
  return Array.from(groupBy(cohorts, ({ match, young }) => `${match} ${young}`).values(), (same) => ({
    ...same[0],
    size: same.reduce((sum, { size }) => sum + size, 0),
    since: same.reduce((first, { since }) => Math.min(first, since), Infinity),
  }));
}

/** How many of the `recent` came after those who are `losing`, under another `match`. */
export function newcomersAmong(recent: Cohort[], losing: Cohort[]): number {
  const isLater = ({ match, since }: Cohort): boolean =>
    losing.every((each) => each.match !== match) && losing.some((each) => each.since < since);
  return recent.filter(isLater).reduce((sum, { size }) => sum + size, 0);
}
