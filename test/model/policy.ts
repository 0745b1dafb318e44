/** Writes a history's rules as a policy file, and loads it as the product does. */
import { parsePolicy } from '../../src/policy/load.ts';
import { FIXED_GROUP, SUBSCRIPTIONS, VAULTS, type Rule } from './histories.ts';

const PLACES = {
  anywhere: SUBSCRIPTIONS,
  webGroups: '/subscriptions/*/resourceGroups/web-*',
  firstSubscription: SUBSCRIPTIONS[0],
};
const SCOPES = {
  ownGroup: '${resourceGroupId}',
  fixedGroup: FIXED_GROUP,
  fixedVault: `${VAULTS}/kv-web`,
  vaultOfTier: `${VAULTS}/kv-\${tags.tier}`,
};

export function policyOf(rules: readonly Rule[], maxRevoke: number, forClusters: boolean) {
  const file = {
    version: 1,
    owner: 'model-1a2b',
    maxRevoke,
    scopes: SUBSCRIPTIONS,
    rules: rules.map(({ where, tiers, role, target, condition }, index) => ({
      name: `rule-${index}`,
      match: { in: PLACES[where], tags: { tier: tiers }, types: forClusters ? 'managedCluster' : undefined },
      grant: { role, scope: SCOPES[target], condition, identity: forClusters ? 'controlPlane' : undefined },
    })),
  };
  return parsePolicy(Buffer.from(JSON.stringify(file)), 'rolecall.json');
}
