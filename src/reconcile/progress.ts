/** What a run keeps of its unfinished writes, from pass to pass. It is small, and holds no secret. */
import type { Change } from './change.ts';

/** The type of each table's entries. A kind declares its own here, from its folder. */
export interface Entries {
  queues: number;
  unconfirmed: { key: string; change: Change };
}

/** Among a pass's changes, `null` deletes an entry. */
export type Progress = { [Name in keyof Entries]?: Record<string, Entries[Name] | null> };

export interface Table<Entry> {
  get: (key: string) => Entry | undefined;
  set: (key: string, entry: Entry) => void;
  /** Returns whether it was there. */
  delete: (key: string) => boolean;
  entries: () => [string, Entry][];
  size: () => number;
}

export function withChanges(progress: Progress, changes: Progress): Progress {
  const names = Object.keys({ ...progress, ...changes }) as (keyof Entries)[];
  const kept = (name: keyof Entries): [string, unknown][] =>
    Object.entries({ ...progress[name], ...changes[name] }).filter(([, entry]) => entry !== null);
  return Object.fromEntries(names.map((name) => [name, Object.fromEntries(kept(name))]));
}

/** Passes run side by side, so each returns only what it changed. */
export class ProgressLog {
  readonly changes: Progress = {};
  private readonly before: Progress;
  private readonly tables: { [Name in keyof Entries]?: Map<string, Entries[Name]> } = {};

  constructor(before: Progress) {
    this.before = before;
  }

  table<Name extends keyof Entries>(name: Name): Table<Entries[Name]> {
    type Entry = Entries[Name];
    const tables: { [Each in Name]?: Map<string, Entry> } = this.tables;
    const entries = (tables[name] ??= new Map(Object.entries(this.before[name] ?? {}) as [string, Entry][]));
    const note = (key: string, entry: Entry | null): void =>
      void Object.assign((this.changes[name] ??= {}), { [key]: entry });
    return {
      get: (key) => entries.get(key),
      entries: () => [...entries],
      size: () => entries.size,
      set(key, entry) {
        entries.set(key, entry);
        note(key, entry);
      },
      delete(key) {
        if (entries.has(key)) note(key, null);
        return entries.delete(key);
      },
    };
  }
}
