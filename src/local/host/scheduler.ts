import { EventEmitter, once } from 'node:events';

/** Others may move the clock too, so a real timer is never trusted for longer than this. */
const RECHECK_MS = 1000;

/** Knows whether the app is working or only waiting for timers, so that it can skip the waits. */
export class Scheduler {
  readonly #skipTime: ((ms: number) => void) | undefined;
  readonly #events = new EventEmitter().setMaxListeners(0);
  #sleepers: { time: number; wake: () => void }[] = [];
  #working = 0;
  #alarm: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(skipTime?: (ms: number) => void) {
    this.#skipTime = skipTime;
  }

  /** Starts a task, which must not reject. It counts as working except while it is in `sleepUntil`. */
  start(task: () => Promise<void>): void {
    this.#working++;
    void task().finally(() => this.#rest());
  }

  sleepUntil(time: number): Promise<void> {
    return new Promise((wake) => {
      this.#sleepers.splice(this.#sleepers.findLastIndex((other) => other.time <= time) + 1, 0, { time, wake });
      this.#wakeDue();
      this.#rest();
    });
  }

  /** Resolves once nothing is working and `done` holds. Time is skipped only in here. */
  async runUntil(done: () => boolean): Promise<void> {
    while (!this.#stopped) {
      this.#wakeDue();
      const idle = this.#working === 0;
      const [next] = this.#sleepers;
      if (idle && done()) return;
      if (idle && next && this.#skipTime) this.#skipTime(Math.max(0, next.time - Date.now()));
      else await once(this.#events, 'rest');
    }
  }

  advance(ms: number): Promise<void> {
    let over = false;
    this.start(async () => {
      await this.sleepUntil(Date.now() + ms);
      over = true;
    });
    return this.runUntil(() => over);
  }

  /** Sleepers never wake. */
  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#alarm);
    this.#events.emit('rest');
  }

  #rest(): void {
    this.#working--;
    this.#events.emit('rest');
  }

  #wakeDue(): void {
    clearTimeout(this.#alarm);
    if (this.#stopped) return;
    const now = Date.now();
    const due = this.#sleepers.splice(0, this.#sleepers.findLastIndex(({ time }) => time <= now) + 1);
    this.#working += due.length;
    for (const { wake } of due) wake();
    const [next] = this.#sleepers;
    if (next) this.#alarm = setTimeout(() => this.#wakeDue(), Math.min(next.time - now, RECHECK_MS));
  }
}
