/** Finds out which targets of the grants still to be made do not exist, in as few reads as it can. */
import type { Arm } from '../../../azure/arm.ts';
import { listIds } from '../../../azure/discovery.ts';
import type { Fault } from '../../../azure/fault.ts';
import { groupOf, keyOf, rootOf, tryScope } from '../../../azure/ids.ts';
import { readTarget } from '../../../azure/resources.ts';
import { groupBy } from '../../../group-by.ts';
import type { Context } from '../../context.ts';
import { worthListing } from '../../observe/cost.ts';
import { gather } from '../../observe/stragglers.ts';
import { tripleFor, type Current } from './current.ts';

/** With fewer grants than this on a target, the writes themselves are the cheapest probe. */
const WRITES_WORTH_A_PROBE = 3;

/** Returns the targets that no listing vouches for. A listing may lag, so it can only show that one is there. */
async function unlisted(arm: Arm, scopes: string[]): Promise<string[]> {
  const typeOf = (scope: string): string | undefined => {
    const parsed = tryScope(scope);
    return typeof parsed === 'string' ? undefined : parsed.armType;
  };
  const alike = groupBy(scopes, (scope) => keyOf(`${rootOf(scope)} ${typeOf(scope)}`));
  const doubts = Array.from(alike.values(), async (some) => {
    if (!worthListing(some.length)) return some;
    const listed = new Set((await listIds(arm, rootOf(some[0]), typeOf(some[0]))).entries);
    return some.filter((scope) => !listed.has(keyOf(scope)));
  });
  return (await Promise.all(doubts)).flat();
}

/** Returns the faults that prove some of these absent, by the target's key. */
export async function absentAmong(arm: Arm, scopes: string[]): Promise<Map<string, Fault>> {
  const faults = new Map<string, Fault>();
  const probes = (await unlisted(arm, scopes)).map(async (scope) => {
    const fault = await readTarget(arm, scope);
    if (fault) faults.set(keyOf(scope), fault);
  });
  await Promise.all(probes);
  return faults;
}

export function missingTargets({ arm, input, partition }: Context): (current: Current) => Promise<Current> {
  const probed = new Set<string>();
  const faults = new Map<string, Fault>();
  // A plan makes no write that could tell, and a retry has already been told once.
  const always = input.dryRun || !input.state.hurried;
  return async (current) => {
    const { desired, assignments, roles, covers } = current;
    const doubtful = desired.grants.filter((grant) => {
      const { scope, resource } = grant;
      if (assignments.has(tripleFor(grant, roles) ?? '') || !covers(grant)) return false;
      return !probed.has(keyOf(scope)) && ![rootOf(scope), resource.key, groupOf(resource.key)].includes(keyOf(scope));
    });
    const targets = groupBy(doubtful, ({ scope }) => keyOf(scope));
    if (!always && targets.size > 0) for (const { scope } of assignments.values()) targets.delete(keyOf(scope));
    const scopes = [...targets.values()]
      .filter((grants) => always || grants.length >= WRITES_WORTH_A_PROBE)
      .map(([{ scope }]) => scope);
    for (const scope of scopes) probed.add(keyOf(scope));
    const reads = Array.from(groupBy(scopes, rootOf), ([root, some]) => ({
      own: root === partition.root,
      read: absentAmong(arm, some),
    }));
    for (const found of await gather(input.state.hurried, reads, new Map<string, Fault>()))
      for (const [key, fault] of found) faults.set(key, fault);
    return { ...current, missingTargets: faults };
  };
}
