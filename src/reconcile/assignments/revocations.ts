/** Plans the removal of our assignments that nothing asks for, where the evidence allows it. Pure. */
import { Fault } from '../../azure/fault.ts';
import { keyOf } from '../../azure/ids.ts';
import { findingOf, type Plan } from '../change.ts';
import { judge, untilApproved, type Ruling } from '../evidence.ts';
import type { View } from '../kind.ts';
import { claimShelves, holds, unconfirmedHolders } from './claims.ts';
import { changeOf, type Detail } from './detail.ts';
import type { Row } from './ownership.ts';
import type { Observed } from './read.ts';
import type { Ask } from './wants.ts';

function byPrincipal(asks: Ask[]): Map<string, Ask[]> {
  const groups = new Map<string, Ask[]>();
  for (const ask of asks) groups.set(ask.principal, [...(groups.get(ask.principal) ?? []), ask]);
  return groups;
}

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
  const unconfirmed = unconfirmedHolders(view);

  /** Whether the ask could be what the assignment is meant to become. */
  function mayReplace(ask: Ask, row: Row): boolean {
    const { resource, principal } = row;
    const onlyShares =
      resource && resource.key !== ask.resource.key && holds(estate.inventory.find(resource), principal);
    return keyOf(ask.scope) === keyOf(row.scope) || (ask.rule.name === row.rule && !onlyShares);
  }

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
      belongsTo: (living) => holds(living, row.principal),
    });
    if ('keep' in ruling) return ruling;
    const doubt = unconfirmed.get(row.principal);
    if (doubt) {
      const sighting = estate.inventory.find(doubt);
      const stays = `${label} stays, as ${doubt.id} is listed with its principal`;
      return {
        keep: [
          sighting instanceof Fault
            ? findingOf(sighting, resource.id, `${stays} and could not be read`)
            : { level: 'note', resource: resource.id, code: 'ListingDisagrees', message: `${stays}.` },
        ],
      };
    }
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
