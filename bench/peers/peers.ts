import type { Measured } from '../row.ts';
import type { Machine, Tenant } from '../tenant.ts';
import { capz } from './capz.ts';
import { missingOpenTofu, prepareOpenTofu } from './opentofu.ts';

export interface Peer {
  subject: string;
  by: string;
  workers: number;
  slow?: boolean;
  missing?: () => string | undefined;
  /** Returns a function that brings the machines up to date, with that many workers. */
  prepare: (tenant: Tenant, machines: Machine[]) => Promise<(workers: number) => Promise<Measured | void>>;
}

export const capzWith = (workers: number): Peer => ({
  subject: `capz-${workers}`,
  by: `CAPZ's pattern, ${workers} workers`,
  workers,
  prepare: async (tenant, machines) => (count) => capz(tenant, machines, count),
});

export const openTofuWith = (workers: number): Peer => ({
  subject: `opentofu-${workers}`,
  by: `OpenTofu, ${workers} workers`,
  workers,
  missing: missingOpenTofu,
  prepare: prepareOpenTofu,
});

export const rowOf = (group: string, { subject, by, slow, missing }: Peer) => ({
  name: `${group}/${subject}`,
  by,
  peer: true,
  slow,
  missing,
});
