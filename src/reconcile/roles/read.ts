/** Reads the policy's custom roles as Azure has them and, in a sweep, any of ours that the policy has dropped. */
import { Fault } from '../../azure/fault.ts';
import { keyOf } from '../../azure/ids.ts';
import { listRoles, type Role } from '../../azure/roles.ts';
import type { CustomRole } from '../../policy/model.ts';
import { asNote, findingOf, type Finding } from '../change.ts';
import type { Round } from '../kind.ts';
import { everywhere, softenOutside } from '../places.ts';
import { homeOf, roleGuid } from './mark.ts';

export interface Observed {
  declared: { role: CustomRole; live: Role | 'gone' | Fault }[];
  /** With where each is addressed. */
  dropped: { role: Role; home: string }[];
  findings: Finding[];
}

async function rolesInUse({ estate, policy }: Round): Promise<CustomRole[]> {
  if (!estate.named || policy.roles.length === 0) return policy.roles;
  await estate.loaded;
  const rules = new Set(estate.resources().flatMap((resource) => estate.rulesFor(resource).matched));
  const named = new Set([...rules].flatMap(({ grants }) => grants.map(({ role }) => keyOf(role))));
  return policy.roles.filter(({ name }) => named.has(keyOf(name)));
}

async function listOurs({ arm, policy, estate, input }: Round, findings: Finding[]): Promise<Observed['dropped']> {
  if (input.resourceIds) return [];
  const listings: Role[][] = [];
  async function list(root: string): Promise<void> {
    const { rows, fault } = await listRoles(arm, root, 'type', 'CustomRole');
    listings.push(rows);
    if (!fault) return;
    const finding = findingOf(fault, root, 'No custom role here is deleted, as they could not be listed');
    if (fault.transient) findings.push(softenOutside(estate.places, finding, input.intent === 'destroy'));
    // Roles live at subscriptions and above, where a policy that names only groups has no rights.
    else if (estate.within(root) === 'yes') findings.push(policy.roles.length > 0 ? finding : asNote(finding));
  }
  // Only a person removes what lies outside `scopes`, so the app does not look there.
  if (input.source === 'cli') await everywhere(arm, estate.places, list, findings);
  else await Promise.all(Array.from(estate.places.roots, list));
  return [...new Map(listings.flat().map((role) => [role.guid, role])).values()].flatMap((role) => {
    const home = homeOf(policy.owner, role);
    return home ? { role, home } : [];
  });
}

export async function read(round: Round): Promise<Observed> {
  const { policy, catalogue, input } = round;
  const findings: Finding[] = [];
  if (input.intent === 'adopt') return { declared: [], dropped: [], findings };
  const [ours, inUse] = await Promise.all([
    listOurs(round, findings),
    input.intent === 'destroy' ? [] : rolesInUse(round),
  ]);
  const guids = new Set(inUse.map(({ name }) => roleGuid(policy.owner, name)));
  const declared = await Promise.all(
    inUse.map(async (role) => {
      const live = await catalogue.readOwn(role);
      // A role whose scope has changed is not yet visible at the new one.
      const elsewhere = ours.find((listed) => listed.role.guid === roleGuid(policy.owner, role.name))?.role;
      return { role, live: live === 'gone' || live instanceof Fault ? (elsewhere ?? live) : live };
    }),
  );
  return { declared, dropped: ours.filter(({ role }) => !guids.has(role.guid)), findings };
}
