/** Starts runs. Once one of these resolves, the work is durably recorded. */
import { randomUUID } from 'node:crypto';
import type { InvocationContext } from '@azure/functions';
import { getClient } from 'durable-functions';
import type { RunRequest } from '../reconcile/request.ts';

const PATIENCE_MS = { long: 30 * 60_000, brief: 90_000 };

type Trigger = Pick<
  RunRequest,
  'source' | 'resourceIds' | 'deleted' | 'rebuilt' | 'mayHaveMoved' | 'targets' | 'urgent' | 'eventAt' | 'followUp'
>;

/** Without `resourceIds`, it asks for a sweep or, with `targets`, a repair. Returns the run's id. */
export async function startRun(context: InvocationContext, trigger: Trigger): Promise<string> {
  const runId = randomUUID();
  const input: RunRequest = {
    ...trigger,
    runId,
    version: 2,
    patienceMs: PATIENCE_MS,
  };
  await getClient(context).startNew(trigger.resourceIds ? 'reconcile' : 'sweep', { instanceId: runId, input });
  return runId;
}
