/** The CLI's driver for the run: plain promises and timers, with progress on stderr. */
import { randomUUID } from 'node:crypto';
import type { ServiceBusClient } from '@azure/service-bus';
import type { Clients } from '../azure/clients.ts';
import { closeServiceBus, openServiceBus } from '../azure/service-bus.ts';
import { run, type Driver } from '../orchestrations/run.ts';
import type { Policy } from '../policy/model.ts';
import type { AuditRecord } from '../reconcile/change.ts';
import type { Runtime } from '../reconcile/context.ts';
import { AuditTopic } from '../reconcile/execute/audit-topic.ts';
import type { Brake } from '../reconcile/guard/brake.ts';
import { allKinds } from '../reconcile/kinds/index.ts';
import { startRun } from '../reconcile/next.ts';
import { Memory } from '../reconcile/observe/memory.ts';
import { pass } from '../reconcile/pass.ts';
import type { RunResult } from '../reconcile/report.ts';
import type { PassOutput, RunRequest } from '../reconcile/request.ts';
import { settings } from '../settings.ts';
import { sleep } from '../sleep.ts';
import { brakeOfApp } from './app-holds.ts';
import { signIn } from './connect.ts';
import { interruptibly } from './interrupt.ts';
import { loadPolicy, type Options } from './options.ts';
import { Progress } from './render/progress.ts';

/** A person is watching, so a mistyped id or role must not keep them long. */
const BRIEF_MS = 20_000;

export interface Session extends Partial<Pick<Runtime, 'kinds' | 'onSnapshot'>> {
  options: Options;
  policy: Policy;
  clients: Clients;
}

export type RunSpec = Omit<RunRequest, 'version' | 'runId' | 'source' | 'patienceMs'>;

export async function openSession(options: Options): Promise<Session> {
  const policy = await loadPolicy(options);
  return { options, policy, clients: await signIn(options) };
}

async function drive<T>(flow: Generator<Promise<unknown>, T, unknown>): Promise<T> {
  let step = flow.next();
  while (!step.done) step = flow.next(await step.value);
  return step.value;
}

async function runUntil(session: Session, spec: RunSpec, stop?: AbortSignal): Promise<RunResult> {
  const { options, policy, clients, kinds = allKinds(), onSnapshot } = session;
  const progress = new Progress(options);
  const warn = (message: string): void => progress.say(message);
  stop?.addEventListener('abort', () => {
    warn('Stopping, once the writes in flight have ended. Ctrl-C again quits at once.');
    clients.pacer.withdrawWrites();
  });
  let bus: Promise<ServiceBusClient> | undefined;
  const name = settings.auditTopic();
  const topic = name
    ? new AuditTopic(name, () => (bus ??= openServiceBus(async () => clients.credential)), warn)
    : undefined;

  const onPlan =
    spec.dryRun || policy.mode === 'audit' ? undefined : (changes: number) => progress.alsoPlanned(changes);
  const audit = (record: AuditRecord): void => {
    progress.wrote(record);
    topic?.add(record);
  };
  let lastWait: string | undefined;
  const runtime = { clients, policy, kinds, memory: new Memory(), audit, onPlan, onSnapshot, stop, listed: Infinity };
  const driver: Driver<Promise<unknown>> = {
    now: Date.now,
    *passes(inputs) {
      progress.planned(0);
      return (yield Promise.all(inputs.map((input) => pass(runtime, input)))) as PassOutput[];
    },
    *firstBrake(loser) {
      const brake = (yield brakeOfApp(session, loser)) as Brake;
      // A plan needs only Reader, which may not ask.
      return spec.dryRun ? { ...brake, unknown: undefined } : brake;
    },
    *sleep(ms, waitingFor) {
      if (waitingFor?.toLowerCase() !== lastWait) warn(`Waiting: ${waitingFor}`);
      lastWait = waitingFor?.toLowerCase();
      yield sleep(ms, stop);
    },
  };

  const long = options.timeout * 1000;
  const patienceMs = { long, brief: Math.min(long, BRIEF_MS) };
  const request: RunRequest = { ...spec, version: 2, runId: randomUUID(), source: 'cli', patienceMs };
  const { result } = await drive(run(startRun(request, Infinity), driver));
  progress.clear();
  await topic?.flushed();
  await closeServiceBus(await bus?.catch(() => undefined));
  return result;
}

/** A plan has nothing to finish, so Ctrl-C simply ends it. */
export function runInSession(session: Session, spec: RunSpec): Promise<RunResult> {
  return spec.dryRun ? runUntil(session, spec) : interruptibly((stop) => runUntil(session, spec, stop));
}
