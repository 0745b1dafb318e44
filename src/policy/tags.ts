/** How a resource's tags compare with a rule's. */
import type { Match } from './model.ts';

/** Neither case nor the way an accent is encoded makes two values differ. */
export function foldTag(value: string): string {
  return value.normalize().toLowerCase();
}

/** The values that the rule allows for a lower-case key. */
export function listedValues(match: Match, tagKey: string | undefined): string[] | undefined {
  return match.tags.find(([key]) => key.toLowerCase() === tagKey)?.[1];
}
