/** What planners produce, and what every kind of change has in common. */
import type { Fault } from '../azure/fault.ts';
import { remedyFor, type Wait } from '../azure/remedies.ts';

export type Action = 'create' | 'update' | 'adopt' | 'delete';

/** One write, as `plan` prints it and the audit record keeps it. */
export interface Change {
  kind: string;
  action: Action;
  /** The resource, or custom role, that the change is made for. */
  resource: string;
  /** A few words that name the thing changed: for an assignment, its role. */
  what: string;
  scope: string;
  why: string;
  rule?: string;
  principal?: string;
  role?: string;
  roleId?: string;
}

export interface Step<Detail = unknown> {
  change: Change;
  /** All that prepares comes first, and all that tidies last. Between them, each resource's grants precede its revocations. */
  stage: 'prepare' | 'grant' | 'revoke' | 'tidy';
  /** Why a revocation is safe. Both kinds are confirmed by a direct read, and `unwanted` counts toward the brake. */
  evidence?: 'unwanted' | 'gone';
  /** The resource that now holds the identity, after a move. Its grants go first. */
  successor?: string;
  /** What the kind needs to make the write. */
  detail: Detail;
}

export interface Finding {
  level: 'failed' | 'waiting' | 'skipped' | 'note';
  resource: string;
  code: string;
  message: string;
  remedy?: string;
  wait?: Wait;
  retryAfterMs?: number;
}

/** `moot` means that someone else had already brought it about. */
export type Outcome = 'done' | 'moot' | Finding;

export interface Usage {
  subscription: string;
  used: number;
  afterwards: number;
  limit: number;
}

export interface Plan<Detail = unknown> {
  steps: Step<Detail>[];
  findings: Finding[];
  /** How many wanted things are already as they should be. */
  unchanged: number;
  usage?: Usage[];
}

/** `consequence` says what the fault prevented. */
export function findingOf(fault: Fault, resource: string, consequence: string): Finding {
  const { wait, remedy } = remedyFor(fault);
  const { code, message, retryAfterMs } = fault;
  return {
    level: wait ? 'waiting' : 'failed',
    resource,
    code,
    message: `${consequence}: ${message}`,
    remedy,
    wait,
    retryAfterMs,
  };
}

/** For a fault that the run reports but is not held to. */
export function asNote({ resource, code, message, remedy }: Finding): Finding {
  return { level: 'note', resource, code, message, remedy };
}
