/** Grants whose target lies in another subscription than their holder, and sweeps over many subscriptions. */
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { GROUP, SUB, SUB2, vault } from '../rigs/tenant.ts';
import { BOTH, finding, FORBIDDEN, MISTYPED, OTHER_GROUP, PULL, rule, SECRETS, useEstate } from './estate.ts';

const estate = useEstate();
const { sim, app, policy, machines, fleet, holding, retag, touch, run, apply, followRemedy } = estate;

describe('a grant on a vault in a hub subscription', () => {
  const NARROW = { ...SECRETS, scope: vault('kv-hub', `${SUB2}/resourceGroups/hub`) };

  async function edited(scope?: string) {
    const corp = sim.addManagementGroup('corp');
    for (const subscription of [SUB, SUB2]) sim.addSubscription(subscription, corp);
    sim.addResource(NARROW.scope);
    policy({ scopes: [corp], rules: [rule('web', NARROW)] });
    const web = await fleet(2);
    policy({ scopes: [corp], rules: [rule('web', { ...NARROW, scope: scope ?? corp })] });
    return web;
  }

  it('is not widened to the management group by an event that follows the first sweep', async () => {
    const web = await edited();
    touch(web);
    await app.deliver();
    expect(holding(web, [NARROW])).toBe(2);
    expect(await app.sweep()).toMatchObject({ counts: { held: 4 } });
  });

  it('is not widened by an apply for one group', async () => {
    const web = await edited();
    const result = await apply(GROUP);
    expect(holding(web, [NARROW])).toBe(2);
    expect(result).toMatchObject({ code: 1, counts: { held: 4 } });
  });

  it('is not widened while the hub is slow', async () => {
    const web = await edited();
    const answering = sleep(4000);
    sim.intercept(async ({ path }, next) => (path.startsWith(SUB2) ? answering.then(next) : next()));
    expect(await run('apply', '--yes', '--timeout', '20')).toMatchObject({ counts: { create: 0, held: 4 } });
    expect(holding(web, [NARROW])).toBe(2);
  });

  it('is not widened while the hub cannot be read', async () => {
    const web = await edited();
    sim.fault({ path: ({ path }) => path.startsWith(SUB2), ...FORBIDDEN });
    expect(await apply()).toMatchObject({ code: 1, counts: { create: 0 } });
    expect(holding(web, [NARROW])).toBe(2);
  });

  it('is released with its group, though the policy now leads elsewhere', async () => {
    await edited(SECRETS.scope);
    expect(await run('release', '--yes', GROUP)).toMatchObject({ code: 0, counts: { update: 2 } });
  });
});

it('a sweep that grants in every subscription lists each only for its own machines', async () => {
  const scopes = Array.from({ length: 8 }, () => sim.addSubscription());
  for (const subscription of scopes) machines(1, 'web', `${subscription}/resourceGroups/web-a`);
  policy({ scopes, rules: [rule('web', { role: 'Reader', scope: '${resourceGroupId}' })] });
  expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { create: 8 } });
  const listings = sim.requests.filter(({ path }) => path.startsWith(scopes[0]!) && /roleAssignments$/i.test(path));
  expect(listings.length).toBeLessThan(scopes.length);
});

describe('a hold on retagged machines', () => {
  it("has a remedy that leaves the rule's excluded machines alone", async () => {
    const settings = { scopes: [SUB, SUB2], maxRevoke: 3, rules: [rule('web')] };
    const excluded = machines(2, 'web', OTHER_GROUP);
    const web = await fleet(4);
    policy({ ...settings, exclude: [OTHER_GROUP] });
    retag(web);
    await followRemedy(finding(await app.sweep(), 'BrakeHeld'));
    expect(holding(web, [])).toBe(4);
    expect(holding(excluded)).toBe(2);
  });

  it('counts, in the status, only those that are left', async () => {
    const web = await fleet(5);
    policy({ scopes: [SUB, SUB2], maxRevoke: 3, rules: [rule('web')] });
    retag(web);
    await app.deliver();
    retag(web.slice(0, 3), { role: 'web' });
    await app.sweep();
    const status = await fetch(`${app.host.url}/api/status`);
    expect(await status.json()).toMatchObject({ held: [{ rule: 'web', resources: 2 }] });
  });
});

it('a grant that someone deleted comes back while a replacement of another is held', async () => {
  const web = await fleet(1);
  policy({ rules: [rule('web', [PULL, { ...SECRETS, scope: SUB }])] });
  expect(await app.sweep()).toMatchObject({ counts: { held: 2 } });
  sim.deleteAssignment(sim.assignments().find(({ role }) => role === PULL.role)!.name);
  await app.deliver();
  expect(holding(web)).toBe(1);
});

it('the remedy of an apply for one group approves nothing in another', async () => {
  const canaries = machines(4, 'web', OTHER_GROUP);
  const web = await fleet(2);
  policy({ scopes: [SUB, SUB2], rules: [MISTYPED] });
  await followRemedy(finding(await apply(OTHER_GROUP), 'BrakeHeld'));
  expect(holding(canaries, [])).toBe(4);
  expect(holding(web)).toBe(2);
});

it('a plan for a group that no rule reaches any more shows what its machines hold elsewhere', async () => {
  machines(1, 'web', OTHER_GROUP);
  await fleet(2);
  policy({ scopes: [SUB, SUB2], rules: [rule('web', BOTH, { in: GROUP })] });
  expect(await run('plan', '--approve-revocations', OTHER_GROUP)).toMatchObject({ counts: { delete: 2 } });
});

it('a listing that is truly empty is believed, though it once showed an inherited assignment', async () => {
  const corp = sim.addManagementGroup('corp');
  sim.addSubscription(SUB, corp);
  sim.assign({ role: 'Reader', scope: corp, principalId: sim.addPrincipal('User') });
  await app.sweep();
  sim.addSubscription(SUB, sim.addManagementGroup('other'));
  const web = machines(1);
  expect([(await app.sweep()).status, holding(web)]).toEqual(['succeeded', 1]);
});
