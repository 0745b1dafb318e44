/** Why a resource may get a 403 on one target: which of its grants reach there, and what may still stand in the way. */
import type { Arm } from '../azure/arm.ts';
import { listAssignments, readAssignment, type Assignment } from '../azure/assignments.ts';
import { Fault } from '../azure/fault.ts';
import { isUnder, keyOf, lastSegment } from '../azure/ids.ts';
import { readTarget } from '../azure/resources.ts';
import { readRole } from '../azure/roles.ts';
import { count } from '../plural.ts';
import type { Change } from '../reconcile/change.ts';
import type { Access, Identity } from './access.ts';

/** How long Azure may take to honour a new or changed assignment. */
const PROPAGATION_MS = 10 * 60_000;

export interface Reaching {
  role: string;
  scope: string;
  principal: string;
  name: string;
  rule?: string;
  condition?: string;
  /** When it was made or last changed. */
  since?: string;
  /** Whether it is young enough that Azure may not honour it yet. */
  propagating: boolean;
  /** Sentences on its age, and on what else could still cause a 403. */
  remarks: string[];
}

export interface TargetAccess {
  target: string;
  /** Whether all that could reach it was seen. */
  complete: boolean;
  grants: Reaching[];
  remarks: string[];
}

function ageRemark(ms: number): string {
  const minutes = Math.floor(Math.max(ms, 0) / 60_000);
  if (ms < PROPAGATION_MS)
    return `It was made or changed ${count(minutes, 'minute')} ago, and Azure may take 10 to honour it: try again in ${10 - minutes}.`;
  const [hours, days] = [Math.floor(minutes / 60), Math.floor(minutes / 1440)];
  const age = days > 1 ? count(days, 'day') : hours > 1 ? count(hours, 'hour') : count(minutes, 'minute');
  return `It has stood for ${age}, past the 10 minutes that Azure may take.`;
}

async function describe(arm: Arm, identity: Identity, assignment: Assignment, target: string): Promise<Reaching> {
  const { name, scope, principal, condition, createdAt, updatedAt = createdAt } = assignment;
  const read = await readRole(arm, target, assignment.role);
  const role = read instanceof Fault || read === 'gone' ? undefined : read;
  const holding = identity.holdings.find((each) => each.name === name);
  const ageMs = arm.clients.now() - updatedAt;
  const remarks = [
    !Number.isNaN(ageMs) && ageRemark(ageMs),
    condition && `It applies only under this condition: ${condition.replace(/\s+/g, ' ').trim()}`,
    role?.permissions.every(({ dataActions }) => dataActions.length === 0) &&
      'The role has no data actions, which reading a blob, a secret or a message takes.',
    identity.id && `It is held by ${lastSegment(identity.id)}, so the token must be asked for with that client id.`,
    identity.name === 'kubelet' && "It is held by the cluster's kubelet identity.",
  ];
  return {
    role: role?.name ?? holding?.role ?? assignment.role,
    scope,
    principal,
    name,
    rule: holding?.rule,
    condition,
    since: Number.isNaN(ageMs) ? undefined : new Date(updatedAt).toISOString(),
    propagating: ageMs < PROPAGATION_MS,
    remarks: remarks.filter((remark) => typeof remark === 'string'),
  };
}

/** `planned` are the changes that `apply` would make for the resource. */
export async function accessOn(arm: Arm, target: string, access: Access, planned: Change[]): Promise<TargetAccess> {
  const absence = await readTarget(arm, target);
  if (absence) return { target, complete: false, grants: [], remarks: [`It does not exist (${absence.code}).`] };

  const remarks = new Set<string>();
  let complete = true;
  async function reaching(identity: Identity): Promise<Reaching[]> {
    // Azure lists those at, above and below the target, and so settles which management groups hold it.
    const listing = identity.principal ? await listAssignments(arm, target, [], identity.principal) : undefined;
    if (!listing || listing.fault) {
      complete = false;
      remarks.add(`Not every grant could be seen: ${listing?.fault?.message ?? `${identity.id} could not be read.`}`);
    }
    const read = await Promise.all(
      (listing?.entries ?? []).map(async (row) => access.assignments.get(row.name) ?? (await readAssignment(arm, row))),
    );
    const live = (listing?.entries ?? []).filter((_, index) => read[index] !== 'gone');
    const isInside = ({ scope }: Assignment): boolean => isUnder(scope, target) && keyOf(scope) !== keyOf(target);
    for (const { scope } of live.filter(isInside)) remarks.add(`A grant reaches only a part of it: ${scope}.`);
    return Promise.all(live.filter((row) => !isInside(row)).map((row) => describe(arm, identity, row, target)));
  }
  const grants = (await Promise.all(access.identities.map(reaching))).flat();

  for (const { action, what, scope, rule } of planned) {
    if (action === 'create' && isUnder(target, scope))
      remarks.add(`Rule ${rule} grants ${what} there, which is not assigned yet: \`rolecall apply\` does it now.`);
  }
  remarks.add("Not seen: groups, deny assignments, firewalls, and a vault's access policies.");
  return { target, complete, grants, remarks: [...remarks] };
}
