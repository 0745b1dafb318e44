import { describe, expect, test } from 'vitest';
import { cluster } from '../rigs/devops.ts';
import { notification } from '../rigs/events.ts';
import { SUB, SUB2, vm, WEB } from '../rigs/tenant.ts';
import {
  BOTH,
  codes,
  FORBIDDEN,
  identity,
  MACHINE_LISTING,
  MINUTE,
  OTHER_GROUP,
  rule,
  said,
  SECRETS,
  UNAVAILABLE,
  useEstate,
} from './estate.ts';

const { sim, app, policy, rules, establish, machines, fleet, holding, retag, writes, deletions, approve } = useEstate();
const NEW_GROUP = `${SUB}/resourceGroups/web-b`;

/** From now on, listings of machines answer as they would at this moment. */
function freezeListings(ids: string[]) {
  const value = ids.map((id) => sim.resource(id));
  const isListing = ({ path }) => path.startsWith(SUB) && MACHINE_LISTING.test(path);
  return () => sim.fault({ path: isListing, body: { value } });
}

describe('a stale listing grants nothing', () => {
  test.each([
    ['in a sweep', 25, () => app.sweep()],
    ['in a batch of events', 20, (ids) => app.reconcile(...ids)],
  ])('%s', async (_, count, reconcile) => {
    // The last few stay as they are, so that no sample of the listing shows it to be stale.
    const all = await fleet(count + 3);
    const [web, ids] = [all.slice(0, count), all.map(({ id }) => id)];
    const serveStale = freezeListings(ids);
    retag(web);
    await approve();
    expect(holding(web, [])).toBe(count);
    serveStale();
    sim.clearRequests();
    expect(await reconcile(ids)).toMatchObject({ counts: { unchanged: 6, create: 0, held: 0 } });
    expect(writes()).toEqual([]);
  });
});

describe('a move costs no access', () => {
  const emptyListing = () => sim.fault({ path: MACHINE_LISTING, body: { value: [] } });

  test("of 50 machines, while Compute's listing is empty", async () => {
    const web = await fleet(50);
    for (const { id } of web) sim.move(id, NEW_GROUP);
    const mend = emptyListing();
    await app.deliver();
    await app.sweep();
    expect(holding(web)).toBe(50);
    mend();
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { create: 0 } });
    expect(deletions()).toEqual([]);
  });

  test('of one machine whose old and new ids come in one batch, while both listings are empty', async () => {
    const [machine] = await fleet(1);
    const moved = sim.move(machine.id, NEW_GROUP);
    emptyListing();
    sim.fault({ path: /\/resources$/, body: { value: [] } });
    await app.host.sendServiceBus([notification(machine.id, 'Deleted'), notification(moved, 'CreatedOrUpdated')]);
    await app.host.settled();
    expect([holding([machine]), deletions()]).toEqual([1, []]);
    expect(app.logged('run').at(-1)).toMatchObject({ status: 'succeeded', counts: { resources: 1 } });
  });

  test("of one machine whose move comes in one batch with a write to its new id, while Compute's listing is empty", async () => {
    const [machine] = await fleet(1);
    sim.put(sim.move(machine.id, NEW_GROUP));
    emptyListing();
    await app.deliver();
    expect([holding([machine]), deletions()]).toEqual([1, []]);
    expect(app.logged('run').slice(1)).toHaveLength(2);
  });

  test('of a cluster that shares an identity, and moves between the listings of two subscriptions', async () => {
    const shared = sim.put(identity('planes'));
    rules(rule('web', { ...SECRETS, identity: 'controlPlane' }, { types: 'managedCluster' }));
    const one = sim.put(cluster('one'), { ...WEB, userAssigned: [shared.id] });
    await establish();
    const two = sim.put(cluster('two'), { ...WEB, userAssigned: [shared.id] });
    retag([one], { 'rolecall-quarantine': '' });
    let answered = () => {};
    const listed = new Promise<void>((resolve) => (answered = resolve));
    const stop = sim.intercept(async ({ path }, next) => {
      if (!path.endsWith('/managedClusters')) return next();
      if (path.startsWith(SUB2)) return Promise.resolve(next()).finally(answered);
      await listed;
      stop();
      sim.move(two.id, OTHER_GROUP);
      return next();
    });
    await app.reconcile(one.id);
    expect([holding([shared], [SECRETS]), deletions()]).toEqual([1, []]);
  });

  test("of one machine, while Compute's listing is empty and the generic one is forbidden", async () => {
    const [machine] = await fleet(1);
    sim.move(machine.id, NEW_GROUP);
    emptyListing();
    sim.fault({ path: /\/resources$/, ...FORBIDDEN });
    const result = await app.reconcile(machine.id);
    expect(holding([machine])).toBe(1);
    expect(said(result)).toContain('authorizationfailed');
  });
});

test("a sweep that has to wait for a listing still removes what a rebuilt machine's former principal holds", async () => {
  const web = await fleet(1, 'web', OTHER_GROUP);
  const rebuilt = [sim.rebuild(web[0].id)];
  retag(rebuilt);
  sim.fault({ path: /\/resources$/, ...UNAVAILABLE, headers: { 'retry-after': '20' }, times: 1 });
  expect([(await app.sweep()).status, holding(web, [])]).toEqual(['succeeded', 1]);
});

test('grants made seconds ago stay, though our clock is 15 minutes fast and reads lag', async () => {
  sim.options.clockAheadMs = -15 * MINUTE;
  const web = machines(2);
  await app.deliver();
  expect(holding(web)).toBe(2);
  sim.fault({ path: /virtualMachines\/./, status: 404, code: 'ResourceNotFound' });
  sim.fault({ path: /\/(virtualMachines|resources)$/, body: { value: [] } });
  const swept = await app.sweep();
  expect(holding(web)).toBe(2);
  expect(said(swept)).toContain(vm('web-0').toLowerCase());
});

describe('while the management group of a rule cannot be read', () => {
  async function underUnreadableGroup() {
    const prod = sim.addManagementGroup('prod');
    sim.addSubscription(SUB, prod);
    const staying = rule('web', BOTH, { in: prod, names: 'web-0' });
    // With a second rule that goes on matching most machines, no limit of the brake is near.
    policy({ rules: [staying, { ...rule('web', BOTH, { names: ['web-1', 'web-2'] }), name: 'rest' }] });
    const web = await fleet(3);
    sim.fault({ path: /descendants$/, ...FORBIDDEN });
    return web;
  }

  test('its holders keep their grants, even with approval, and are named', async () => {
    const web = await underUnreadableGroup();
    const result = await approve();
    expect(holding(web)).toBe(3);
    expect(result).toMatchObject({ code: 1, counts: { delete: 0, held: 0 } });
    expect(codes(result)).toContain('AuthorizationFailed');
    expect(said(result)).toContain(web[0].id.toLowerCase());
  });

  test('a quarantined holder still loses them', async () => {
    const web = await underUnreadableGroup();
    retag([web[0]], { role: 'web', 'rolecall-quarantine': 'incident 7' });
    await app.deliver();
    expect([holding([web[0]], []), holding(web)]).toEqual([1, 2]);
  });
});
