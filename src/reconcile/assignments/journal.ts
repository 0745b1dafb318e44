/**
 * This process's recent writes. Listings lag, and overlapping runs want the same writes; the journal spares
 * the repeats. It decides nothing: where it and a listing disagree, a direct read settles it.
 */
import type { Arm } from '../../azure/arm.ts';
import { readAssignment, type Assignment } from '../../azure/assignments.ts';
import type { Clients } from '../../azure/clients.ts';
import { Fault } from '../../azure/fault.ts';
import { oncePer } from '../../once.ts';
import { tripleOf } from './ownership.ts';

/** How long Azure says that a listing may lag. */
const KEEP_MS = 10 * 60_000;

export interface Write {
  assignment: Assignment;
  deletes: boolean;
}

interface Entry extends Write {
  pass: object;
  /** The journal's count as it set out, and as its reply came. */
  sent: number;
  answered: number;
  at: number;
}

/** A round that has listed assignments. */
interface Reader {
  arm: Arm;
  /** Any object that lasts for just one pass. */
  pass: object;
  listedAt: number;
}

const alike = (a: Assignment, b: Assignment): boolean =>
  a.condition === b.condition && a.description?.toLowerCase() === b.description?.toLowerCase();
const sameEffect = (a: Write, b: Write): boolean =>
  a.deletes === b.deletes && (a.deletes ? a.assignment.name === b.assignment.name : alike(a.assignment, b.assignment));
const shows = (state: Assignment | 'gone' | Fault, { assignment, deletes }: Write): boolean =>
  state === 'gone' ? deletes : !deletes && !(state instanceof Fault) && alike(state, assignment);

export class Journal {
  /** Rises as each write sets out and as it ends. Note it before a listing, to tell which writes the listing may have missed. */
  serial = 0;
  private readonly entries = new Map<string, Entry>();
  private readonly underWay = new Map<string, Promise<unknown>>();

  static readonly of = oncePer<Clients, Journal>(() => new Journal());

  /**
   * Makes the write, one at a time for each grant, unless another run has made it since `listedAt`.
   * `send` calls `record` once Azure has accepted it.
   */
  async once<T>(
    { arm, pass, listedAt }: Reader,
    write: Write,
    send: (record: (made: Assignment) => void) => Promise<T>,
  ): Promise<T | 'moot'> {
    const triple = tripleOf(write.assignment);
    const sendUnlessMade = async (): Promise<T | 'moot'> => {
      const latest = this.entries.get(triple);
      if (latest && latest.answered > listedAt && sameEffect(latest, write)) {
        // One that set out before the listing may have been made, and undone by hand, before it too.
        if (latest.sent > listedAt || shows(await readAssignment(arm, latest.assignment), latest)) return 'moot';
      }
      // From here until it is recorded, the write's effect is unknown.
      this.entries.delete(triple);
      const sent = ++this.serial;
      return send((assignment) =>
        this.entries.set(triple, { ...write, assignment, pass, sent, answered: ++this.serial, at: Date.now() }),
      );
    };
    while (this.underWay.has(triple)) await this.underWay.get(triple);
    const sending = sendUnlessMade().finally(() => this.underWay.delete(triple));
    this.underWay.set(triple, sending);
    return sending;
  }

  /** Returns, for each relevant grant that the listing shows otherwise than we left it, how it really stands. */
  async corrections(
    reader: Reader,
    listed: ReadonlyMap<string, Assignment>,
    cares: (assignment: Assignment) => boolean,
  ): Promise<[string, Assignment | 'gone'][]> {
    const doubts: Promise<[string, Assignment | 'gone' | Fault]>[] = [];
    for (const [triple, { assignment, deletes, pass, sent, at }] of this.entries) {
      const row = listed.get(triple);
      if (Date.now() - at > KEEP_MS) this.entries.delete(triple);
      else if ((deletes ? row?.name === assignment.name : !row || !alike(row, assignment)) && cares(assignment)) {
        // An earlier pass's write may have been undone since, by hand or by another process. Then the listing is right.
        const trusted = pass === reader.pass || sent > reader.listedAt;
        const truth = trusted
          ? Promise.resolve(deletes ? ('gone' as const) : assignment)
          : readAssignment(reader.arm, assignment);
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
