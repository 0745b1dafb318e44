/** The contract between the loop and each kind of change. */
import type { Fault } from '../../azure/fault.ts';
import type { ResourceId } from '../../azure/ids.ts';
import type { Resource } from '../../azure/resources.ts';
import type { Policy } from '../../policy/model.ts';
import { findingOf, type Change, type Finding } from '../change.ts';
import type { Context } from '../context.ts';
import type { Cohort } from '../guard/cohorts.ts';
import type { Basis } from '../mark.ts';
import type { Lead } from '../observe/leads.ts';
import type { Snapshot } from '../observe/snapshot.ts';

/** Something that the policy desires in place of what would go. */
export interface Replacement {
  label: string;
  /** The key of the step that makes it. Absent if it cannot be made. */
  key?: string;
  /** Its scope contains the old one, or it lacks the old one's condition. */
  wider: boolean;
  /** It is another rule's and on another target, so the two may be unrelated. */
  guessed?: boolean;
}

/** What a step would take away. The planner only describes it: the guard decides. */
export interface Removal extends Lead {
  /** In words, for findings. */
  label: string;
  /** Where it applies, if that is in Azure. */
  target?: string;
  createdAt: number;
  basis?: Basis;
  /** The policy would take it even if the holder had not changed. */
  unexplained?: boolean;
  /** The digest of the `match` under which its holder came to the rule, and when. */
  match?: string;
  joinedAt?: number;
  /** See `limitOf`. */
  limit?: number;
  /** It was let go before, but Azure refused to delete it. */
  due?: boolean;
  /** Another living resource that has its principal, or takes it over. */
  heir?: Resource;
  /** Whether the heir is the same resource under a new id, if the principal cannot tell. */
  moved?: boolean;
  /** Why it cannot be told whether it is still desired. */
  doubt?: string;
  /** Those that are yet to be made. */
  replacements: Replacement[];
  /** In words: its rule is not in the policy, and another would give the same role but for a typo. */
  typo?: string;
  /** Its rule is not in the policy, and these may be that rule renamed. */
  newNames?: string[];
  /** What to say of another resource that waits for it to go. */
  blocks?: Finding;
  /** Only its condition changes. */
  edit?: { wider: boolean };
  /** It was just made to replace something that this policy desires, so a run with another policy is at work. */
  contested?: boolean;
}

export interface Step<Detail = unknown> {
  change: Change;
  /** Names the thing that is written, whatever the action. */
  key: string;
  /** All that prepares comes first, and all that tidies last. Between them, each resource's grants precede its revocations. */
  stage: 'prepare' | 'grant' | 'revoke' | 'tidy';
  /** Steps of one group are served together, in order. By default, a group is a resource. */
  group?: string;
  /** The resource whose direct read must bear the plan out. */
  holder?: ResourceId;
  /** Others that share its identity, and desire the same. They get a round if `holder` turns out to have changed. */
  sharers?: ResourceId[];
  removal?: Removal;
  /** Things that this run must have created first, and what to say if it has not. */
  needs?: { key: string; otherwise: Finding }[];
  /** It only brings a mark up to date, and must not hold up grants. */
  upkeep?: boolean;
  /** What the kind needs to make the write. */
  detail: Detail;
}

/** The living resources that hold something of ours under one rule. */
export interface Holders {
  /** By key. One whose mark does not tell when it came has no cohort. */
  cohorts: Map<string, Cohort | undefined>;
  /** See `RuleCount`. */
  peers: string[];
}

export interface Plan<S = Step> {
  steps: S[];
  findings: Finding[];
  /** The rule of each desired thing that is already as it should be. */
  unchanged: string[];
  /** By rule. */
  holders?: Map<string, Holders>;
  /** The places inside `scopes` whose holders are unknown. */
  hidden?: string[];
  /** Whether the thing with this key exists, where that was seen. */
  exists?: (key: string, change: Change) => boolean | undefined;
  /** How many assignments each subscription holds. */
  used?: Map<string, number>;
  /** Places, other than the partition's own, that hold something of ours. */
  remember?: string[];
}

/** `moot` means that it was no longer called for; `stale`, that the plan was wrong and the resource needs another round. */
export type Outcome =
  | { ended: 'done' | 'moot'; stale?: boolean }
  /** `uncertain` if the write may have taken effect all the same; `instead` if another was made in its place. */
  | { ended: 'failed'; finding: Finding; uncertain?: boolean; instead?: Change };

export const DONE: Outcome = { ended: 'done' };
export const MOOT: Outcome = { ended: 'moot' };
export const failed = (finding: Finding): Outcome => ({ ended: 'failed', finding });

export function refused(fault: Fault, resource: string, consequence: string): Outcome {
  return { ended: 'failed', finding: findingOf(fault, resource, consequence), uncertain: fault.uncertain };
}

/** A right that a kind needs beyond reading and assigning roles, for `infra` to give and `doctor` to check. */
export type Need =
  /** Resource Manager actions, on the policy's scopes. */
  | { purpose: string; actions: string[] }
  /** One that no template can give, with the step that does. */
  | { purpose: string; byHand: string };

export interface Kind<Current, Detail> {
  /** May begin to read at once. The reader is called again whenever the snapshot has grown, and reads only what is new. */
  open: (context: Context) => (snapshot: Snapshot) => Promise<Current>;
  /** Pure. */
  leads?: (snapshot: Snapshot, current: Current) => Lead[];
  /** Pure. */
  plan: (snapshot: Snapshot, current: Current) => Plan<Step<Detail>>;
  apply: (context: Context, step: Step<Detail>, current: Current) => Promise<Outcome>;
  /** The refusal that a write is bound to meet, so that it need not be sent. */
  foresee?: (step: Step<Detail>, current: Current) => Outcome | undefined;
  needs?: (policy: Policy) => Need[];
}

export interface ReadyStep extends Step {
  foresee: () => Outcome | undefined;
  /** Takes the step as the guard left it. */
  apply: (context: Context, step: Step) => Promise<Outcome>;
}

export interface Planner {
  leads: Lead[];
  plan: () => Plan<ReadyStep>;
}

/** A kind with its types hidden. */
export interface AnyKind {
  open: (context: Context) => (snapshot: Snapshot) => Promise<Planner>;
  needs: (policy: Policy) => Need[];
}

export function defineKind<Current, Detail>(kind: Kind<Current, Detail>): AnyKind {
  function bind(snapshot: Snapshot, current: Current): Planner {
    const apply: ReadyStep['apply'] = (context, step) => kind.apply(context, step as Step<Detail>, current);
    return {
      leads: kind.leads?.(snapshot, current) ?? [],
      plan() {
        const plan = kind.plan(snapshot, current);
        return {
          ...plan,
          steps: plan.steps.map((step) => ({ ...step, apply, foresee: () => kind.foresee?.(step, current) })),
        };
      },
    };
  }
  return {
    open(context) {
      const read = kind.open(context);
      return async (snapshot) => bind(snapshot, await read(snapshot));
    },
    needs: kind.needs ?? (() => []),
  };
}
