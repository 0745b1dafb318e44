/** Why a living resource would lose something. The mark tells, so it takes no state. Pure. */
import type { Resource } from '../../azure/resources.ts';
import { isExpired, isQuarantined } from '../../policy/match.ts';
import type { Rule } from '../../policy/model.ts';
import type { Cause } from '../change.ts';
import { isRetagged, type Basis } from '../mark.ts';

export interface Circumstances {
  fate: 'living' | 'moved' | 'unidentified';
  holder: Resource;
  /** The rule that the mark names, if the policy still has it. */
  rule: Rule | undefined;
  basis: Basis | undefined;
  /** Whether no change of the holder could have led to it. */
  unexplained?: boolean;
  /** Whether this very run made it. */
  ownWrite: boolean;
  now: number;
}

export function causeOf({
  fate,
  holder,
  rule,
  basis,
  unexplained,
  ownWrite,
  now,
}: Circumstances): Exclude<Cause, 'gone'> {
  if (isQuarantined(holder)) return 'quarantine';
  if (rule && isExpired(rule, now)) return 'expiry';
  if (ownWrite) return 'undo';
  // Without a basis the two cannot be told apart, and the policy's losses are the more closely guarded.
  if (!basis) return 'policy';
  if (unexplained && fate !== 'unidentified') return 'policy';
  return fate !== 'living' || isRetagged(basis, holder) ? 'resource' : 'policy';
}

/** `matched` is whether any rule still matches the holder. */
export function explain(cause: Cause, { fate, holder, rule }: Circumstances, matched: boolean): string {
  if (cause === 'quarantine') return 'the resource is quarantined';
  if (cause === 'expiry') return `rule ${rule?.name} has expired`;
  if (fate === 'moved') return `it has moved to ${holder.id}, where no rule asks for it`;
  if (fate === 'unidentified') return 'the resource has lost its identity';
  return matched ? 'no rule asks for it any more' : 'no rule matches any more';
}
