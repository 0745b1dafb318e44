/** What a run remembers of a server between passes. */
import { keyOf } from '../../azure/ids.ts';
import type { SqlWrite } from '../../azure/sql.ts';
import { derivedName } from '../mark.ts';
import type { Want } from './wants.ts';

export interface Progress {
  /** The write that Azure is still carrying out. */
  running?: Want & { why: string; url?: string };
  /** The names of the writes that have succeeded. Reads can lag them, and they must not be made twice. */
  done: string[];
}

const memoKey = (server: string): string => `sql ${derivedName(keyOf(server))}`;

export const writeName = (write: SqlWrite): string => derivedName(JSON.stringify(write));

export function recall(memos: ReadonlyMap<string, string>, server: string): Progress {
  return JSON.parse(memos.get(memoKey(server)) ?? '{"done":[]}') as Progress;
}

export function remember(memos: Map<string, string>, server: string, progress: Progress): void {
  memos.set(memoKey(server), JSON.stringify(progress));
}
