/**
 * A rule that is renamed and mistyped at once looks like one that was removed, which needs no approval on a small
 * fleet. The typo gives it away. Pure.
 */
import { isLiving } from '../../../azure/resources.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { typoIn } from '../../../policy/typos.ts';
import type { Lead } from '../../observe/leads.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { CurrentAssignment } from './ownership.ts';
import type { Successors } from './successors.ts';

/** Each holder is tried against every rule that gives its role. Past `maxRevoke` of them the brake holds anyway. */
const MOST_TRIED = 100;

/** Returns a test that names the typo, if a rule would give the assignment's role to its holder but for one. */
export function typoTest(
  snapshot: Snapshot,
  related: Successors,
): (old: CurrentAssignment, lead: Lead) => string | undefined {
  const { policy, places, resources } = snapshot;
  const tried = new Set<string>();
  const found = new Map<string | undefined, string>();
  return (old, lead) => {
    const name = old.mark?.fields.rule;
    const holder = lead.resource && snapshot.reading(lead.resource);
    if (ruleNamed(policy, name) || !isLiving(holder)) return undefined;
    const enough = tried.size > Math.min(policy.maxRevoke, MOST_TRIED) && !tried.has(holder.key);
    if (found.has(name) || enough) return found.get(name);
    tried.add(holder.key);
    const { matched } = snapshot.rulesFor(holder);
    for (const rule of places.reachOf(homeOf(holder)).rules) {
      if (matched.includes(rule) || !rule.grants.some((grant) => related.sameRole({ grant }, old))) continue;
      const typo = typoIn(policy, rule, holder, resources, places.hierarchy);
      if (!typo) continue;
      const [typed, actual] = [typo.typed, typo.actual].map((text) => JSON.stringify(text));
      found.set(
        name,
        `rule ${rule.name} gives the same role, and may be mistyped: it has ${typed} where ${holder.name} has ${actual}`,
      );
      break;
    }
    return found.get(name);
  };
}
