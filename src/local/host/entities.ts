import type { Worker } from './worker.ts';

interface BatchResult {
  entityExists: boolean;
  entityState?: string;
  results: { result?: string; isError: boolean }[];
  signals: unknown[];
}

/** What the caller's history records. `result` is JSON. */
export interface EntityResponse {
  result?: string;
  exceptionType?: string;
}

/** Entities by their `@name@key` id. Operations on one entity run one at a time. */
export class Entities {
  readonly #states = new Map<string, string | undefined>();
  readonly #queues = new Map<string, Promise<unknown>>();

  /** As JSON. */
  stateOf(name: string, key: string): string | undefined {
    return this.#states.get(`@${name.toLowerCase()}@${key}`);
  }

  call(worker: Worker, id: string, operation: string, input: string | undefined): Promise<EntityResponse> {
    const run = async (): Promise<EntityResponse> => {
      const [, name = '', ...key] = id.split('@');
      const state = this.#states.get(id) ?? null;
      const batch = [{ name: operation, input: input ?? null, isSignal: false }];
      const trigger = { self: { name, key: key.join('@') }, exists: state !== null, state, batch };
      const reply = JSON.parse(await worker.call('entityTrigger', name, JSON.stringify(trigger))) as BatchResult;
      if (reply.signals.length > 0) throw new Error('The local host does not deliver signals between entities.');
      this.#states.set(id, reply.entityExists ? reply.entityState : undefined);
      const [outcome] = reply.results;
      return { result: outcome?.result, exceptionType: outcome?.isError ? 'Error' : undefined };
    };
    const response = (this.#queues.get(id) ?? Promise.resolve()).then(run, run);
    this.#queues.set(id, response);
    return response;
  }
}
