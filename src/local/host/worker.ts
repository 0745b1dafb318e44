import { type App, type AppOptions, findFunction, loadApp } from './app.ts';
import { jsonOf } from './worker-api.ts';

export type DurableTrigger = 'orchestrationTrigger' | 'activityTrigger' | 'entityTrigger';

/** Holds the current instance of the app, and carries Durable's calls across restarts. */
export class Worker {
  readonly #options: AppOptions;
  readonly #inFlight = new Set<() => void>();
  #stopped = false;
  app: App;

  constructor(options: AppOptions, app: App) {
    this.#options = options;
    this.app = app;
  }

  /** JSON in, JSON out. A restart discards the call and makes it again; after a stop it never ends. */
  call(trigger: DurableTrigger, name: string, input: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const attempt = (): void => {
        const { app } = this;
        const result = (async () => jsonOf(await findFunction(app, trigger, name).invoke({ string: input })))();
        const finish = (): void => {
          if (app === this.app && this.#inFlight.delete(attempt)) result.then(resolve, reject);
        };
        result.then(finish, finish);
      };
      if (this.#stopped) return;
      this.#inFlight.add(attempt);
      attempt();
    });
  }

  async restart(): Promise<void> {
    const old = this.app;
    this.app = await loadApp(this.#options);
    for (const attempt of this.#inFlight) attempt();
    await old.terminate();
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#inFlight.clear();
    await this.app.terminate();
  }
}
