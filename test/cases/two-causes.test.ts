/** The policy and the resources change at once. Neither may hide what the other did. */
import { describe, expect, it } from 'vitest';
import { SUB, vault } from '../rigs/tenant.ts';
import { BOTH, codes, CONDITION, MISTYPED, PULL, rule, SECRETS, SHARED, useEstate } from './estate.ts';

const { sim, app, policy, rules, fleet, holding, retag } = useEstate();

it("the status counts a policy slip's losses too, under a rule that retags have already held", async () => {
  const web = await fleet(3);
  policy({ maxRevoke: 0, rules: [rule('web')] });
  retag(web.slice(0, 1));
  await app.deliver();
  policy({ maxRevoke: 0, rules: [MISTYPED] });
  await app.sweep();
  expect(await (await fetch(`${app.host.url}/api/status`)).json()).toMatchObject({
    held: [
      { cause: 'resource', resources: 1 },
      { cause: 'policy', resources: 2 },
    ],
  });
});

const either = (grant: unknown, more = {}) => rule('web', grant, { tags: { role: ['web', 'api'], ...more } });

describe.each([
  ['a move', (web) => web.map(({ id }) => sim.move(id, `${SUB}/resourceGroups/web-b`))],
  ['a retag', (web) => retag(web, { role: 'api' })],
])('%s within the rule', (_, change) => {
  it.each([
    ['a mistyped tag', either(BOTH, { env: 'prdo' }), 'BrakeHeld'],
    ['a scope cut short', either([PULL, { ...SECRETS, scope: SUB }]), 'BrakeHeld'],
    ['a target that does not exist', either([PULL, { ...SECRETS, scope: vault('kv-prodd', SHARED) }]), 'NotReplaced'],
  ])('does not let %s through', async (_, slip, code) => {
    rules(either(BOTH));
    const web = await fleet(3);
    rules(slip);
    expect(codes(await app.sweep())).toContain(code);
    change(web);
    await app.deliver();
    expect(codes(await app.sweep())).toContain(code);
    expect(holding(web)).toBe(3);
  });

  it('does not let a lost condition through', async () => {
    rules(either({ ...SECRETS, condition: CONDITION }));
    const web = await fleet(2);
    rules(either(SECRETS));
    change(web);
    await app.deliver();
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(sim.assignments().map(({ condition }) => condition)).toEqual([CONDITION, CONDITION]);
  });
});
