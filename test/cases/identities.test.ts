/** User-assigned identities, which outlive the clusters that use them. */
import { expect, test } from 'vitest';
import { cluster } from '../rigs/devops.ts';
import { SUB, SUB2, WEB } from '../rigs/tenant.ts';
import { BOTH, codes, FORBIDDEN, identity, rule, SECRETS, useEstate } from './estate.ts';

const { sim, app, policy, rules, establish, holding, retag } = useEstate();
const CLUSTERS = rule('planes', { ...SECRETS, identity: 'controlPlane' }, { types: 'managedCluster', tags: WEB.tags });

test('a quarantined one loses its grants, though a cluster in an unreadable subscription may use it', async () => {
  rules(rule('web', BOTH, { types: 'userAssignedIdentity' }), CLUSTERS);
  const one = sim.put(identity('one'), WEB);
  await establish();
  sim.fault({ path: ({ path }) => path.startsWith(SUB2), ...FORBIDDEN });
  retag([one], { ...WEB.tags, 'rolecall-quarantine': '' });
  await app.deliver();
  expect(holding([one], [])).toBe(1);
});

test('the brake counts clusters that put theirs aside for another', async () => {
  policy({ scopes: [SUB], maxRevoke: 2, rules: [CLUSTERS] });
  const former = ['a', 'b', 'c'].map((name) => sim.put(identity(name)));
  const clusters = former.map(({ id }, index) => sim.put(cluster(`k${index}`), { ...WEB, userAssigned: [id] }));
  await establish();
  const userAssigned = [sim.put(identity('next')).id];
  for (const { id } of clusters) sim.put(id, { userAssigned });
  await app.deliver();
  expect(codes(await app.sweep())).toContain('BrakeHeld');
  expect(holding(former, [SECRETS])).toBe(3);
});
