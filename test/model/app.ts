/** The real triggers, orchestrations, entities and activities, on several processes that may die; and the real CLI. */
import type { Simulator } from '../../src/local/arm/simulator.ts';
import type { Policy } from '../../src/policy/model.ts';
import { CURRENT_VERSION } from '../histories/recordings.ts';
import type { Chance } from '../rigs/chance.ts';
import type { Network } from './network.ts';
import { apply, current, registered } from './platform.ts';
import { Process, type Pass } from './process.ts';
import type { Referee } from './referee.ts';
import { sleep } from './time.ts';

/** Long enough for a dead process's last write to land. */
const REDELIVERY_MS = 10_000;

/** As Durable's storage would give it back. */
const stored = (value: unknown) => (value === undefined ? undefined : JSON.parse(JSON.stringify(value)));

export class App {
  /** The process that makes the call after this many more dies with that call on its way. */
  callsToCrash = Infinity;
  readonly runs = new Set<Promise<unknown>>();
  readonly errors: string[] = [];
  /** Of the sweep that ended last. */
  swept: any;
  private readonly processes: Process[];
  private readonly entities = new Map<string, unknown>();
  private lastStart = 0;
  private started = 0;

  constructor(
    private readonly sim: Simulator,
    private readonly network: Network,
    private readonly referee: Referee,
    private readonly chance: Chance,
    private readonly note: (line: string) => void,
    processes: number,
  ) {
    this.processes = Array.from({ length: processes }, (_, index) => this.boot(index));
  }

  deploy(policy: Policy) {
    current.policy = policy;
  }

  hear(events: unknown[]) {
    if (events.length > 0) this.trigger('events', events);
  }

  sweep() {
    this.trigger('sweepTimer', {});
  }

  reconcile(resourceIds: string[]) {
    const body = JSON.stringify({ resourceIds });
    this.trigger('postReconcile', new Request('https://127.0.0.1/api/reconcile', { method: 'POST', body }));
  }

  /** A person's `apply`, which keeps the policy that it started with. */
  apply(approved: boolean) {
    const name = `apply${++this.started}`;
    const clients = new Process(this.sim, (request, from) => this.network.send(request, name, from.writer));
    clients.passes.add({ since: Date.now(), runSince: Date.now(), sweeps: true, person: { name, approved } });
    const options: any = {
      session: { clients, policy: current.policy },
      yes: true,
      approveRevocations: approved,
      output: 'json',
      timeout: 600,
      onRecord: (record) => this.recorded(record),
      onResult: (result) => this.ended(name, result),
    };
    this.track(name, apply(options, []));
  }

  private track(name: string, work: Promise<unknown>) {
    const running: Promise<unknown> = work
      .catch((error: Error) => this.errors.push(`${name} threw ${error.stack}`))
      .finally(() => this.runs.delete(running));
    this.runs.add(running);
  }

  private ended(name: string, result: any) {
    const codes = new Set<string>(result.findings?.map(({ code }) => code));
    this.note(`${name} ends ${result.status ?? 'joined'} ${[...codes].join(' ')}`);
    this.referee.braked ||= codes.has('BrakeHeld');
  }

  private recorded(record: any) {
    this.note(`   audit: ${record.action} ${record.role} on ${record.scope}`);
    this.referee.audit.recorded(record);
  }

  /** A dead process's code runs on to its timeouts, but reaches nothing. */
  private contextIn(process?: Process) {
    const log = (line: string) => {
      if (process?.dead) return;
      if (line.startsWith('{"event":"rolecall.change"')) this.recorded(JSON.parse(line));
      if (line.startsWith('{"event":"rolecall.writing"')) this.referee.audit.announced(JSON.parse(line));
    };
    const client = {
      startNew: async (name: string, { instanceId, input }: any) => {
        if (!process?.dead) this.track(name, this.orchestrate(name, instanceId, stored(input)));
      },
      readEntityState: async ({ name, key }: any) => {
        const entityState = stored(this.entities.get(`${name} ${key}`));
        return { entityExists: entityState !== undefined, entityState };
      },
      signalEntity: async (id: unknown, operation: string, input: unknown) => {
        if (!process?.dead) void this.callEntity('signal', id, operation, input);
      },
      purgeInstanceHistoryBy: async () => {},
    };
    return { info: log, warn: log, error: log, client };
  }

