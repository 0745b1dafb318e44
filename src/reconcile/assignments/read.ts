/** Reads all that the assignment planner needs. */
import type { Assignment } from '../../azure/assignments.ts';
import type { Fault } from '../../azure/fault.ts';
import { keyOf, rootOf } from '../../azure/ids.ts';
import { fixedRoots } from '../../policy/placeholders.ts';
import type { Round } from '../kind.ts';
import type { Resolved } from '../roles/catalogue.ts';
import { claimShelves, listedHolders } from './claims.ts';
import { Journal } from './journal.ts';
import { listRoots, type Listed } from './listing.ts';
import { toRow, tripleOf, type Row } from './ownership.ts';
import { Refusals } from './refusals.ts';
import { missingTargets } from './targets.ts';
import { askedOf, type Ask, type Asked } from './wants.ts';

export interface Observed extends Omit<Asked, 'findings'>, Listed {
  /** By the lower-case name or GUID that was looked up. */
  roles: Map<string, Resolved>;
  /** Our assignments that belong to this round, and that nothing asks for. */
  unwanted: Row[];
  /** By the target's key. */
  missingTargets: Map<string, Fault>;
  /** The journal's count when the listings began. */
  listedAt: number;
  refusals: Refusals;
}

function tripleFor({ scope, principal, grant }: Ask, roles: Observed['roles']): string | undefined {
  const role = roles.get(keyOf(grant.role));
  return role && 'guid' in role ? tripleOf({ scope, principal, role: role.guid }) : undefined;
}

/** Where the named resources could hold assignments under this policy. A sweep looks everywhere. */
function rootsToList({ estate, input }: Round): string[] | undefined {
  if (!estate.named || input.intent === 'destroy') return undefined;
  const ids = [...estate.named.values()].filter(({ id }) => input.approved || estate.within(id) === 'yes');
  const targets = [...new Set(ids.flatMap((id) => estate.rulesNear(id)))].flatMap(fixedRoots);
  return [
    ...ids.map(({ id }) => rootOf(id)),
    ...targets.filter((root) => estate.places.roots.has(root)),
    ...(input.alsoIn ?? []),
  ];
}

export async function read(round: Round): Promise<Observed> {
  const { arm, policy, estate, input, catalogue } = round;
  const journal = Journal.of(arm.clients);
  const listedAt = journal.serial;
  const roles: Observed['roles'] = new Map();
  const ask = async (): Promise<Asked> => {
    const fresh = askedOf(estate);
    await catalogue.resolveAll(
      fresh.asks.map(({ grant, scope }) => ({ role: grant.role, scope })),
      roles,
    );
    return fresh;
  };
  let [listed, asked] = await Promise.all([
    listRoots(arm, policy, estate.places, { roots: rootsToList(round), thorough: input.intent === 'destroy' }),
    estate.loaded.then(ask),
  ]);
  const { rows } = listed;

  const inRound = (row: Row): boolean =>
    !estate.named ||
    input.intent === 'destroy' ||
    asked.holders.has(row.principal) ||
    estate.named.has(row.resource?.key ?? '');
  const unwantedRows = (): Row[] => {
    const wanted = new Set(asked.asks.map((each) => tripleFor(each, roles)));
    return [...rows.values()].filter((row) => row.whose === 'ours' && !wanted.has(row.triple) && inRound(row));
  };
  const cares = (assignment: Assignment): boolean =>
    listed.covers(assignment.scope) && inRound(toRow(policy.owner, assignment));
  for (const [triple, state] of await journal.corrections({ arm, pass: round.memos, listedAt }, rows, cares)) {
    if (state === 'gone') rows.delete(triple);
    else rows.set(triple, toRow(policy.owner, state));
  }

  let unwanted = unwantedRows();
  if (unwanted.length > 0 && input.intent === 'reconcile') {
    await investigate(round, unwanted);
    asked = await ask();
    // Only those investigated: a resource that moves during the new listings may be in none of them.
    const investigated = new Set(unwanted);
    unwanted = unwantedRows().filter((row) => investigated.has(row));
  }
  const missing = asked.asks.filter((each) => !rows.has(tripleFor(each, roles) ?? ''));
  const [faults] = await Promise.all([
    missingTargets(round, input.intent === 'reconcile' ? missing : [], rows.values()),
    // Only for their names.
    catalogue.resolveAll(input.intent === 'adopt' ? [] : unwanted, roles),
  ]);
  return {
    ...asked,
    ...listed,
    findings: [...listed.findings, ...asked.findings],
    roles,
    unwanted,
    missingTargets: faults,
    listedAt,
    refusals: new Refusals(),
  };
}

/** Looks for the resources that unwanted assignments were made for, and for any other that holds their principals. */
async function investigate(round: Round, unwanted: Row[]): Promise<void> {
  const { estate, input } = round;
  await estate.include(unwanted.flatMap(({ resource }) => resource ?? []));
  const shelvesFor = claimShelves(round);
  const removable = ({ scope, resource }: Row): boolean =>
    input.approved || [scope, resource?.id ?? ''].every((id) => estate.within(id) === 'yes');
  // Listed afresh, after the resource was missed: one that moved between two earlier listings would be in neither.
  await estate.inventory.list(
    [...new Set(unwanted.map((row) => (row.resource && removable(row) ? shelvesFor(row, row.resource) : [])))].flat(),
  );
  const claimants = listedHolders(estate.inventory, new Set(unwanted.map(({ principal }) => principal)));
  await estate.include(claimants);
}
