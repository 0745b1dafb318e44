/** The entity that knows which passes have begun to revoke. One that finds itself here is the repeat of one that died. */
import type { EntityContext } from 'durable-functions';

export const REVOKING = { name: 'revoking', key: 'shared' };

/** A pass is repeated within minutes, and the brake keeps revocations few. */
const PASSES_KEPT = 500;

export function revoking({ df }: EntityContext<string[]>): void {
  df.setState([...(df.getState(() => []) ?? []), df.getInput() as string].slice(-PASSES_KEPT));
}
