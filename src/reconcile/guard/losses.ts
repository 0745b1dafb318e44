/** Counts losses across subscriptions and passes, in a form that does not grow with the estate. Pure. */
import type { ResourceId } from '../../azure/ids.ts';
import { distinct } from '../../distinct.ts';
import { groupBy } from '../../group-by.ts';
import { identityOf, type Change } from '../change.ts';
import { joinCohorts, type Cohort } from './cohorts.ts';

/** How many resources are named, at least. Past the limit it no longer matters which they are. */
export const KEYS_KEPT = 200;

/** One that is `missing` is most likely deleted, but could not be looked for everywhere. Its hold covers no other cause. */
export type Braked = 'resource' | 'policy' | 'missing';

/** A living resource would lose a grant or a connection. */
export interface Loss {
  rule: string;
  cause: Braked;
  holder: ResourceId;
  /** Who it is to the hour's allowance, if its key does not say: a moved machine is the same, and a rebuilt one another. */
  identity?: string;
  /** The root or project in which it lies, unless a run for the holder looks there anyway. */
  place?: string;
  /** The rule is still there, and no longer matches. */
  unmatched: boolean;
  /** The rule is gone, and these may be it under a new name. */
  newNames?: string[];
  /** Why it needs a person, however few lose. */
  needsApproval?: string;
  /** The key that the holder had before a move. */
  formerKey?: string;
  /** The digest of the `match` under which it was granted. */
  match?: string;
  grantedAt?: number;
  /** See `limitOf`. */
  limit?: number;
  /** It is missing, and could only be where we may not look. It needs no allowance. */
  free?: boolean;
  /** It is missing, and the pass did not wait for a slow subscription. */
  cutShort?: boolean;
}

/** A held assignment, by which a direct read can tell that a listing without it is wrong. */
export type Witness = Pick<Change, 'resource' | 'scope' | 'principal' | 'roleId'>;

export const WITNESSES = 3;

/** The losses of one rule, from one cause. */
export interface Losses extends Pick<Loss, 'rule' | 'cause' | 'needsApproval' | 'newNames' | 'free' | 'cutShort'> {
  limit: number;
  /** Whether the limit is the rule's own, and not the one that rules share. */
  own: boolean;
  /** What a removed rule had of its own. It must keep to that as well. */
  formerLimit?: number;
  /** The digest of the rule's `match`. Absent if the policy no longer has the rule. */
  match?: string;
  /** Of the earliest. */
  grantedAt?: number;
  keys: string[];
  formerKeys?: string[];
  /** Whether the rule's `match` has changed since any of them was granted. */
  edited?: boolean;
  witnesses?: Witness[];
  /** By default, `keys`. */
  identities?: string[];
  /** How many lose, including those that `keys` has no room for. */
  resources: number;
  places: string[];
  changes: Change[];
  /** How many changes there are, including those that `changes` has no room for. */
  total: number;
  /** Why the brake holds them, once it does. */
  reason?: string;
}

export interface RuleCount {
  rule: string;
  /** Whether the policy still has it. */
  present: boolean;
  holders: number;
  /** Those that an edit of the policy has made it stop matching. */
  unmatched: number;
  unread: number;
  /** The holders that stay, and the unmatched. */
  recent?: Cohort[];
  losing?: Cohort[];
  /** The `nameDigest` of each rule that was there when this one made a grant, if either of the two is gone. */
  peers?: string[];
}

/** In `peers`: it made a grant before marks named their rule's peers. */
export const ANY_RULE = '*';

/** Each subscription is counted once. */
export interface Census {
  rules: RuleCount[];
  /** What could not be read at all, so that its holders are unknown. */
  blind: string[];
}

/** A loss that the brake has let through. */
export interface Clearance extends Pick<Loss, 'rule' | 'cause'> {
  key: string;
  /** The hash of the policy under which it did. */
  policy?: string;
}

export const clearanceKey = ({ rule, cause, key }: Clearance): string => `${cause} ${key} ${rule}`;

const sum = (numbers: number[]): number => numbers.reduce((a, b) => a + b, 0);
const largest = (numbers: number[]): number => numbers.reduce((a, b) => Math.max(a, b), 0);
const least = (numbers: number[]): number => numbers.reduce((a, b) => Math.min(a, b));

/**
 * What was left unnamed cannot be matched up. It is added when the parts are `disjoint`, and otherwise taken to be
 * the same again. Either way the count is then past the limit.
 */
export function mergeLosses(parts: Losses[], listed: number, disjoint: boolean): Losses[] {
  const unnamed = disjoint ? sum : largest;
  return Array.from(groupBy(parts, ({ cause, rule }) => `${cause} ${rule}`).values(), (same) => {
    const [first] = same;
    // The marks of a rule that is gone may differ.
    const limit = least(same.map((part) => part.limit));
    const formerLimits = same.flatMap((part) => part.formerLimit ?? []);
    const free = same.every((part) => part.free) || undefined;
    const cutShort = same.some((part) => part.cutShort) || undefined;
    // All that may be cleared, or looked for again, must be named.
    const kept = free || cutShort ? Infinity : Math.max(KEYS_KEPT, limit + 1);
    const keys = distinct(same.flatMap((part) => part.keys));
    const changes = [
      ...new Map(same.flatMap((part) => part.changes).map((change) => [identityOf(change), change])).values(),
    ];
    return {
      ...first,
      needsApproval: same.find((part) => part.needsApproval)?.needsApproval,
      newNames: distinct(same.flatMap((part) => part.newNames ?? [])).slice(0, KEYS_KEPT),
      free,
      cutShort,
      grantedAt: least(same.map(({ grantedAt = 0 }) => grantedAt)),
      limit,
      own: same.some(({ own }) => own),
      formerLimit: formerLimits.length > 0 ? least(formerLimits) : undefined,
      edited: same.some((part) => part.edited),
      formerKeys: distinct(same.flatMap((part) => part.formerKeys ?? [])).slice(0, KEYS_KEPT),
      witnesses: same.flatMap((part) => part.witnesses ?? []).slice(0, WITNESSES),
      keys: keys.slice(0, kept),
      identities: first.identities && distinct(same.flatMap((part) => part.identities ?? [])).slice(0, kept),
      resources: keys.length + unnamed(same.map((part) => part.resources - part.keys.length)),
      places: distinct(same.flatMap((part) => part.places)).slice(0, KEYS_KEPT),
      changes: changes.slice(0, listed),
      total: changes.length + unnamed(same.map((part) => part.total - part.changes.length)),
    };
  });
}

export function addCensus(parts: Census[]): Census {
  const byRule = groupBy(
    parts.flatMap(({ rules }) => rules),
    ({ rule }) => rule,
  );
  const rules = Array.from(byRule.values(), (same) => ({
    ...same[0],
    holders: sum(same.map(({ holders }) => holders)),
    unmatched: sum(same.map(({ unmatched }) => unmatched)),
    unread: sum(same.map(({ unread }) => unread)),
    recent: joinCohorts(
      same.flatMap(({ recent = [] }) => recent),
      'staying',
    ),
    losing: joinCohorts(
      same.flatMap(({ losing = [] }) => losing),
      'losing',
    ),
    peers: distinct(same.flatMap(({ peers = [] }) => peers)),
  }));
  return { rules, blind: distinct(parts.flatMap(({ blind }) => blind)).slice(0, 3) };
}
