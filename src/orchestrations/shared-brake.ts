/** The entity that holds the hourly allowance of revocations which event runs share. */
import type { EntityContext } from 'durable-functions';

const HOUR_MS = 3_600_000;

export interface SharedBrake {
  /** When each living resource was last let lose access, by key. */
  recent: [key: string, at: number][];
  /** Set once the allowance is passed. Only a sweep lifts it. */
  holding: boolean;
}

const untouched = (): SharedBrake => ({ recent: [], holding: false });

export function afterAsking(state: SharedBrake, keys: string[], max: number, now: number): SharedBrake {
  const recent = new Map(state.recent.filter(([, at]) => now - at < HOUR_MS));
  for (const key of keys) recent.set(key, now);
  return state.holding || recent.size > max ? { ...state, holding: true } : { recent: [...recent], holding: false };
}

export function sharedBrake({ df }: EntityContext<SharedBrake>): void {
  const state = df.getState(untouched) ?? untouched();
  if (df.operationName === 'release') return df.setState(state.holding ? untouched() : state);
  const { keys, max } = df.getInput() as { keys: string[]; max: number };
  const after = afterAsking(state, keys, max, Date.now());
  df.setState(after);
  df.return({ cleared: !after.holding });
}
