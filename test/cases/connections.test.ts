import { beforeEach, describe, expect, test } from 'vitest';
import { cluster, useDevOps } from '../rigs/devops.ts';
import { SUB, SUB2 } from '../rigs/tenant.ts';
import { codes, finding, HOUR, PULL, rule, useEstate } from './estate.ts';

const { tenant, sim, app, policy, establish, retag, followRemedy, approve } = useEstate();
const { rule: connect, connections } = useDevOps(tenant, app);
const DEPLOY = { tags: { deploy: 'yes' } };
const callsToDevOps = () => sim.requests.filter(({ path }) => path.includes('_apis'));

let shops: { id: string }[];
beforeEach(async () => {
  shops = ['shop-a', 'shop-b', 'shop-c'].map((name) => sim.put(cluster(name), DEPLOY));
  await establish();
  expect(connections()).toHaveLength(3);
});

describe("when a project's last rule is removed", () => {
  test('its connections are named at every sweep, after a restart too', async () => {
    policy({ rules: [rule('web')] });
    await app.host.restart();
    for (let sweeps = 0; sweeps < 2; sweeps++) {
      const swept = await app.sweep();
      expect(swept.held.map(({ kind, action }) => `${action} ${kind}`)).toEqual(Array(3).fill('delete connection'));
      expect(codes(swept)).toContain('BrakeHeld');
      app.skip(HOUR);
    }
    expect(connections()).toHaveLength(3);
  });

  test.each([
    [
      'that is not shown the project',
      () => sim.fault({ path: /_apis/, status: 404, body: { typeKey: 'ProjectDoesNotExistException' } }),
    ],
    ['with a mistyped owner', () => policy({ owner: 'tset', rules: [rule('web')] })],
  ])('they are still named after a sweep %s', async (_, disturb) => {
    policy({ rules: [rule('web')] });
    const mend = disturb();
    await app.sweep();
    if (mend) mend();
    policy({ rules: [rule('web')] });
    expect(codes(await app.sweep())).toContain('BrakeHeld');
  });

  test('the remedy removes them', async () => {
    policy({ rules: [rule('web')] });
    await followRemedy(finding(await app.sweep(), 'BrakeHeld'));
    expect([(await app.sweep()).status, connections()]).toEqual(['succeeded', []]);
  });

  test("deleted clusters' connections still go, and a clean project is forgotten", async () => {
    policy({ rules: [rule('web')] });
    for (const { id } of shops) sim.delete(id);
    expect([(await app.sweep()).status, connections()]).toEqual(['succeeded', []]);
    await app.sweep();
    sim.clearRequests();
    expect([(await app.sweep()).status, callsToDevOps()]).toEqual(['succeeded', []]);
  });
});

test('a slip in the policy takes no connection, in an event run or a sweep', async () => {
  policy({ rules: [connect({}, { tags: { deploy: 'yse' } })] });
  await app.reconcile(shops[0].id);
  const swept = await app.sweep();
  expect(connections()).toHaveLength(3);
  expect(swept).toMatchObject({ status: 'failed', counts: { held: 3 } });
});

test('a retagged cluster loses its connection at once, within the allowance', async () => {
  policy({ maxRevoke: 1, rules: [connect()] });
  for (const shop of shops.slice(0, 2)) {
    retag([shop]);
    await app.deliver();
    expect(connections().map(({ name }) => name)).toEqual(expect.arrayContaining(['aks-shop-b', 'aks-shop-c']));
    expect(connections()).toHaveLength(2);
  }
});

test('a quarantined cluster loses its connection whatever the allowance', async () => {
  policy({ maxRevoke: 0, rules: [connect()] });
  retag(shops, { ...DEPLOY.tags, 'rolecall-quarantine': 'true' });
  await app.deliver();
  expect(connections()).toEqual([]);
});

describe.each([2, 40])('among %i subscriptions', (size) => {
  beforeEach(() => {
    for (let more = 2; more < size; more++) sim.addSubscription();
  });
  const limited = (scopes) =>
    policy({ scopes, maxRevoke: 2, rules: [connect({}, { in: `${SUB}/resourceGroups/web-*` })] });

  test.each([
    ['another group', [SUB], SUB],
    ['another subscription', [SUB, SUB2], SUB2],
    ['one outside `scopes`', [SUB], SUB2],
  ])('more than maxRevoke clusters that move to %s are held, until it is approved', async (_, scopes, to) => {
    limited(scopes);
    for (const { id } of shops) sim.move(id, `${to}/resourceGroups/parked`);
    await app.deliver();
    const hold = finding(await app.sweep(), 'BrakeHeld');
    expect(connections()).toHaveLength(3);
    await followRemedy(hold);
    expect([connections(), (await app.sweep()).status]).toEqual([[], 'succeeded']);
  });

  test.each([
    ['deleted', 3, (id) => sim.delete(id)],
    ['moved', 2, (id) => sim.move(id, `${SUB2}/resourceGroups/parked`)],
  ])('one sweep removes the connections of %s clusters, %i of them', async (_, count, change) => {
    limited([SUB]);
    for (const { id } of shops.slice(0, count)) change(id);
    expect([(await app.sweep()).status, connections().length]).toEqual(['succeeded', 3 - count]);
  });
});

describe('a cluster with a grant and a connection', () => {
  async function move(count: number) {
    const both = { ...connect({}, { in: `${SUB}/resourceGroups/web-*` }), grant: { ...PULL, identity: 'kubelet' } };
    policy({ maxRevoke: 1, rules: [both] });
    await establish();
    for (const { id } of shops.slice(0, count)) sim.move(id, `${SUB}/resourceGroups/parked`);
    return app.sweep();
  }
  const left = () => [sim.assignments().length, connections().length];

  test('counts once when it moves', async () =>
    expect([(await move(1)).status, left()]).toEqual(['succeeded', [2, 2]]));

  test('keeps both while its move is held, and loses both by the remedy', async () => {
    const hold = finding(await move(2), 'BrakeHeld');
    await app.deliver();
    app.skip(2 * HOUR);
    await app.sweep();
    expect(left()).toEqual([3, 3]);
    await followRemedy(hold);
    expect([(await app.sweep()).status, left()]).toEqual(['succeeded', [1, 1]]);
  });
});

test("a renamed rule's own maxRevoke still guards its connections", async () => {
  policy({ rules: [{ ...connect(), maxRevoke: 0 }] });
  await establish();
  policy({ rules: [{ ...connect(), name: 'renamed', maxRevoke: 0 }] });
  retag(shops);
  await app.deliver();
  expect(connections()).toHaveLength(3);
});

describe("another rule's mistyped project", () => {
  const failing = () => connect({ name: 'mon-${name}', project: 'Mno' }, { tags: undefined }, 'mon');

  test('does not keep the connection of a retagged cluster', async () => {
    policy({ rules: [connect(), failing()] });
    retag([shops[0]]);
    await app.deliver();
    expect(connections()).toHaveLength(2);
  });

  test("may be a removed rule's replacement, until a person names the cluster", async () => {
    policy({ rules: [failing()] });
    expect(codes(await app.sweep())).toContain('NotReplaced');
    await approve('--project', `${sim.url}/example/Shop`, shops[0].id);
    expect(connections()).toHaveLength(2);
  });
});

test('a connection whose set-up fails has an audit record', async () => {
  sim.state.devOps.setUpFails = true;
  sim.put(cluster('shop-d'), DEPLOY);
  expect(codes(await app.sweep())).toContain('ConnectionFailed');
  expect([connections().length, app.logged('change').length]).toEqual([4, 4]);
});
