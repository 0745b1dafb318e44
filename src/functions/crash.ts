/**
 * Only the pass that revoked knows to look for another holder of the principal. If it dies, its repeat asks for a sweep:
 *
 *   pass     notes that it revokes      sends the deletion                              dies
 *   other                               the machine moves: its grant is still there
 *   repeat                              finds nothing at the old id, but finds the note
 */
import type { InvocationContext } from '@azure/functions';
import { EntityId, getClient } from 'durable-functions';
import { REVOKING } from '../orchestrations/revoking.ts';
import { digest } from '../reconcile/mark.ts';
import type { Memory } from '../reconcile/observe/memory.ts';
import type { PassInput } from '../reconcile/request.ts';
import { sleep } from '../sleep.ts';

/** One read serves a process for so long. No pass is repeated sooner than 5 seconds after it died. */
const READ_EVERY_MS = 2000;

/** A signal is a queue message, and one that a dying host has taken stays hidden for longer than the pass does. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 500, 500, 500];

export interface CrashWatch {
  diedRevoking: Promise<boolean>;
  beforeRevoking: () => Promise<void>;
}

/** Storage that fails holds up no revocation: the sweep every ten minutes is then what is left. */
export function watchForCrash(context: InvocationContext, memory: Memory, input: PassInput): CrashWatch {
  const [entity, pass] = [new EntityId(REVOKING.name, REVOKING.key), digest(JSON.stringify(input))];
  const read = async (): Promise<string[]> =>
    (await getClient(context).readEntityState<string[]>(entity)).entityState ?? [];
  async function note(): Promise<void> {
    await getClient(context).signalEntity(entity, 'note', pass);
    for (const pause of PAUSES_MS) {
      await sleep(pause);
      if ((await read()).includes(pass)) return;
    }
  }
  const diedRevoking = memory.shared(`revoking ${Math.floor(Date.now() / READ_EVERY_MS)}`, read).then(
    (passes) => passes.includes(pass),
    () => false,
  );
  let noted: Promise<void> | undefined;
  // After the read, or the pass could find its own note.
  return { diedRevoking, beforeRevoking: () => (noted ??= diedRevoking.then(note).catch(() => undefined)) };
}