  /** No two functions start in the same millisecond, so that each finds its own process in `current`. */
  private async pickProcess(delayMs: number) {
    this.lastStart = Math.max(this.lastStart + 1, Date.now() + delayMs);
    await sleep(this.lastStart - Date.now());
    return (current.clients = this.chance.pick(...this.processes));
  }

  private trigger(name: string, input: unknown) {
    this.track(
      name,
      this.pickProcess(0).then(() => registered.get(name)(input, this.contextIn())),
    );
  }

  /** Nothing is replayed: `test/histories/` sees to that. */
  private async orchestrate(name: string, instanceId: string, input: any) {
    const label = `${name}${++this.started}`;
    this.note(`${label} starts ${(input.resourceIds ?? input.targets ?? []).join(' ')}`);
    const run = { runSince: Date.now(), sweeps: name === 'sweep' && !input.targets };
    const df = {
      instanceId,
      version: CURRENT_VERSION,
      isReplaying: false,
      get currentUtcDateTime() {
        return new Date();
      },
      getInput: () => input,
      setCustomStatus() {},
      Task: { all: (tasks: Promise<unknown>[]) => Promise.all(tasks) },
      createTimer: (at: Date) => sleep(at.getTime() - Date.now()),
      callEntity: (id: any, operation: string, given: unknown) => this.callEntity(label, id, operation, given),
      callActivityWithRetry: (activity: string, _: unknown, given: unknown) => this.call(label, run, activity, given),
    };
    const flow = registered.get(name)({ ...this.contextIn(), df });
    let step = flow.next();
    while (!step.done) step = flow.next(await step.value);
    if (run.sweeps && !step.value.joined) this.swept = step.value;
    this.ended(label, step.value);
  }

  private async callEntity(label: string, { name, key }: any, operationName: string, input: any) {
    await sleep(this.chance.pick(10, 10, 300));
    const id = `${name} ${key}`;
    let result: unknown;
    await registered.get(name)({
      df: {
        operationName,
        getInput: () => stored(input),
        getState: (initial?: () => unknown) => stored(this.entities.get(id)) ?? initial?.(),
        setState: (state: unknown) => this.entities.set(id, stored(state)),
        return: (value: unknown) => (result = stored(value)),
      },
    });
    if (name === 'brake')
      this.note(
        `${label} ${operationName} ${JSON.stringify([input?.open?.map(({ rule, cause, keys }) => [rule, cause, keys]), result])}`,
      );
    return result;
  }

  private async call(label: string, run: Omit<Pass, 'since'>, name: string, input: unknown): Promise<unknown> {
    const process = await this.pickProcess(this.chance.pick(10, 10, 300));
    this.note(`${label} passes on p${this.processes.indexOf(process)}`);
    const output = await new Promise((resolve, reject) => {
      const pass = { ...run, since: Date.now(), abandon: () => resolve(undefined) };
      process.passes.add(pass);
      registered
        .get(name)(stored(input), this.contextIn(process))
        .finally(() => process.passes.delete(pass))
        .then(resolve, reject);
    });
    return output ? stored(output) : sleep(REDELIVERY_MS).then(() => this.call(label, run, name, input));
  }

  private boot(index: number): Process {
    return new Process(this.sim, (request, process) => {
      const { writer } = process;
      const sending = this.network.send(request, `p${index}`, writer);
      if (this.callsToCrash-- === 0) {
        this.note(`p${index} dies`);
        process.die();
        this.processes[index] = this.boot(index);
      }
      return sending;
    });
  }
}
