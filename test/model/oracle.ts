/** What a policy asks for, worked out from the history's own data. It imports nothing from the product. */
import { FIXED_GROUP, SUBSCRIPTIONS, VAULTS, type Rule } from './histories.ts';

export interface Machine {
  /** Its place in `MACHINES`, which a move does not change. */
  number: number;
  id: string;
  group: string;
  tier?: string;
  principal?: string;
}

export interface Want {
  grant: string;
  principalId: string;
  role: string;
  scope: string;
  condition: string | null;
}

export const grantOf = ({ principalId, role, scope }: Pick<Want, 'principalId' | 'role' | 'scope'>) =>
  `${principalId} ${role} on ${scope.toLowerCase()}`;

export function wantsOf(rules: readonly Rule[], { group, tier, principal }: Machine): Want[] {
  if (!principal || !tier) return [];
  const isIn = {
    anywhere: true,
    webGroups: /\/web-.$/i.test(group),
    firstSubscription: group.startsWith(SUBSCRIPTIONS[0]),
  };
  const scopes = {
    ownGroup: group,
    fixedGroup: FIXED_GROUP,
    fixedVault: `${VAULTS}/kv-web`,
    vaultOfTier: `${VAULTS}/kv-${tier}`,
  };
  return rules
    .filter(({ where, tiers }) => isIn[where] && tiers.some((each) => each === tier))
    .map(({ role, target, condition = null }) => {
      const want = { principalId: principal, role, scope: scopes[target], condition };
      return { ...want, grant: grantOf(want) };
    });
}

/** For each grant, the conditions that it is wanted under. More than one is a conflict. */
export function conditionsByGrant(rules: readonly Rule[], machines: Machine[]) {
  const wanted = new Map<string, Set<string | null>>();
  for (const { grant, condition } of machines.flatMap((machine) => wantsOf(rules, machine)))
    wanted.set(grant, (wanted.get(grant) ?? new Set<string | null>()).add(condition));
  return wanted;
}
