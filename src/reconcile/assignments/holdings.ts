/** Who holds what, for `list` and `explain`. */
import type { Arm } from '../../azure/arm.ts';
import { Fault } from '../../azure/fault.ts';
import type { Policy } from '../../policy/model.ts';
import type { Finding } from '../change.ts';
import type { Places } from '../places.ts';
import { Catalogue } from '../roles/catalogue.ts';
import { listRoots } from './listing.ts';

export interface Holding {
  /** Absent from others' assignments, and from ours whose description was overwritten. */
  resource?: string;
  rule?: string;
  principal: string;
  role: string;
  roleId: string;
  scope: string;
  condition?: string;
  name: string;
  ours: boolean;
}

/** All of this owner's assignments or, given a principal, all of anyone's to it. */
export async function readHoldings(
  arm: Arm,
  policy: Policy,
  places: Places,
  principal?: string,
): Promise<{ holdings: Holding[]; findings: Finding[] }> {
  const listed = await listRoots(arm, policy, places, { principal });
  const rows = [...listed.rows.values()].filter((row) =>
    principal ? row.principal === principal : row.whose === 'ours',
  );
  const roles = await new Catalogue(arm, policy).resolveAll(rows);
  const holdings = rows.map(({ resource, rule, principal, role: roleId, scope, condition, name, whose }) => {
    const role = roles.get(roleId);
    return {
      resource: resource?.id,
      rule,
      principal,
      role: !role || role instanceof Fault ? roleId : role.name,
      roleId,
      scope,
      condition,
      name,
      ours: whose === 'ours',
    };
  });
  const ordered = holdings.map((holding) => ({
    holding,
    key: `${holding.resource} ${holding.role} ${holding.scope}`.toLowerCase(),
  }));
  ordered.sort((a, b) => (a.key < b.key ? -1 : 1));
  return { holdings: ordered.map(({ holding }) => holding), findings: [...places.findings, ...listed.findings] };
}
