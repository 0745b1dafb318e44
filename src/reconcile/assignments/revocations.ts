/** Plans the removal of our assignments that nothing asks for, where the evidence allows it. Pure. */
import { Fault } from '../../azure/fault.ts';
import { keyOf } from '../../azure/ids.ts';
import type { Plan } from '../change.ts';
import { judge, untilApproved, type Ruling } from '../evidence.ts';
import type { View } from '../kind.ts';
import { claimShelves } from './claims.ts';
import { changeOf, type Detail } from './detail.ts';
import type { Row } from './ownership.ts';
import type { Observed } from './read.ts';
import { principalsOf, type Ask } from './wants.ts';

function byPrincipal(asks: Ask[]): Map<string, Ask[]> {
  const groups = new Map<string, Ask[]>();
  for (const ask of asks) groups.set(ask.principal, [...(groups.get(ask.principal) ?? []), ask]);
  return groups;
}

/** Whether the ask could be what the assignment is meant to become. */
const mayReplace = ({ rule, scope }: Ask, row: Row): boolean =>
  rule.name === row.rule || keyOf(scope) === keyOf(row.scope);

/** `unmet` are the asks that could not be planned, for an unresolved or refused role or a failed listing. */
export function planRevocations(view: View, observed: Observed, unmet: Ask[], planned: Plan<Detail>): void {
  const { estate } = view;
  const roleOf = (name: string): { name: string; guid?: string; absent?: boolean } => {
    const role = observed.roles.get(keyOf(name));
    return !role || role instanceof Fault ? { name } : role;
  };
  const blocked = byPrincipal(unmet);
  const awaiting = byPrincipal(observed.asks.filter(({ grant }) => roleOf(grant.role).absent));
  const shelvesFor = claimShelves(view);

  function rule(row: Row, label: string): Ruling {
    if (view.input.intent === 'destroy') return { why: 'everything of this owner is being removed' };
    if (observed.unsure.has(row.principal) || blocked.get(row.principal)?.some((ask) => mayReplace(ask, row)))
      return { keep: [] };
    const resource = row.resource ?? observed.holders.get(row.principal);
    if (!resource) {
      const blind = estate.places.findings.length + estate.findings(undefined, () => false).length > 0;
      return blind
        ? { keep: [] }
        : untilApproved(view, row.scope, label, 'its description was overwritten and no resource has its principal');
    }
    const ruling = judge(view, {
      label,
      resource,
      target: row.scope,
      createdAt: row.createdAt,
      belongsTo: (living) => principalsOf(living).includes(row.principal),
    });
    if ('keep' in ruling) return ruling;
    const shelves = shelvesFor(row, resource);
    const unsearched = shelves.filter(
      (shelf) => !estate.inventory.listingOf(shelf) || estate.inventory.listingOf(shelf)?.fault,
    );
    // An unreadable management group could hold the subscription that it moved to.
    const hidden = ruling.evidence !== 'unwanted' && estate.places.findings.some(({ level }) => level !== 'note');
    return unsearched.length > 0 || hidden
      ? { keep: unsearched.flatMap((shelf) => estate.listingFailure(shelf) ?? []) }
      : ruling;
  }

  for (const row of observed.unwanted) {
    const role = roleOf(row.role).name;
    const ruling = rule(row, `${role} on ${row.scope}`);
    if ('keep' in ruling) {
      planned.findings.push(...ruling.keep);
      continue;
    }
    const holder = observed.holders.get(row.principal)?.id;
    const resource = row.resource?.id ?? holder ?? row.scope;
    const replacements = awaiting.get(row.principal)?.filter((ask) => mayReplace(ask, row)) ?? [];
    planned.steps.push({
      stage: 'revoke',
      evidence: ruling.evidence,
      successor: holder,
      change: changeOf('delete', row, { resource, role, rule: row.rule, why: ruling.why }),
      detail: { assignment: row, awaitedRoles: replacements.flatMap(({ grant }) => roleOf(grant.role).guid ?? []) },
    });
  }
}
