/** The one activity. */
import type { InvocationContext } from '@azure/functions';
import { EntityId, getClient } from 'durable-functions';
import { checkCloudSettings } from '../azure/clients.ts';
import { GATE, type Call, type Gate } from '../orchestrations/gate.ts';
import { upgraded, type RequestV1 } from '../orchestrations/version-1.ts';
import type { Policy } from '../policy/model.ts';
import { isBlindSpot, type AuditRecord, type Finding } from '../reconcile/change.ts';
import { AuditTopic } from '../reconcile/execute/audit-topic.ts';
import type { Memory } from '../reconcile/observe/memory.ts';
import { targetsOf } from '../reconcile/observe/places.ts';
import { pass } from '../reconcile/pass.ts';
import { failure, LISTED } from '../reconcile/report.ts';
import { isSweep, onlyReport, type PassInput, type PassOutput } from '../reconcile/request.ts';
import { wasCutShort } from '../reconcile/waits.ts';
import { settings } from '../settings.ts';
import { countChange } from '../telemetry/metrics.ts';
import { withinRun } from '../telemetry/spans.ts';
import { UserError } from '../user-error.ts';
import { watchForCrash } from './crash.ts';
import { log, logFindings } from './log.ts';
import { clients, core, currentPolicy, serviceBus, telemetry } from './process.ts';
import { startRun } from './start.ts';

const REMEMBERED_FOR_MS = 60_000;

/**
 * Where this or an earlier policy has granted. It only widens where a run looks, so it may be old, or missing.
 * The gate is told of targets that no sweep has seen yet, in case the policy changes again before one does.
 */
function rememberedPlaces(context: InvocationContext, memory: Memory, policy: Policy): Promise<string[] | undefined> {
  const read = async (): Promise<string[]> => {
    const [client, gate] = [getClient(context), new EntityId(GATE.name, GATE.sweep)];
    const known = (await client.readEntityState<Gate>(gate)).entityState?.remembered ?? [];
    const places = [...new Set(policy.rules.flatMap((rule) => [...targetsOf(rule)]))].filter(
      (root) => !known.includes(root),
    );
    if (places.length > 0)
      await client.signalEntity(gate, 'remember', { id: '', remember: { places, complete: false } } satisfies Call);
    return known;
  };
  return memory.shared(`remembered ${policy.hash} ${Math.floor(Date.now() / REMEMBERED_FOR_MS)}`, () =>
    read().catch(() => undefined),
  );
}

function orUserError<T>(work: () => Promise<T>): Promise<T | UserError> {
  return work().catch((error: unknown) => (error instanceof UserError ? error : Promise.reject(error)));
}

function nothingDone(code: string, cause: string, { message }: UserError, remedy: string): PassOutput {
  return onlyReport(
    failure('policy', code, `Nothing is granted or revoked, as ${cause}: ${message.slice(0, 4000)}`, remedy),
  );
}

async function passUnderCurrentPolicy(
  input: PassInput,
  context: InvocationContext,
  onFindings: (findings: Finding[]) => void,
): Promise<PassOutput> {
  const policy = await orUserError(currentPolicy);
  if (policy instanceof UserError)
    return nothingDone(
      'BadPolicy',
      'the policy does not load',
      policy,
      'Correct it, check it with `rolecall validate`, and deploy again.',
    );
  const wrong = await orUserError(async () => checkCloudSettings(settings.cloud()));
  if (wrong instanceof UserError)
    return nothingDone(
      'BadSetting',
      'a setting is wrong',
      wrong,
      'Correct it. `rolecall status` names all that is wrong.',
    );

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
  const { kinds, memory } = await core();
  const { diedRevoking, beforeRevoking } = watchForCrash(context, memory, input);
  const remembered = isSweep(input) ? input.remembered : await rememberedPlaces(context, memory, policy);
  const announce = (record: AuditRecord): void => log(context, 'info', 'writing', record);
  const hooks = { outdated, audit, announce, beforeRevoking, onFindings };
  const runtime = { clients: connected, policy, kinds, memory, listed: LISTED, ...hooks };
  const output = await withinRun(input.runId, () => pass(runtime, { ...input, remembered }));
  await topic?.flushed();
  return { ...output, needsSweep: output.needsSweep || (await diedRevoking) };
}

export async function passActivity(given: unknown, context: InvocationContext): Promise<PassOutput> {
  const input = 'version' in (given as object) ? (given as PassInput) : upgraded(given as RequestV1);
  const logged = new Set<Finding>();
  // A run may wait for half an hour, and what is wrong from the start should be heard of at once.
  const logEarly = (findings: Finding[]): void => {
    if (input.state.wave !== 0 && !input.state.part) return;
    const urgent = findings.filter(
      (finding) => (finding.level === 'failed' || isBlindSpot(finding)) && !wasCutShort(finding, input),
    );
    const fresh = urgent.slice(0, Math.max(LISTED - logged.size, 0));
    for (const finding of fresh) logged.add(finding);
    logFindings(context, input.runId, fresh);
  };
  const output = await passUnderCurrentPolicy(input, context, logEarly);
  if (!input.state.inspect)
    logFindings(
      context,
      input.runId,
      output.report.findings.filter((finding) => !logged.has(finding)),
    );
  if (output.needsSweep) await startRun(context, { source: input.source, followUp: true });
  return output;
}
