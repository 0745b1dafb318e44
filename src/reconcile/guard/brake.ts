/** The brake: what it remembers, and how it answers a run. The app keeps it in an entity, the CLI for one run. Pure. */
import { keyOf } from '../../azure/ids.ts';
import { distinct } from '../../distinct.ts';
import { hasSeenMoved, isAbout, isAlsoAbout, joined, review, type Hold, type Seen } from './holds.ts';
import { decideChanged, decideEdited, drawsOn, SHARED, type Decision } from './limits.ts';
import type { Census, Clearance, Losses, Witness } from './losses.ts';

const HOUR_MS = 3_600_000;

export interface Brake {
  /** When each resource, by its principal or else its id, last drew on an allowance: that of the rule named, or else the shared one. */
  recent: [key: string, at: number, rule?: string][];
  holds?: Hold[];
  /** See `Counted`. */
  countedAt?: number;
  /** The first release's one hold on everything. The next whole sweep replaces it. */
  holding?: boolean;
  /** In a person's run: why the app's holds are not among these. */
  unknown?: string;
}

export interface Appeal extends Seen {
  /** The losses to decide on. `losses` has those too, with any that an inspection found. */
  open: Losses[];
  /** Present once every subscription has been counted. */
  census?: Census;
  cleared: Clearance[];
}

export interface Inspection {
  resourceIds: string[];
  places: string[];
  witnesses?: Witness[];
}

export type Ruling =
  /** Read these resources, and appeal again. */
  | { inspect: Inspection }
  /** One for each of `open`. */
  | { decisions: Decision[] };

/** An edit's losses are counted whole, and need no memory. Those from changed resources may be the rest of a held slip. */
function doubtAboutHolds({ holding, unknown }: Brake, { whole }: Appeal): string | undefined {
  if (holding && !whole) return 'it has been on since before the upgrade';
  return unknown && `the deployed app may hold it, and could not be asked (${unknown})`;
}

const BEFORE = 'it was held before, when ';

const heldBefore = ({ reason }: Hold): Decision => ({
  is: 'hold',
  reason: reason.startsWith(BEFORE) ? reason : BEFORE + reason,
  lasting: true,
});

function decide(brake: Brake, holds: Hold[], appeal: Appeal): Map<Losses, Decision> {
  const decisions = new Map<Losses, Decision>();
  const standing = holds.filter(({ dormant }) => !dormant);
  // Most missing resources were simply deleted, so their hold must not keep a living one's access.
  const reasons = new Map(
    standing.filter(({ cause }) => cause !== 'missing').map((hold) => [hold.rule, heldBefore(hold)]),
  );
  const coverOf = (losses: Losses): Decision | undefined => {
    const hold =
      holds.find((each) => hasSeenMoved(each, losses)) ??
      standing.find((each) => !losses.free && (isAbout(each, losses) || isAlsoAbout(each, losses)));
    if (hold) return heldBefore(hold);
    return losses.free ? undefined : reasons.get(losses.rule);
  };
  const uncovered = (): Losses[] =>
    appeal.open.filter((losses) => {
      const decision = decisions.get(losses) ?? coverOf(losses);
      if (decision) decisions.set(losses, decision);
      return !decision;
    });

  const edited = uncovered().filter(({ cause }) => cause === 'policy');
  for (const [losses, decision] of decideEdited(edited, { ...appeal, countedAt: brake.countedAt })) {
    decisions.set(losses, decision);
    if (decision.is === 'hold' && decision.lasting) reasons.set(losses.rule, decision);
  }
  const doubt = doubtAboutHolds(brake, appeal);
  for (const losses of uncovered())
    if (doubt && losses.cause !== 'policy' && !losses.free)
      decisions.set(losses, { is: 'hold', reason: doubt, lasting: false });
  const recent = (allowance: string): string[] =>
    brake.recent.filter(([, , rule = SHARED]) => rule === allowance).map(([key]) => key);
  return new Map([...decideChanged(uncovered(), recent), ...decisions]);
}

function drawn(recent: Brake['recent'], losses: Losses, now: number): Brake['recent'] {
  const [allowance, keys] = [drawsOn(losses), new Set(losses.identities ?? losses.keys)];
  const others = recent.filter(([key, , rule = SHARED]) => rule !== allowance || !keys.has(key));
  return [...others, ...[...keys].map((key): Brake['recent'][number] => [key, now, allowance])];
}

/** Whether a sweep has found that the policy takes nothing from any holder. */
const hasJudgedAll = ({ whole, census, losses }: Appeal, holds: Hold[]): boolean =>
  whole &&
  census?.blind.length === 0 &&
  census.rules.every(({ unread }) => unread === 0) &&
  [...losses, ...holds].every(({ cause }) => cause !== 'policy');

export function appealTo(before: Brake, appeal: Appeal, now: number): { brake: Brake; ruling: Ruling } {
  const reviews = (before.holds ?? []).map((hold) => {
    const reviewed = review(hold, appeal);
    const covers = appeal.open.some((losses) =>
      hold.cause === 'missing' ? isAbout(hold, losses) : losses.rule === hold.rule || isAlsoAbout(hold, losses),
    );
    const matters = appeal.whole || (covers && !hold.dormant);
    return matters ? reviewed : { ...reviewed, inspect: [] };
  });
  let holds = reviews.flatMap(({ hold }) => hold ?? []);
  let recent = before.recent.filter(([, at]) => now - at < HOUR_MS);
  const doubted = reviews.filter(({ inspect }) => inspect.length > 0);
  if (doubted.length > 0) {
    const witnesses = doubted.flatMap(({ hold }) => hold?.witnesses ?? []);
    const resourceIds = distinct([
      ...doubted.flatMap(({ inspect }) => inspect),
      ...witnesses.map(({ resource }) => keyOf(resource)),
    ]);
    const places = distinct(doubted.flatMap(({ hold }) => hold?.places ?? []));
    return { brake: { ...before, recent, holds }, ruling: { inspect: { resourceIds, places, witnesses } } };
  }

  const decided = decide({ ...before, recent }, holds, appeal);
  for (const [losses, decision] of decided) {
    const { rule, cause } = losses;
    if (decision.is === 'go' && cause !== 'policy' && !losses.free) recent = drawn(recent, losses, now);
    // Another hold that covers missing resources speaks for them.
    const spokenFor = cause === 'missing' && holds.some((hold) => hold.rule === rule && hold.cause !== cause);
    if (decision.is !== 'hold' || spokenFor) continue;
    const standing = holds.find((hold) => isAbout(hold, losses) && (decision.lasting || !hold.dormant));
    if (!standing && !decision.lasting) continue;
    const fresh: Hold = {
      rule,
      cause,
      reason: decision.reason,
      since: now,
      policy: appeal.policy,
      keys: [],
      resources: 0,
      places: [],
    };
    const hold = joined({ ...(standing ?? fresh), undone: false, dormant: false }, losses, appeal.whole);
    holds = [...holds.filter((each) => each !== standing), hold];
  }
  return {
    // By a margin, as the policy may have changed since the sweep's last pass.
    brake: {
      ...before,
      recent,
      holds,
      countedAt: hasJudgedAll(appeal, holds) ? now - HOUR_MS : before.countedAt,
      holding: Boolean(before.holding) && !appeal.whole,
    },
    ruling: { decisions: appeal.open.map((losses) => decided.get(losses) ?? { is: 'wait' }) },
  };
}
