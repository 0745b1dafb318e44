/** What can be proved offline about a list of scopes. Only Azure knows what a management group holds. */
import { isManagementGroup } from '../azure/ids.ts';
import { compileGlob } from './glob.ts';
import { compilePlace, holds, segmentsOf } from './places.ts';

export class Boundary {
  readonly #parts: { subscription: string; group?: string }[];
  readonly #open: boolean;

  /** With no scopes, as when they have faults of their own, nothing is provably outside. */
  constructor(scopes: string[] = []) {
    this.#open = scopes.length === 0 || scopes.some(isManagementGroup);
    this.#parts = scopes.map(segmentsOf);
  }

  /** The subscriptions in which these entries of `match.in` can meet the boundary; absent when that is unknown. */
  subscriptionsMeeting(patterns: string[]): Set<string> | undefined {
    if (this.#open) return undefined;
    const places = patterns.map(compilePlace);
    const unread = new Map<string, Set<string>>();
    const met = this.#parts.filter(({ subscription, group }) => holds(places, subscription, group, unread) !== 'no');
    return new Set(met.map(({ subscription }) => subscription));
  }

  /** A `*` in the target is any text; as its subscription, it is any of `homes`. */
  excludes(target: string, homes?: Set<string>): boolean {
    if (this.#open) return false;
    if (isManagementGroup(target)) return true;
    const { subscription, group } = segmentsOf(target);
    const groupFits = group === undefined ? undefined : compileGlob(group);
    return !this.#parts.some(
      (part) =>
        (subscription === '*' ? (homes?.has(part.subscription) ?? true) : subscription === part.subscription) &&
        (part.group === undefined || groupFits?.(part.group)),
    );
  }
}
