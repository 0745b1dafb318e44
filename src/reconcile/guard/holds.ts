/**
 * A hold stays until nothing that it held is left. Listings lag, so a resource leaves it only by a direct read:
 *
 *   run 1   30 machines would lose rule web's grant       the hold is made, and names them
 *   run 2   another machine would lose it                 3 of the 30 are read, and still would: it joins them
 *           the slip is undone
 *   sweep   no machine would lose it                      3 are read, then the rest: the hold ends
 */
import { distinct } from '../../distinct.ts';
import { KEYS_KEPT, type Braked, type Losses, type Witness } from './losses.ts';

const FIRST_LOOK = 3;

export interface Hold {
  rule: string;
  cause: Braked;
  /** The digest of its rule's `match`, by which the rule is known again once its name is `gone` from the policy. */
  match?: string;
  gone?: boolean;
  reason: string;
  since: number;
  /** The hash of the policy under which its losses were last seen. */
  policy: string;
  keys: string[];
  resources: number;
  places: string[];
  /** The keys that they had before they moved. */
  formerKeys?: string[];
  witnesses?: Witness[];
  /** It held more than it can name, so only a sweep that finds none of the rule's losses can end it. */
  partial?: boolean;
  /** Some of what it held has been seen undone, and the rest not seen since. */
  undone?: boolean;
  /** All that is left of it cannot be read, so it covers nothing until one of those losses shows again. */
  dormant?: boolean;
}

/** What a run has seen. */
export interface Seen {
  policy: string;
  losses: Losses[];
  /** The keys of the resources that it was asked to inspect, and of those that it could. */
  tried: string[];
  examined: string[];
  /** Whether it is a sweep that has seen everything. */
  whole: boolean;
}

export const isAbout = (hold: Hold, { rule, cause }: Pick<Losses, 'rule' | 'cause'>): boolean =>
  hold.rule === rule && hold.cause === cause;

export function joined(
  hold: Hold,
  { keys, resources, places, formerKeys = [], witnesses, match }: Losses,
  whole: boolean,
): Hold {
  const all = distinct([...keys, ...hold.keys]);
  return {
    ...hold,
    keys: all.slice(0, KEYS_KEPT),
    resources: whole
      ? resources
      : Math.max(resources, hold.resources + (hold.partial ? 0 : all.length - hold.keys.length)),
    formerKeys: distinct([...formerKeys, ...(hold.formerKeys ?? [])]).slice(0, KEYS_KEPT),
    witnesses,
    match: match ?? hold.match,
    gone: match === undefined,
    partial: hold.partial || Math.max(resources, all.length) > KEYS_KEPT,
    places: distinct([...places, ...hold.places]).slice(0, KEYS_KEPT),
  };
}

/** Whether it covers losses that do not bear its rule's name: their description was overwritten, or the rule was renamed. */
export function isAlsoAbout(hold: Hold, { rule, keys, match }: Losses): boolean {
  if (rule === '') return keys.some((key) => hold.partial || hold.keys.includes(key));
  return hold.cause === 'resource' && hold.gone === true && match !== undefined && match === hold.match;
}

/** Whether resources that could not be searched for are among those that it has seen moved. */
export const hasSeenMoved = (hold: Hold, { rule, cause, keys }: Losses): boolean =>
  cause === 'missing' && rule === hold.rule && keys.some((key) => hold.formerKeys?.includes(key));

/** A held loss is still there if a retag or a move now passes for its cause, or if its description was overwritten. */
function bearsOut(hold: Hold, losses: Losses, policy: string): boolean {
  const changedToo = hold.policy === policy && losses.rule === hold.rule && losses.cause === 'resource';
  return isAbout(hold, losses) || (changedToo && losses.edited) || hasSeenMoved(hold, losses) || losses.rule === '';
}

/** Returns the hold as it now stands, if it does, and the resources to inspect before it can be relied on. */
export function review(
  hold: Hold,
  { policy, losses, tried, examined, whole }: Seen,
): { hold?: Hold; inspect: string[] } {
  const own = losses.find((each) => isAbout(hold, each));
  const losing = new Set(
    losses.filter((each) => bearsOut(hold, each, policy)).flatMap((each) => [...each.keys, ...(each.formerKeys ?? [])]),
  );
  const clean = new Set(examined.filter((key) => !losing.has(key)));
  const keys = hold.keys.filter((key) => !clean.has(key));
  if (keys.some((key) => losing.has(key)) || (own && (hold.partial || own.resources > own.keys.length))) {
    const resources = whole && own ? own.resources : hold.resources;
    return { hold: { ...hold, keys, resources, policy, undone: false, dormant: false }, inspect: [] };
  }
  if (hold.partial && !whole) return { hold, inspect: [] };
  if (keys.length === 0) return { inspect: [] };

  const done = new Set(tried);
  const untried = keys.filter((key) => !done.has(key));
  const undone = hold.undone || keys.length < hold.keys.length || (hold.cause === 'policy' && hold.policy !== policy);
  const resources = keys.length < hold.keys.length ? keys.length : hold.resources;
  return {
    hold: { ...hold, keys, resources, undone, dormant: hold.dormant || (undone && untried.length === 0) },
    inspect: tried.length === 0 ? untried.slice(0, FIRST_LOOK) : untried,
  };
}
