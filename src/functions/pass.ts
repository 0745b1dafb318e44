/** The one activity. */
import type { InvocationContext } from '@azure/functions';
import type { Policy } from '../policy/model.ts';
import { AuditTopic } from '../reconcile/audit-topic.ts';
import { pass, type AuditRecord, type PassOutput } from '../reconcile/pass.ts';
import { failure, LISTED } from '../reconcile/report.ts';
import type { PassInput } from '../reconcile/request.ts';
import { settings } from '../settings.ts';
import { countChange } from '../telemetry/metrics.ts';
import { withinRun } from '../telemetry/spans.ts';
import { UserError } from '../user-error.ts';
import { log, logFindings } from './log.ts';
import { clients, currentPolicy, serviceBus, telemetry } from './process.ts';
import { startRun } from './start.ts';

async function passUnderCurrentPolicy(input: PassInput, context: InvocationContext): Promise<PassOutput> {
  let policy: Policy;
  try {
    policy = await currentPolicy();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const message = `Nothing is granted or revoked, as the policy does not load: ${error.message.slice(0, 4000)}`;
    return {
      report: failure(
        'policy',
        'BadPolicy',
        message,
        'Correct it, check it with `rolecall validate`, and deploy again.',
      ),
    };
  }

  const name = settings.auditTopic();
  const topic = name
    ? new AuditTopic(name, serviceBus, (reason) =>
        log(context, 'warn', 'auditTopicFailed', { run: input.runId, reason }),
      )
    : undefined;
  const audit = (record: AuditRecord): void => {
    log(context, 'info', 'change', record);
    countChange(record, input.eventAt);
    topic?.add(record);
  };
  const [connected] = await Promise.all([clients(), telemetry(context)]);
  const outdated = (): Promise<boolean> =>
    currentPolicy().then(
      ({ hash }) => hash !== policy.hash,
      () => false,
    );
  const output = await withinRun(input.runId, () =>
    pass({ clients: connected, policy, outdated, audit, listed: LISTED }, input),
  );
  await topic?.flushed();
  return output;
}

export async function passActivity(given: unknown, context: InvocationContext): Promise<PassOutput> {
  const input = given as PassInput;
  const output = await passUnderCurrentPolicy(input, context);
  logFindings(context, input.runId, output.report.findings);
  if (output.needsSweep) await startRun(context, { source: input.source });
  return output;
}
