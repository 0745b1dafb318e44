/** One audit record for each write, also for one whose reply was lost and whose effect shows only in a later pass. */
import { identityOf, type AuditRecord, type Change } from '../change.ts';
import type { Context } from '../context.ts';
import type { Outcome, Plan, Step } from '../kinds/kind.ts';
import type { Table } from '../progress.ts';

/** The app's next pass is handed these, so their number is bounded. */
const MOST_UNCONFIRMED = 1000;

const unconfirmedIn = ({ progress }: Context): Table<Pick<Step, 'key' | 'change'>> => progress.table('unconfirmed');

export function recordOf({ input, policy }: Context, change: Change): AuditRecord {
  return { time: new Date().toISOString(), run: input.runId, policy: policy.hash, ...change };
}

function record(context: Context, { key, change }: Pick<Step, 'key' | 'change'>): Change {
  if (change.action === 'create') context.made.add(key);
  context.audit(recordOf(context, change));
  return change;
}

/** Returns the change that was made, if one was. */
export function auditWrite(context: Context, { key, change }: Step, outcome: Outcome): Change | undefined {
  const [unconfirmed, identity] = [unconfirmedIn(context), identityOf(change)];
  if (outcome.ended === 'failed') {
    const room = context.input.source === 'cli' || unconfirmed.size() < MOST_UNCONFIRMED;
    if (outcome.uncertain && room) unconfirmed.set(identity, { key, change });
    return outcome.instead && record(context, { key, change: outcome.instead });
  }
  if (outcome.stale && outcome.ended === 'moot') return undefined;
  // A deletion that finds nothing left shows that the earlier attempt did it.
  const earlier = unconfirmed.delete(identity);
  return outcome.ended === 'done' || (earlier && change.action === 'delete')
    ? record(context, { key, change })
    : undefined;
}

/** Returns the earlier writes that this plan shows to have taken effect after all. */
export function auditLateWrites(context: Context, plan: Plan): Change[] {
  const unconfirmed = unconfirmedIn(context);
  if (unconfirmed.size() === 0) return [];
  const planned = new Set(plan.steps.map(({ change }) => identityOf(change)));
  const { root, named } = context.partition;
  const here = ({ resource }: Change): boolean =>
    named?.some(({ key }) => key === resource.toLowerCase()) ??
    (resource.toLowerCase().startsWith(root) || !resource.includes('/resourceGroups/'));
  return unconfirmed.entries().flatMap(([identity, write]) => {
    const { key, change } = write;
    if (planned.has(identity) || !here(change) || plan.exists?.(key, change) !== (change.action !== 'delete'))
      return [];
    unconfirmed.delete(identity);
    return record(context, write);
  });
}
