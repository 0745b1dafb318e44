/** What a run remembers of a server between passes. */
import type { SqlWrite } from '../../../azure/sql.ts';
import type { Context } from '../../context.ts';
import { derivedName } from '../../mark.ts';
import type { DesiredWrite } from './desired.ts';

export interface ServerProgress {
  /** The write that Azure is still carrying out. */
  running?: DesiredWrite & { why: string; url?: string };
  /** The names of the writes that have succeeded. Reads can lag them, and they must not be made twice. */
  done: string[];
}

declare module '../../progress.ts' {
  interface Entries {
    sql: ServerProgress;
  }
}

export const writeName = (write: SqlWrite): string => derivedName(JSON.stringify(write));

export function recall({ progress }: Context, server: string): ServerProgress {
  return progress.table('sql').get(derivedName(server)) ?? { done: [] };
}

export function remember({ progress }: Context, server: string, entry: ServerProgress): void {
  progress.table('sql').set(derivedName(server), entry);
}
