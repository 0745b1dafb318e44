/** Edits a history's rules, writes them as a policy file, and loads it as the product does. */
import { parsePolicy } from '../../src/policy/load.ts';
import {
  CONDITIONS,
  FIXED_GROUP,
  ROLES,
  SUBSCRIPTIONS,
  VAULT_GROUP,
  VAULTS,
  type Action,
  type Rule,
} from './histories.ts';

const PLACES = {
  anywhere: SUBSCRIPTIONS,
  webGroups: '/subscriptions/*/resourceGroups/web-*',
  firstSubscription: SUBSCRIPTIONS[0],
};
const SCOPES = {
  ownGroup: '${resourceGroupId}',
  fixedGroup: FIXED_GROUP,
  fixedVault: `${VAULTS}/kv-web`,
  vaultGroup: VAULT_GROUP,
  vaultOfTier: `${VAULTS}/kv-\${tags.tier}`,
};

export function afterSlip(rules: readonly Rule[], { which, kind }: Extract<Action, { does: 'slip' }>): Rule[] {
  return rules.flatMap((rule, index) => {
    if (index !== which % rules.length) return rule;
    const edits: Record<typeof kind, Partial<Rule> | undefined> = {
      tagTypo: { tiers: ['wbe'] },
      renamedTagTypo: { name: `${rule.name}-new`, tiers: ['wbe'] },
      renamedAndMisaimed: { name: `${rule.name}-new`, tiers: ['website'] },
      scopeCutShort: { target: 'vaultGroup' },
      conditionLost: { condition: undefined },
      otherCondition: { condition: CONDITIONS.find((each) => each !== rule.condition) },
      otherRole: { role: ROLES.find((each) => each !== rule.role) },
      otherTarget: { target: rule.target === 'fixedVault' ? 'fixedGroup' : 'fixedVault' },
      removed: undefined,
    };
    return edits[kind] ? { ...rule, ...edits[kind] } : [];
  });
}

export function policyOf(rules: readonly Rule[], maxRevoke: number, forClusters: boolean) {
  const file = {
    version: 1,
    owner: 'model-1a2b',
    maxRevoke,
    scopes: SUBSCRIPTIONS,
    rules: rules.map(({ name, where, tiers, role, target, condition }) => ({
      name,
      match: { in: PLACES[where], tags: { tier: tiers }, types: forClusters ? 'managedCluster' : undefined },
      grant: { role, scope: SCOPES[target], condition, identity: forClusters ? 'controlPlane' : undefined },
    })),
  };
  return parsePolicy(Buffer.from(JSON.stringify(file)), 'rolecall.json');
}
