/** The entity that lets one sweep run at a time, with at most one more behind it. */
import type { EntityContext } from 'durable-functions';

/** A place lapses if it is not renewed, as when its run was terminated. */
const LEASE_MS = { running: 30 * 60_000, next: 10 * 60_000 };

export type Admission = { turn: 'now' | 'later' } | { turn: 'join'; id: string };

export type Gate = Partial<Record<keyof typeof LEASE_MS, { id: string; until: number }>>;

export function gate({ df }: EntityContext<Gate>): void {
  const now = Date.now();
  const { id } = df.getInput() as { id: string };
  const state = df.getState(() => ({})) ?? {};
  let { running, next } = state;
  if (running && running.until < now) running = undefined;
  if (next && next.until < now) next = undefined;

  if (df.operationName !== 'enter') {
    if (running?.id === id) running = df.operationName === 'renew' ? { id, until: now + LEASE_MS.running } : undefined;
  } else if (next && next.id !== id) {
    // That one has not read anything yet, so it will see whatever this one was asked to look at.
    df.return({ turn: 'join', id: next.id } satisfies Admission);
  } else if (running && running.id !== id) {
    next = { id, until: now + LEASE_MS.next };
    df.return({ turn: 'later' } satisfies Admission);
  } else {
    [running, next] = [{ id, until: now + LEASE_MS.running }, undefined];
    df.return({ turn: 'now' } satisfies Admission);
  }
  df.setState({ running, next });
}
