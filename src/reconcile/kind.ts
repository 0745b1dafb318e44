/** The contract between the run and each kind of change. */
import type { Arm } from '../azure/arm.ts';
import type { Policy } from '../policy/model.ts';
import type { Outcome, Plan, Step } from './change.ts';
import type { Estate } from './estate.ts';
import type { PassInput } from './request.ts';
import type { Catalogue } from './roles/catalogue.ts';

/** All that a planner may look at besides what its kind has read. */
export interface View {
  policy: Policy;
  input: PassInput;
  estate: Estate;
  now: number;
  /** Kept from pass to pass within the run, so they must be small and hold no secret. */
  memos: ReadonlyMap<string, string>;
}

/** One turn of read, plan and apply. */
export interface Round extends View {
  arm: Arm;
  catalogue: Catalogue;
  memos: Map<string, string>;
}

/** A right that a kind needs beyond reading and assigning roles, for `infra` to give and `doctor` to check. */
export type Need =
  /** Resource Manager actions, on the policy's scopes. */
  | { purpose: string; actions: string[] }
  /** One that no template can give, with the step that does. */
  | { purpose: string; byHand: string };

export interface Kind<Observed, Detail> {
  read: (round: Round) => Promise<Observed>;
  /** Pure. */
  plan: (view: View, observed: Observed) => Plan<Detail>;
  apply: (round: Round, step: Step<Detail>, observed: Observed) => Promise<Outcome>;
  needs?: (policy: Policy) => Need[];
}

export interface ReadyStep extends Step {
  apply: (round: Round) => Promise<Outcome>;
}

export interface ReadyPlan extends Plan {
  steps: ReadyStep[];
}

/** A kind with its types hidden. */
export interface AnyKind {
  /** Reads, and returns the planner. */
  read: (round: Round) => Promise<() => ReadyPlan>;
  needs: (policy: Policy) => Need[];
}

export function defineKind<Observed, Detail>({ read, plan, apply, needs = () => [] }: Kind<Observed, Detail>): AnyKind {
  async function readAndBind(round: Round): Promise<() => ReadyPlan> {
    const observed = await read(round);
    return () => {
      const planned = plan(round, observed);
      return {
        ...planned,
        steps: planned.steps.map((step) => ({ ...step, apply: (at: Round) => apply(at, step, observed) })),
      };
    };
  }
  return { read: readAndBind, needs };
}
