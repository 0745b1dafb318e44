/**
 * This process's recent writes. Listings lag, and overlapping runs want the same writes; the journal spares
 * the repeats. It decides nothing: where it and a listing disagree, a direct read settles it.
 */
import type { Arm } from '../../azure/arm.ts';
import { readAssignment, type Assignment } from '../../azure/assignments.ts';
import type { Clients } from '../../azure/clients.ts';
import { Fault } from '../../azure/fault.ts';
import { tripleOf } from './ownership.ts';

/** How long Azure says that a listing may lag. */
const KEEP_MS = 10 * 60_000;

export interface Write {
  assignment: Assignment;
  deletes: boolean;
}

interface Entry extends Write {
  runId: string;
  serial: number;
  at: number;
}

const journals = new WeakMap<Clients, Journal>();

const alike = (a: Assignment, b: Assignment): boolean =>
  a.condition === b.condition && a.description?.toLowerCase() === b.description?.toLowerCase();
const sameEffect = (a: Write, b: Write): boolean =>
  a.deletes === b.deletes && (a.deletes ? a.assignment.name === b.assignment.name : alike(a.assignment, b.assignment));

export class Journal {
  /** Counts finished writes. Note it before a listing, to tell which writes the listing may have missed. */
  serial = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly underWay = new Map<string, Promise<unknown>>();

  static of(clients: Clients): Journal {
    const journal = journals.get(clients) ?? new Journal();
    journals.set(clients, journal);
    return journal;
  }

  /** Makes the write, one at a time for each grant, unless another run has made it since `listedAt`. */
  async once<T>(write: Write, listedAt: number, send: () => Promise<T>): Promise<T | 'moot'> {
    const triple = tripleOf(write.assignment);
    while (this.underWay.has(triple)) await this.underWay.get(triple);
    const latest = this.entries.get(triple);
    if (latest && latest.serial > listedAt && sameEffect(latest, write)) return 'moot';
    // From here until it is recorded, the write's effect is unknown.
    this.entries.delete(triple);
    const sending = send().finally(() => this.underWay.delete(triple));
    this.underWay.set(triple, sending);
    return sending;
  }

  record(write: Write, runId: string): void {
    this.serial += 1;
    this.entries.set(tripleOf(write.assignment), { ...write, runId, serial: this.serial, at: Date.now() });
  }

  /** Returns, for each relevant grant that the listing shows otherwise than we left it, how it really stands. */
  async corrections(
    arm: Arm,
    listed: ReadonlyMap<string, Assignment>,
    reader: { runId: string; listedAt: number; cares: (assignment: Assignment) => boolean },
  ): Promise<[string, Assignment | 'gone'][]> {
    const doubts: Promise<[string, Assignment | 'gone' | Fault]>[] = [];
    for (const [triple, { assignment, deletes, runId, serial, at }] of this.entries) {
      const row = listed.get(triple);
      if (Date.now() - at > KEEP_MS) this.entries.delete(triple);
      else if (
        (deletes ? row?.name === assignment.name : !row || !alike(row, assignment)) &&
        reader.cares(assignment)
      ) {
        // Another run's older write may have been undone by hand since, and then the listing is right.
        const trusted = runId === reader.runId || serial > reader.listedAt;
        const truth = trusted
          ? Promise.resolve(deletes ? ('gone' as const) : assignment)
          : readAssignment(arm, assignment);
        doubts.push(truth.then((state) => [triple, state]));
      }
    }
    return (await Promise.all(doubts)).flatMap(([triple, state]) => {
      // Our name being gone says nothing of an equal grant that someone has made under another.
      const other = state === 'gone' && listed.get(triple)?.name !== this.entries.get(triple)?.assignment.name;
      return state instanceof Fault || other ? [] : [[triple, state]];
    });
  }
}
