/** How the app stands, from what its entities hold. */
import type { Brake } from '../reconcile/guard/brake.ts';
import type { Hold } from '../reconcile/guard/holds.ts';
import { remedyFor } from '../reconcile/guard/remedy.ts';
import { BRAKE } from './brake.ts';
import { GATE, type Gate, type LastSweep } from './gate.ts';

export interface Standing {
  lastSweep?: LastSweep;
  countedAt?: string;
  held: (Pick<Hold, 'rule' | 'cause' | 'reason' | 'resources' | 'places'> & {
    since: string;
    resourceIds: string[];
    formerIds: string[];
    remedy: string;
  })[];
}

/** `readEntity` returns nothing for an entity that does not exist yet. */
export async function statusOf(readEntity: (name: string, key: string) => Promise<unknown>): Promise<Standing> {
  const entities = await Promise.all([readEntity(GATE.name, GATE.sweep), readEntity(BRAKE.name, BRAKE.key)]);
  const [gate, brake] = entities as [Gate | undefined, Brake | undefined];
  const held = (brake?.holds ?? [])
    .filter(({ dormant }) => !dormant)
    .map((hold) => {
      const { rule, cause, reason, resources, keys: resourceIds, formerKeys: formerIds = [], places } = hold;
      return {
        rule,
        since: new Date(hold.since).toISOString(),
        cause,
        reason,
        resources,
        resourceIds,
        formerIds,
        places,
        remedy: remedyFor(hold),
      };
    });
  const countedAt = brake?.countedAt === undefined ? undefined : new Date(brake.countedAt).toISOString();
  return { lastSweep: gate?.last, countedAt, held };
}
