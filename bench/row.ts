import type { Tenant } from './tenant.ts';

export interface Traffic {
  requests: number;
  /** Includes deletes, and those that were throttled. */
  writes: number;
  throttled: number;
}

export interface Measured {
  seconds?: number;
  traffic?: Traffic;
  peakMb?: number;
  /** The largest input or output in any orchestration's history. */
  payloadBytes?: number;
  notes?: string[];
}

/** The least that any client could take, given Resource Manager's latency, pages and buckets. */
export interface Limit {
  seconds?: number;
  requests?: number;
}

export interface Target {
  text: string;
  /** Undefined when it rests on a row that was not run. */
  met: (measured: Measured, limit: Limit, earlier: Map<string, Measured>) => boolean | undefined;
}

export interface Row {
  /** `group/subject`. Rolecall's rows are compared with the peers that ran before them in their group. */
  name: string;
  work: string;
  by: string;
  peer?: boolean;
  slow?: boolean;
  /** Says why it cannot run on this machine. */
  missing?: () => string | undefined;
  limit?: Limit;
  targets?: Target[];
  /** Afterwards the tenant must hold exactly the assignments that it wants. */
  run: (tenant: Tenant) => Promise<Measured>;
}

export interface Outcome {
  row: Row;
  measured: Measured;
}

export const groupOf = ({ name }: Row) => name.split('/')[0];
