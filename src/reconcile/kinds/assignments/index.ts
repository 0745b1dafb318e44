import type { Snapshot } from '../../observe/snapshot.ts';
import { defineKind, type AnyKind, type Kind } from '../kind.ts';
import { Writer } from './apply.ts';
import { openCurrent, type Current } from './current.ts';
import type { Detail } from './detail.ts';
import { Journal } from './journal.ts';
import { leads } from './leads.ts';
import { plan } from './plan.ts';
import { Refusals } from './refusals.ts';
import { missingTargets } from './targets.ts';
import { planAdoption, planRelease, planTakeover } from './transfer.ts';

type Assignments = Kind<Current & { refusals: Refusals }, Detail>;

/** `more` completes what was read, for one planner. */
function kindOf(planning: Pick<Assignments, 'plan' | 'leads'>, more: typeof missingTargets): AnyKind {
  const journal = new Journal();
  return defineKind<Current & { refusals: Refusals }, Detail>({
    ...planning,
    open(context) {
      const [read, complete, refusals] = [openCurrent(context, journal), more(context), new Refusals()];
      return async (snapshot) => ({ ...(await complete(await read(snapshot))), refusals });
    },
    foresee: (step, { refusals }) => refusals.foresee(step),
    apply: (context, step, { refusals, listedAt }) => new Writer(context, step, journal, refusals).apply(listedAt),
  });
}

const withRoleNames: typeof missingTargets =
  ({ catalogue }) =>
  async (current) => {
    await catalogue.resolveAll(
      [...current.assignments.values()].filter(({ whose }) => whose !== 'foreign'),
      current.roles,
    );
    return current;
  };

export const assignments = (): AnyKind => kindOf({ plan, leads }, missingTargets);

export function adoption(fromOwner?: string): AnyKind {
  const takeover = (snapshot: Snapshot, current: Current): ReturnType<Assignments['plan']> =>
    planTakeover(snapshot, current, fromOwner ?? '');
  return kindOf({ plan: fromOwner === undefined ? planAdoption : takeover }, withRoleNames);
}

export const release = (): AnyKind => kindOf({ plan: planRelease }, withRoleNames);
