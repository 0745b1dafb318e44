/** The app's log lines: one JSON object each. Alerts and documented queries rely on these names. */
import type { InvocationContext } from '@azure/functions';
import type { Finding } from '../reconcile/change.ts';

export type LogEvent =
  | 'writing'
  | 'change'
  | 'planned'
  | 'finding'
  | 'run'
  | 'badMessage'
  | 'auditTopicFailed'
  | 'telemetryFailed'
  | 'problem';

export const lineOf = (event: LogEvent, fields: object): string =>
  JSON.stringify({ event: `rolecall.${event}`, ...fields });

export function log(
  context: InvocationContext,
  level: 'info' | 'warn' | 'error',
  event: LogEvent,
  fields: object,
): void {
  context[level](lineOf(event, fields));
}

/** True of the same resources in every run, and in the result for those who ask. */
const ROUTINE = new Set(['HeldByOthers', 'NoRule']);

export function logFindings(context: InvocationContext, run: string, findings: Finding[]): void {
  for (const finding of findings) {
    if (!ROUTINE.has(finding.code))
      log(context, finding.level === 'failed' ? 'error' : 'info', 'finding', { run, ...finding });
  }
}
