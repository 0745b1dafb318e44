/** The app's log lines: one JSON object each. Alerts and documented queries rely on these names. */
import type { InvocationContext } from '@azure/functions';

export type LogEvent = 'change' | 'planned' | 'finding' | 'run' | 'badMessage' | 'auditTopicFailed' | 'telemetryFailed';

export function log(
  context: InvocationContext,
  level: 'info' | 'warn' | 'error',
  event: LogEvent,
  fields: object,
): void {
  context[level](JSON.stringify({ event: `rolecall.${event}`, ...fields }));
}
