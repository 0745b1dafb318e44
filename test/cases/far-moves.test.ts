/** Machines that move to a subscription where no rule gives them anything. They live, so the brake counts them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeEach, describe, expect, test } from 'vitest';
import { notification } from '../rigs/events.ts';
import { SUB, SUB2, vm } from '../rigs/tenant.ts';
import {
  codes,
  finding,
  FORBIDDEN,
  HOUR,
  MACHINE_LISTING,
  PULL,
  rule,
  THROTTLED,
  UNAVAILABLE,
  useEstate,
} from './estate.ts';

const { sim, app, policy, machines, establish, holding, held, retag, apply, followRemedy } = useEstate();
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

  test("so they do beside another machine's notification", async () => {
    sim.delete(web[0].id);
    await app.host.sendServiceBus([...app.takeEvents(), notification(vm('other'), 'Deleted')]);
    await app.host.settled();
    expect([holders(web), searches()]).toEqual([2, 0]);
  });

  test('a sweep removes those that none did, and shares its search among subscriptions', async () => {
    const more = others.flatMap((subscription) => machines(1, 'web', `${subscription}/resourceGroups/web-a`));
    await establish();
    for (const { id } of [...web, ...more]) sim.delete(id);
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { delete: size + 1, held: 0 } });
    expect(searches()).toBeLessThan(5);
  });
});

describe('while the subscription that they have moved to cannot be listed', () => {
  const lists = ({ path }) => path.startsWith(SUB2) && (MACHINE_LISTING.test(path) || path.endsWith('/resources'));
  async function moved(count: number) {
    policy({ scopes: [SUB, SUB2], maxRevoke: 2, rules: [rule('web', OWN, { in: SUB })] });
    const web = machines(count);
    await establish();
    for (const { id } of web) sim.move(id, PARKED);
    return web;
  }

  test('more than maxRevoke keep their grants, and are named, until a person approves', async () => {
    const web = await moved(3);
    sim.fault({ path: lists, ...UNAVAILABLE });
    const swept = await app.sweep();
    expect([holders(web), swept.held[0].why]).toEqual([3, expect.stringContaining(`moved to ${SUB2}`)]);
    expect([(await followRemedy(finding(swept, 'BrakeHeld'))).code, holding(web, [])]).toEqual([0, 3]);
  });

  test.each([
    ['fewer lose them, as the brake would allow', 2, UNAVAILABLE],
    ['any number count as deleted if we may not look there', 3, FORBIDDEN],
  ])('%s', async (_, count, fault) => {
    const web = await moved(count);
    sim.fault({ path: lists, ...fault });
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });

  test.each([UNAVAILABLE, FORBIDDEN])('a hold on them stays, at a $status', async (fault) => {
    const web = await moved(3);
    await app.deliver();
    sim.fault({ path: ({ path }) => path.startsWith(SUB2), ...fault });
    await app.reconcile(web[0].id);
    await app.sweep();
    expect(holders(web)).toBe(3);
  });
});

describe.each([
  ['an excluded group', { scopes: [SUB, SUB2], exclude: [PARKED] }],
  ['a subscription outside `scopes`', { scopes: [SUB] }],
])('a move to %s', (_, top) => {
  test.each([
    ['takes the grants of a few', 2, 0],
    ['is held for more, until it is approved', 3, 3],
  ])('%s', async (_, count, left) => {
    policy({ ...top, maxRevoke: 2, rules: [rule('web', OWN)] });
    const web = machines(count);
    await establish();
    for (const { id } of web) sim.move(id, PARKED);
    await app.deliver();
    const hold = finding(await app.sweep(), 'BrakeHeld');
    expect(holders(web)).toBe(left);
    if (hold) await followRemedy(hold);
    expect([holders(web), (await app.sweep()).status]).toEqual([0, 'succeeded']);
  });
});

describe('when a subscription outside `scopes` is in trouble', () => {
  const outside = ({ path }) => path.startsWith(SUB2) && !path.endsWith('roleAssignments');
  async function fleetOf(count: number) {
    policy({ scopes: [SUB], maxRevoke: 2, rules: [rule('web', OWN)] });
    const web = machines(count);
    await establish();
    return web;
  }

  test('a move there is held though it is slow, and stays held when it fails', async () => {
    const web = await fleetOf(3);
    for (const { id } of web) sim.move(id, PARKED);
    const hurry = sim.intercept((request, next) => (outside(request) ? sleep(1500).then(next) : next()));
    await app.deliver();
    hurry();
    sim.fault({ path: outside, ...UNAVAILABLE });
    expect([codes(await app.sweep()), holders(web)]).toEqual([['BrakeHeld'], 3]);
  });

  test.each([
    ['it is throttled', () => sim.fault({ path: outside, ...THROTTLED })],
    ['subscriptions cannot be listed', () => sim.fault({ path: /^\/subscriptions$/, ...UNAVAILABLE })],
    ['their listing is empty', () => sim.fault({ path: /^\/subscriptions$/, body: { value: [] } })],
  ])('a move there is not taken for deletions while %s', async (_, obstruct) => {
    const web = await fleetOf(3);
    for (const { id } of web) sim.move(id, PARKED);
    const mend = obstruct();
    expect([(await apply()).counts.held, holders(web)]).toEqual([3, 3]);
    mend();
    expect([codes(await app.sweep()), holders(web)]).toEqual([['BrakeHeld'], 3]);
  });

  test('moves there do not drain a fleet hour by hour', async () => {
    const web = await fleetOf(6);
    sim.fault({ path: outside, ...UNAVAILABLE });
    for (const wave of [0, 2, 4]) {
      for (const { id } of web.slice(wave, wave + 2)) sim.move(id, PARKED);
      await app.deliver();
      if (wave > 0) app.skip(2 * HOUR);
      await app.sweep();
    }
    expect(holders(web)).toBe(4);
  });

  test('moves there use the allowance, so later ones wait out the hour', async () => {
    const web = await fleetOf(4);
    const mend = sim.fault({ path: outside, ...UNAVAILABLE });
    for (const { id } of web.slice(0, 2)) sim.move(id, PARKED);
    await app.deliver();
    mend();
    for (const { id } of web.slice(2)) sim.move(id, PARKED);
    await app.deliver();
    expect(holders(web)).toBe(2);
    app.skip(HOUR);
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });

  test('deletions leave retags their allowance if it is only slow', async () => {
    const web = await fleetOf(4);
    for (const { id } of web.slice(0, 2)) sim.delete(id);
    app.takeEvents();
    sim.intercept((request, next) => (outside(request) ? sleep(1500).then(next) : next()));
    await app.sweep();
    retag(web.slice(2));
    await app.deliver();
    expect(holders(web)).toBe(0);
  });

  test('one move among deletions needs no approval once it answers', async () => {
    const web = await fleetOf(4);
    const mend = sim.fault({ path: outside, ...UNAVAILABLE });
    for (const { id } of web.slice(1)) sim.delete(id);
    sim.move(web[0].id, PARKED);
    expect([codes(await app.sweep()), holders(web)]).toEqual([['BrakeHeld'], 4]);
    mend();
    app.skip(HOUR);
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });

  test("a move there falls under its rule's hold", async () => {
    const web = await fleetOf(4);
    retag(web.slice(0, 3));
    await app.deliver();
    sim.fault({ path: outside, ...UNAVAILABLE });
    sim.move(web[3].id, PARKED);
    await app.deliver();
    expect(holders(web)).toBe(4);
  });

  test('deletions in several subscriptions need no approval if it is only slow', async () => {
    const scopes = [SUB, sim.addSubscription(), sim.addSubscription()];
    policy({ scopes, maxRevoke: 2, rules: [rule('web', PULL)] });
    const web = scopes.flatMap((each) => machines(1, 'web', `${each}/resourceGroups/web-a`));
    await establish();
    for (const { id } of web) sim.delete(id);
    sim.intercept((request, next) => (outside(request) ? sleep(1500).then(next) : next()));
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });

  test('deletions that no event announced wait for it, and then need no approval', async () => {
    const web = await fleetOf(3);
    for (const { id } of web) sim.delete(id);
    const mend = sim.fault({ path: outside, ...UNAVAILABLE });
    expect([codes(await app.sweep()), holders(web)]).toEqual([['BrakeHeld'], 3]);
    mend();
    app.skip(HOUR);
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });

  test('any number of deleted machines lose their grants in one sweep, if we may not look there', async () => {
    const web = await fleetOf(210);
    for (const { id } of web) sim.delete(id);
    sim.fault({ path: outside, ...FORBIDDEN });
    expect([(await app.sweep()).status, holders(web)]).toEqual(['succeeded', 0]);
  });
});
