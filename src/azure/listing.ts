/** Follows a listing from page to page, to its end or to a bound that no honest listing reaches. */
import { Fault } from './fault.ts';
import { converted, isObject, type Convert } from './replies.ts';

const MAX_PAGES = 10_000;
const MAX_ENTRIES = 1_000_000;
const MAX_MS = 600_000;
/** A filtered listing does send some empty pages on its way. */
const MAX_IDLE_PAGES = 100;

/** With a fault, the entries are only those that came before it. */
export interface Listing<T> {
  entries: T[];
  fault?: Fault;
  pages: number;
  /** Present when a subscription was listed group by group: those that failed. The others' entries are complete. */
  failedGroups?: Map<string, Fault>;
}

export interface Page {
  value?: unknown;
  nextLink?: unknown;
}

const badListing = (why: string): Fault => new Fault('BadListing', why, 502);

/** Tells when pages have stopped leading anywhere. */
class Progress {
  readonly links = new Set<string>();
  /** The first entry of each page so far, by which a page that comes again under a new link is known. */
  private readonly firstIds = new Set<unknown>();
  private entries = 0;
  private idlePages = 0;
  private readonly limitMs: number;
  private tookMs = 0;

  constructor(limitMs: number) {
    this.limitMs = Math.min(limitMs, MAX_MS);
  }

  /** The first page may have queued behind any number of other reads, so only the later ones count. */
  async timed<T>(read: () => Promise<T>): Promise<T> {
    const started = Date.now();
    const page = await read();
    if (this.links.size > 1) this.tookMs += Date.now() - started;
    return page;
  }

  count(entries: Record<string, unknown>[]): void {
    const id = entries[0]?.id;
    const isNew = entries.length > 0 && (id === undefined || !this.firstIds.has(id));
    this.idlePages = isNew ? 0 : this.idlePages + 1;
    this.firstIds.add(id);
    this.entries += entries.length;
  }

  obstacleTo(link: string): string | undefined {
    if (this.links.has(link)) return 'The pages of the listing go round in a circle.';
    if (this.idlePages >= MAX_IDLE_PAGES) return `The listing went on for ${MAX_IDLE_PAGES} pages with nothing new.`;
    if (this.tookMs > this.limitMs)
      return `The listing had not ended after ${this.links.size} pages, when its ${this.limitMs / 1000} s ran out.`;
    const isEndless = this.links.size >= MAX_PAGES || this.entries > MAX_ENTRIES;
    return isEndless
      ? `The listing had not ended after ${this.links.size} pages and ${this.entries} entries.`
      : undefined;
  }
}

export interface Pager {
  read: (link: string) => Promise<Page | Fault>;
  /** Runs a read when its turn has come. */
  inTurn?: <T>(read: () => Promise<T>) => Promise<T>;
  limitMs: number;
}

/** Keeps only what `shrink` returns of each entry. The SDKs' own pagers cost several times as much for each. */
export async function followPages<Raw, Entry>(
  first: string,
  { read, inTurn = (now) => now(), limitMs }: Pager,
  shrink: Convert<Raw, Entry | undefined>,
): Promise<Listing<Entry>> {
  const entries: Entry[] = [];
  const progress = new Progress(limitMs);
  const end = (fault?: Fault): Listing<Entry> => ({ entries, fault, pages: progress.links.size });
  for (let link = first; ;) {
    progress.links.add(link);
    const page = await inTurn(() => progress.timed(() => read(link)));
    if (page instanceof Fault) return end(page);
    const { value, nextLink } = page;
    if (!Array.isArray(value) || !value.every(isObject)) return end(badListing('The listing has no list of objects.'));
    const kept = converted(value as Raw[], (entries) => entries.map((entry) => shrink(entry)), 'listing');
    if (kept instanceof Fault) return end(badListing('An entry of the listing lacks its fields.'));
    for (const entry of kept) if (entry !== undefined) entries.push(entry);

    if (nextLink === undefined || nextLink === null || nextLink === '') return end();
    if (typeof nextLink !== 'string') return end(badListing("The link to the listing's next page is not text."));
    progress.count(value);
    const obstacle = progress.obstacleTo(nextLink);
    if (obstacle) return end(badListing(obstacle));
    link = nextLink;
  }
}
