/** The CLI's driver for the run: plain promises and timers, with progress on stderr. */
import { randomUUID } from 'node:crypto';
import type { ServiceBusClient } from '@azure/service-bus';
import { connect, type Clients } from '../azure/clients.ts';
import { sleep } from '../azure/pacer.ts';
import { closeServiceBus, openServiceBus } from '../azure/service-bus.ts';
import { run, type Driver } from '../orchestrations/run.ts';
import type { Policy } from '../policy/model.ts';
import { AuditTopic } from '../reconcile/audit-topic.ts';
import { pass, type AuditRecord, type PassOutput } from '../reconcile/pass.ts';
import type { RunResult } from '../reconcile/report.ts';
import type { RunRequest } from '../reconcile/request.ts';
import { settings } from '../settings.ts';
import { loadPolicy, type Options } from './options.ts';
import { json, plain } from './render/escape.ts';
import { progressLine } from './render/result.ts';

/** A person is watching, so a mistyped id or role must not keep them long. */
const BRIEF_MS = 20_000;

export interface Session {
  options: Options;
  policy: Policy;
  clients: Clients;
}

export type Asked = Omit<RunRequest, 'runId' | 'source' | 'patienceMs'>;

export async function openSession(options: Options): Promise<Session> {
  const policy = await loadPolicy(options);
  const clients = await connect(options.cloud ?? settings.cloud());
  // A run would report a failed sign-in once for each call, and wait for it to mend.
  await clients.caller();
  return { options, policy, clients };
}

async function drive<T>(flow: Generator<Promise<unknown>, T, unknown>): Promise<T> {
  let step = flow.next();
  while (!step.done) step = flow.next(await step.value);
  return step.value;
}

export async function runInSession({ options, policy, clients }: Session, asked: Asked): Promise<RunResult> {
  const warn = (message: string): void => console.error(plain(message));
  let bus: Promise<ServiceBusClient> | undefined;
  const name = settings.auditTopic();
  const topic = name
    ? new AuditTopic(name, () => (bus ??= openServiceBus(async () => clients.credential)), warn)
    : undefined;

  let [done, total] = [0, 0];
  const onPlan = (changes: number): void => void (total = done + changes);
  const audit = (record: AuditRecord): void => {
    done += 1;
    console.error(options.output === 'json' ? json(record, 0) : `[${done}/${total}] ${progressLine(record)}`);
    topic?.add(record);
  };
  let lastWait: string | undefined;
  const driver: Driver<Promise<unknown>> = {
    listed: Infinity,
    *pass(input) {
      return (yield pass({ clients, policy, audit, onPlan, listed: Infinity }, input)) as PassOutput;
    },
    *sleep(ms, waitingFor) {
      if (waitingFor?.toLowerCase() !== lastWait) warn(`Waiting: ${waitingFor}`);
      lastWait = waitingFor?.toLowerCase();
      yield sleep(ms);
    },
  };

  const long = options.timeout * 1000;
  const result = await drive(
    run(
      { ...asked, runId: randomUUID(), source: 'cli', patienceMs: { long, brief: Math.min(long, BRIEF_MS) } },
      driver,
    ),
  );
  await topic?.flushed();
  await closeServiceBus(await bus?.catch(() => undefined));
  return result;
}
