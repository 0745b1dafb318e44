/** Gives up on the slowest of several reads, so that they hold up no other. A later pass waits for them. */

const LEAST_GRACE_MS = 1000;

export class Stragglers {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  private readonly waiting = new Set<() => void>();
  private graceMs = LEAST_GRACE_MS;
  private running = 0;
  private impatient = false;
  private timer?: NodeJS.Timeout;

  /** From now on, `signal` fires once nothing has ended for twice as long as the slowest so far took. */
  stopWaiting(): void {
    this.impatient = true;
    this.restart();
  }

  giveUp(): void {
    this.controller.abort();
    for (const cut of this.waiting) cut();
  }

  async track<T>(work: Promise<T>): Promise<T> {
    const started = Date.now();
    this.running += 1;
    this.restart();
    try {
      return await work;
    } finally {
      this.running -= 1;
      this.graceMs = Math.max(this.graceMs, 2 * (Date.now() - started));
      this.restart();
    }
  }

  /** For work that is shared with others, and so must not be aborted. */
  orElse<T>(work: Promise<T>, late: T): Promise<T> {
    // A race against one lasting promise would keep every result in memory until the pass ends.
    const raced = new Promise<T>((resolve, reject) => {
      const cut = (): void => resolve(late);
      void work.then(resolve, reject).finally(() => this.waiting.delete(cut));
      if (this.signal.aborted) queueMicrotask(cut);
      else this.waiting.add(cut);
    });
    return this.track(raced);
  }

  private restart(): void {
    clearTimeout(this.timer);
    if (this.impatient && this.running > 0) this.timer = setTimeout(() => this.giveUp(), this.graceMs);
  }
}

/** Awaits a partition's reads. When `hurried`, those of other subscriptions get little longer than its own. */
export function gather<T>(hurried: boolean, reads: { own: boolean; read: Promise<T> }[], late: T): Promise<T[]> {
  if (!hurried || reads.every(({ own }) => own)) return Promise.all(reads.map(({ read }) => read));
  const stragglers = new Stragglers();
  const all = reads.map(({ own, read }) => (own ? stragglers.track(read) : stragglers.orElse(read, late)));
  const own = all.filter((_, index) => reads[index]?.own);
  void (own.length > 0 ? Promise.allSettled(own) : Promise.allSettled([Promise.race(all)])).then(() =>
    stragglers.stopWaiting(),
  );
  return Promise.all(all);
}
