import type { InvocationContext } from '@azure/functions';
import { getClient, OrchestrationRuntimeStatus } from 'durable-functions';
import { startRun } from './start.ts';

const KEEP_HISTORY_MS = 7 * 24 * 3_600_000;

export async function onTimer(_timer: unknown, context: InvocationContext): Promise<void> {
  await startRun(context, { source: 'timer' });
  const { Completed, Failed, Terminated } = OrchestrationRuntimeStatus;
  await getClient(context).purgeInstanceHistoryBy({
    createdTimeFrom: new Date('2020-01-01'),
    createdTimeTo: new Date(Date.now() - KEEP_HISTORY_MS),
    runtimeStatus: [Completed, Failed, Terminated],
  });
}
