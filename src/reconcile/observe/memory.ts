/** All that a process keeps from one pass to the next. It spares reads, and is never the ground for a write. */
import pLimit from 'p-limit';
import type { RoleLookups } from './catalogue.ts';
import type { Places } from './places.ts';
import { Repeats } from './repeats.ts';

const SHARED_FOR_MS = 30_000;

export class Memory {
  readonly roles: RoleLookups = new Map();
  /** How many pages each listing had last time. */
  readonly pages = new Map<string, number>();
  /** For each root, an assignment that its listing last showed. */
  readonly witnesses = new Map<string, { scope: string; name: string }>();
  readonly repeats = new Repeats();
  /** As last read. An event that leads to a write reads them again first. */
  places?: { policy: string; places: Places; at: number };
  /** Whole subscriptions in memory: at all, and while they are read. These keep a sweep's memory flat. */
  readonly open = pLimit(128);
  readonly reading = pLimit(16);
  readonly searching = pLimit(64);
  private readonly results = new Map<string, Promise<unknown>>();
  private readonly flights = new Map<
    string,
    { running: Promise<unknown>; next?: Promise<unknown>; sought: Set<string> }
  >();

  /** One read for all who ask with this key in a short while. The key says how old the answer may be. */
  shared<T>(key: string, read: () => Promise<T>): Promise<T> {
    const known = this.results.get(key) as Promise<T> | undefined;
    if (known) return known;
    const result = read().finally(() => setTimeout(() => this.results.delete(key), SHARED_FOR_MS).unref());
    this.results.set(key, result);
    return result;
  }

  /** A read that begins after this call. All who ask while one is under way share the next, and pool what they seek. */
  fresh<T>(key: string, sought: Iterable<string>, read: (sought: ReadonlySet<string>) => Promise<T>): Promise<T> {
    const flight = this.flights.get(key);
    if (!flight) {
      const running = read(new Set(sought)).finally(() => this.flights.delete(key));
      this.flights.set(key, { running, sought: new Set() });
      return running;
    }
    for (const each of sought) flight.sought.add(each);
    return (flight.next ??= flight.running.then(() => this.fresh(key, flight.sought, read))) as Promise<T>;
  }
}
