/** Reads the policy's custom roles as Azure has them and, in a sweep, any of ours that the policy has dropped. */
import type { Listing } from '../../../azure/arm.ts';
import { Fault, OUT_OF_TIME } from '../../../azure/fault.ts';
import { listCustomRoles, type Role } from '../../../azure/roles.ts';
import type { CustomRole } from '../../../policy/model.ts';
import { asNote, listingFinding, type Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import { roleGuid } from '../../mark.ts';
import { readOutside } from '../../observe/places.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import { gather } from '../../observe/stragglers.ts';
import type { Table } from '../../progress.ts';
import { isSweep, TENANT } from '../../request.ts';
import { rolesInUse } from './desired.ts';
import { addressOf } from './mark.ts';

/** How this run left a role, by its GUID. Reads of a role come and go for a while after a write. */
export interface Written {
  as: 'deleted' | 'widened' | 'final';
  policy: string;
}

declare module '../../progress.ts' {
  interface Entries {
    roles: Written;
  }
}

export const writtenIn = ({ progress }: Context): Table<Written> => progress.table('roles');

export interface Current {
  declared: { role: CustomRole; live: Role | 'gone' | Fault }[];
  /** With where each is addressed. */
  dropped: { role: Role; home: string }[];
  written: ReadonlyMap<string, Written>;
  findings: Finding[];
}

async function listOurs(context: Context): Promise<Pick<Current, 'dropped' | 'findings'>> {
  const { arm, policy, places, input, partition, share } = context;
  if (partition.root !== TENANT || input.within || input.rules) return { dropped: [], findings: [] };
  // Only a person removes what lies outside `scopes`, so the app does not look there.
  const outside =
    input.source === 'cli' ? (await share('outside', (through) => readOutside(through, places))).roots : [];
  const scopes = [...places.roots, ...[...places.roots].flatMap((root) => places.groupsIn(root)), ...outside];
  const reads = scopes.map((scope) => ({ own: false, read: listCustomRoles(arm, scope) }));
  const listings = await gather<Listing<Role>>(input.state.hurried, reads, {
    entries: [],
    fault: OUT_OF_TIME,
    pages: 0,
  });
  const findings = listings.flatMap(({ fault }, index) => {
    const scope = scopes[index] ?? '';
    if (!fault) return [];
    const finding = listingFinding(fault, scope, 'No custom role here is deleted, as they could not be listed');
    if (fault.transient) return places.softened(finding, input.approved !== undefined);
    // A policy that names only groups has no rights above them.
    if (places.within(scope) !== 'yes' || !places.roots.has(scope)) return [];
    return policy.roles.length > 0 ? finding : asNote(finding);
  });
  const dropped = [
    ...new Map(listings.flatMap(({ entries }) => entries).map((role) => [role.guid, role])).values(),
  ].flatMap((role) => {
    const home = addressOf(policy.owner, role);
    return home ? { role, home } : [];
  });
  return { dropped, findings };
}

export function open(context: Context): (snapshot: Snapshot) => Promise<Current> {
  const { policy, catalogue, input } = context;
  const listing = listOurs(context);
  return async (snapshot) => {
    const inUse = rolesInUse(snapshot, isSweep(input));
    const [{ dropped: ours, findings }, ...lives] = await Promise.all([
      listing,
      ...inUse.map((role) => catalogue.readOwn(role)),
    ]);
    const guids = inUse.map(({ name }) => roleGuid(policy.owner, name));
    const declared = inUse.map((role, index) => {
      const live = lives[index] ?? 'gone';
      // A role whose scope has changed is not yet visible at the new one.
      const elsewhere = ours.find((listed) => listed.role.guid === guids[index])?.role;
      return { role, live: live === 'gone' || live instanceof Fault ? (elsewhere ?? live) : live };
    });
    const dropped = ours.filter(({ role }) => !guids.includes(role.guid));
    return { declared, dropped, findings, written: new Map(writtenIn(context).entries()) };
  };
}
