/** Machines that move to a subscription where no rule gives them anything. They live, so the brake counts them. */
import { beforeEach, describe, expect, test } from 'vitest';
import { notification } from '../rigs/events.ts';
import { SUB, SUB2 } from '../rigs/tenant.ts';
import { codes, finding, FORBIDDEN, MACHINE_LISTING, rule, useEstate } from './estate.ts';

const { sim, app, policy, machines, establish, holding, held, apply, followRemedy } = useEstate();
const PARKED = `${SUB2}/resourceGroups/parked`;
const OWN = { role: 'Reader', scope: '${resourceGroupId}' };
const holders = (all) => all.filter(({ principalId }) => held(principalId).length > 0).length;
const searches = () => sim.requests.filter(({ path }) => path.startsWith(SUB2) && path.endsWith('/resources')).length;

describe.each([2, 40])('among %i subscriptions', (size) => {
  let [web, others]: [any[], string[]] = [[], []];
  beforeEach(async () => {
    others = Array.from({ length: size - 2 }, () => sim.addSubscription());
    policy({ scopes: [SUB, SUB2, ...others], maxRevoke: 2, rules: [rule('web', OWN)] });
    web = machines(3);
    await establish();
  });

  test('a move of more than maxRevoke is held, by the app and the CLI', async () => {
    for (const { id } of web) sim.move(id, PARKED);
    await app.deliver();
    expect(await apply()).toMatchObject({ code: 1, counts: { held: 3 } });
    expect([holders(web), app.logged('finding').at(-1).code]).toEqual([3, 'BrakeHeld']);
  });

  test('so it is if a notification calls each old id deleted', async () => {
    for (const { id } of web) {
      sim.move(id, PARKED);
      await app.host.sendServiceBus([notification(id, 'Deleted')]);
      await app.host.settled();
    }
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(holders(web)).toBeGreaterThan(0);
  });

  test('deletions that events announce go with no search elsewhere', async () => {
    for (const { id } of web) sim.delete(id);
    await app.deliver();
    expect([holders(web), searches()]).toEqual([0, 0]);
  });

  test('a sweep removes those that none did, and shares its search among subscriptions', async () => {
    const more = others.flatMap((subscription) => machines(1, 'web', `${subscription}/resourceGroups/web-a`));
    await establish();
    for (const { id } of [...web, ...more]) sim.delete(id);
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { delete: size + 1, held: 0 } });
    expect(searches()).toBeLessThan(5);
  });
});

describe('while a subscription that they could have moved to cannot be read', () => {
  async function missing(count: number) {
    policy({ scopes: [SUB, SUB2], maxRevoke: 2, rules: [rule('web', OWN, { in: SUB })] });
    const web = machines(count);
    await establish();
    for (const { id } of web) sim.move(id, PARKED);
    const lists = ({ path }) => path.startsWith(SUB2) && (MACHINE_LISTING.test(path) || path.endsWith('/resources'));
    sim.fault({ path: lists, ...FORBIDDEN });
    return web;
  }

  test('more than maxRevoke keep their grants, and are named, until a person approves', async () => {
    const web = await missing(3);
    const swept = await app.sweep();
    expect(swept.held[0].why).toContain(`moved to ${SUB2}`);
    expect(holders(web)).toBe(3);
    expect([(await followRemedy(finding(swept, 'BrakeHeld'))).code, holding(web, [])]).toEqual([0, 3]);
  });

  test('fewer lose them, as the brake would allow', async () => {
    const web = await missing(2);
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });
});
