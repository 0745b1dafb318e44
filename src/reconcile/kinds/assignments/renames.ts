/**
 * A rule that is renamed or merged into another, and aimed wrongly in the same edit, looks like one that was removed,
 * which needs no approval on a small fleet. A new rule with the same grant gives it away, and so does a typo. Pure.
 */
import { keyOf } from '../../../azure/ids.ts';
import { isLiving } from '../../../azure/resources.ts';
import { ruleNamed } from '../../../policy/match.ts';
import type { Rule } from '../../../policy/model.ts';
import { tryFill } from '../../../policy/placeholders.ts';
import { typoIn } from '../../../policy/typos.ts';
import { KEYS_KEPT } from '../../guard/losses.ts';
import type { Lead } from '../../observe/leads.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import type { Removal } from '../kind.ts';
import type { CurrentAssignment } from './ownership.ts';
import { laterPeers } from './peers.ts';
import type { Successors } from './successors.ts';

/** Returns a test that names the rules which may be the assignment's own under a new name, and do not match its holder. */
export function renameTest(
  snapshot: Snapshot,
  related: Successors,
): (old: CurrentAssignment, removal: Removal) => string[] {
  const { policy } = snapshot;
  const later = new Map<string, Rule[]>();
  return (old, { resource, heir }) => {
    const { mark, role, scope } = old;
    const holder = [resource && snapshot.reading(resource), heir].find(isLiving);
    if (!mark?.fields.rule || ruleNamed(policy, mark.fields.rule) || !holder) return [];
    const alike = ({ grants }: Rule): Rule['grants'] => grants.filter((grant) => related.sameRole({ grant }, old));
    const key = `${role} ${mark.fields.peers} ${mark.fields.rule}`;
    if (!later.has(key))
      later.set(
        key,
        laterPeers(
          policy.rules.filter((rule) => alike(rule).length > 0),
          mark,
        ),
      );
    const { matched } = snapshot.rulesFor(holder);
    // One wrong value in `each` changes name, match and target together.
    const givesSame = (rule: Rule): boolean =>
      rule.fromEach ?? alike(rule).some((grant) => keyOf(tryFill(grant.scope, holder, rule) ?? scope) === keyOf(scope));
    const renamed = later.get(key)?.filter((rule) => !matched.includes(rule) && givesSame(rule)) ?? [];
    return renamed.slice(0, KEYS_KEPT).map(({ name }) => name);
  };
}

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
