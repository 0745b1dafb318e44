import type { Holding } from '../../reconcile/assignments/holdings.ts';
import { paint, plain } from './escape.ts';

export const HOLDING_COLUMNS = ['resource', 'principal', 'role', 'scope', 'rule', 'condition', 'name'] as const;

export function holdingCells(holding: Holding): string[] {
  return HOLDING_COLUMNS.map((column) => holding[column] ?? '');
}

export function holdingText({ role, scope, rule, condition, name, ours }: Holding): string {
  const source = ours ? `rule ${rule ?? 'unknown'}` : `by someone else, as ${name}`;
  return `  ${plain(role)}  ${paint('dim', `(${source}${condition ? ', under a condition' : ''})`)}\n      on ${plain(scope)}`;
}
