import { describe, expect, test } from 'vitest';
import { cluster } from '../rigs/devops.ts';
import { GROUP, on, SUB, SUB2, WEB } from '../rigs/tenant.ts';
import { BOTH, codes, CONDITION, finding, HOUR, identity, MACHINE_LISTING, MISTYPED, OTHER_GROUP } from './estate.ts';
import { PULL, REGISTRY, rule, SECRETS, UNAVAILABLE, useEstate } from './estate.ts';

const { sim, app, policy, rules, machines, establish, fleet, holding, held, writes, ...estate } = useEstate();
const { touch, run, apply, approve, followRemedy } = estate;

describe('a mistyped tag in a rule', () => {
  test('is not drained by routine events and later sweeps', async () => {
    const web = await fleet(40);
    rules(MISTYPED);
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 80, delete: 0 } });
    touch(web.slice(0, 20));
    await app.deliver();
    app.skip(2 * HOUR);
    const later = await app.sweep();
    expect(holding(web)).toBe(40);
    expect(later).toMatchObject({ status: 'failed', counts: { held: 80, delete: 0 } });
    expect(finding(later, 'BrakeHeld').remedy).toMatch(/rolecall apply --approve-revocations --rule '?web'?`/);
  });

  test('is left alone by event runs that come before any sweep', async () => {
    const web = await fleet(4);
    rules(MISTYPED);
    touch(web);
    await app.deliver();
    const result = await app.reconcile(web[0].id);
    expect(holding(web)).toBe(4);
    expect(JSON.stringify([result.findings, result.held])).toContain('kv-prod');
  });

  test('is held when one listing fails for one run', async () => {
    const web = [...machines(20), ...machines(20, 'web', OTHER_GROUP)];
    await establish();
    rules(MISTYPED);
    const mend = sim.fault({ path: ({ path }) => path.startsWith(SUB2) && MACHINE_LISTING.test(path), ...UNAVAILABLE });
    expect((await app.sweep()).status).toBe('failed');
    expect(holding(web)).toBe(40);
    mend();
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(holding(web)).toBe(40);
  });

  test('is held on a fleet no larger than maxRevoke, until the remedy is followed', async () => {
    const web = await fleet(20);
    rules(MISTYPED);
    const result = await apply();
    expect(holding(web)).toBe(20);
    expect(result).toMatchObject({ code: 1, counts: { held: 40, delete: 0 } });
    expect(await followRemedy(finding(result, 'BrakeHeld'))).toMatchObject({ code: 0, counts: { delete: 40 } });
    expect(holding(web, [])).toBe(20);
  });

  test('is held when it is deployed while a sweep is between counting and revoking', async () => {
    const web = await fleet(3);
    rules(rule('web', [PULL]));
    const stop = sim.intercept(({ path }, next) => {
      if (path.endsWith('/virtualMachines')) {
        rules(MISTYPED);
        stop();
      }
      return next();
    });
    await app.sweep();
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(holding(web)).toBe(3);
  });

  test('costs nothing once it is undone', async () => {
    await fleet(3);
    rules(MISTYPED);
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    rules(rule('web'));
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { held: 0, unchanged: 6 } });
    expect(writes()).toEqual([]);
  });

  test('makes a plan count what would be revoked, and exit with 2', async () => {
    await fleet(21);
    rules(MISTYPED);
    const planned = await run('plan', '--exit-code');
    expect(planned).toMatchObject({ code: 2, counts: { held: 42 } });
    expect(planned.held.map(({ action }) => action)).toEqual(Array(42).fill('delete'));
    expect(writes()).toEqual([]);
  });
});

test('a mistyped rule is held though the descriptions were overwritten', async () => {
  const web = await fleet(3);
  for (const { name } of sim.assignments()) sim.editAssignment(name, { description: 'reviewed' });
  rules(MISTYPED);
  const swept = await app.sweep();
  expect(holding(web)).toBe(3);
  expect((await followRemedy(finding(swept, 'BrakeHeld'))).code).toBe(0);
  expect(holding(web, [])).toBe(3);
});

describe('a rule that stops matching some of its holders', () => {
  test.each([
    { keeps: 'web-[01]', names: ['web-0', 'web-1'], left: 2, status: 'succeeded' },
    { keeps: 'web-0', names: ['web-0'], left: 4, status: 'failed' },
  ])('leaves $left of 4 when it keeps $keeps: over half is held', async ({ names, left, status }) => {
    const web = await fleet(4);
    rules(rule('web', BOTH, { names }));
    expect([(await app.sweep()).status, holding(web)]).toEqual([status, left]);
  });
});

test('a rule that is split in two, and mistyped in the half that keeps its name, is held', async () => {
  rules(rule('web', BOTH, { tags: { role: ['web', 'api'] } }));
  const [web] = [machines(3), machines(3, 'api')];
  await establish();
  rules(MISTYPED, rule('api'));
  expect([(await apply()).code, holding(web)]).toEqual([1, 3]);
});

describe('a slip that matches other machines instead', () => {
  const OTHERS = rule('web', BOTH, { tags: { role: 'api' } });

  test('is not diluted by its own grants', async () => {
    const [web, api] = [machines(3), machines(4, 'api')];
    await establish();
    rules(OTHERS);
    touch(api);
    await app.deliver();
    expect([(await app.sweep()).status, (await apply()).code, holding(web)]).toEqual(['failed', 1, 3]);
  });

  test.each(['legacy-*', 'api-0'])('nor, with no app, by an edit a week later that leaves out %s', async (names) => {
    const [web] = [machines(3), machines(6, 'api')];
    await apply();
    app.skip(HOUR);
    rules(OTHERS);
    await apply();
    app.skip(168 * HOUR);
    rules(rule('web', BOTH, { tags: { role: 'api' }, except: [{ names }] }));
    expect([(await apply()).code, holding(web)]).toEqual([1, 3]);
  });

  test('nor when it is an old policy that comes back', async () => {
    const roles = (...role: string[]) => rules(rule('web', BOTH, { tags: { role } }));
    const [green] = [machines(3, 'green'), machines(3, 'blue'), machines(1, 'bastion')];
    roles('blue', 'bastion');
    await establish();
    roles('green', 'bastion');
    await approve();
    app.skip(48 * HOUR);
    roles('blue', 'bastion');
    expect((await apply()).code).toBe(1);
    app.skip(168 * HOUR);
    expect([(await apply()).code, holding(green)]).toEqual([1, 3]);
  });

  test('nor by the holders that it takes over from another rule', async () => {
    rules(rule('web'), rule('api'));
    machines(4, 'api');
    await apply();
    app.skip(48 * HOUR);
    const web = machines(3);
    await apply();
    app.skip(48 * HOUR);
    rules(OTHERS);
    expect([(await apply()).code, (await apply()).code, holding(web)]).toEqual([1, 1, 3]);
  });

  test('nor by older grants that are adopted', async () => {
    rules(rule('api'));
    machines(4, 'api');
    await apply();
    await run('release', '--yes');
    app.skip(48 * HOUR);
    rules(rule('web'));
    const web = machines(3);
    await apply();
    app.skip(48 * HOUR);
    rules(OTHERS);
    expect([(await run('adopt', '--yes')).counts.adopt, (await apply()).code, holding(web)]).toEqual([8, 1, 3]);
  });

  test('nor when two subscriptions swap places in a management group', async () => {
    const [prod, other] = ['prod', 'other'].map((name) => sim.addManagementGroup(name));
    const place = (...parents) => [SUB, SUB2].map((each, index) => sim.addSubscription(each, parents[index]));
    place(prod, other);
    rules(rule('web', BOTH, { in: prod }));
    const [web] = [machines(3), machines(4, 'web', OTHER_GROUP)];
    await apply();
    app.skip(HOUR);
    place(other, prod);
    expect([(await apply()).code, (await apply()).code, holding(web)]).toEqual([1, 1, 3]);
  });

  test('nor when it is undone, and made again before its grants are taken back', async () => {
    const [web] = [machines(3), machines(4, 'api')];
    await establish();
    for (const each of [OTHERS, rule('web'), OTHERS]) {
      rules(each);
      await app.sweep();
      app.skip(2 * HOUR);
    }
    expect(holding(web)).toBe(3);
  });

  test('nor, with no app, when a new machine comes between the two', async () => {
    const [web] = [machines(3), machines(6, 'api')];
    await apply();
    app.skip(HOUR);
    rules(OTHERS);
    await apply();
    app.skip(HOUR);
    rules(rule('web'));
    machines(1, 'web', OTHER_GROUP);
    await apply();
    app.skip(100 * HOUR);
    rules(OTHERS);
    expect([(await apply()).code, holding(web)]).toEqual([1, 3]);
  });

  test('is not suspected when the holder that came last from another rule is dropped', async () => {
    rules(rule('web'), rule('api'));
    const api = machines(1, 'api');
    await apply();
    app.skip(48 * HOUR);
    machines(3);
    await apply();
    app.skip(48 * HOUR);
    rules(rule('web', BOTH, { tags: { role: ['web', 'api'] } }));
    await apply();
    rules(rule('web'));
    expect([(await apply()).code, holding(api, [])]).toEqual([0, 1]);
  });

  test('is not suspected of newcomers that a sweep has seen beside the others', async () => {
    const [web, api] = [machines(2), machines(3, 'api')];
    await establish();
    rules(rule('web', BOTH, { tags: { role: ['web', 'api'] } }));
    await establish();
    app.skip(HOUR);
    await establish();
    rules(OTHERS);
    expect([(await app.sweep()).status, holding(web, []), holding(api)]).toEqual(['succeeded', 2, 3]);
  });

  test('needs no approval to undo, if it only added a few', async () => {
    const [web, api] = [machines(3), machines(2, 'api')];
    await establish();
    rules(rule('web', BOTH, { tags: { role: ['web', 'api'] } }));
    await establish();
    rules(rule('web'));
    expect([(await app.sweep()).status, holding(web), holding(api, [])]).toEqual(['succeeded', 3, 2]);
  });
});

describe('a loss by what many share is held', () => {
  const shared = (names: string) => ({
    name: 'workers',
    match: { in: GROUP, types: 'userAssignedIdentity', names },
    grant: BOTH,
  });

  test.each([
    ['its name is mistyped', [shared('id-wrokers')]],
    ['its rule is removed', [rule('web')]],
  ])('a user-assigned identity, when %s', async (_, edited) => {
    const workers = sim.put(identity('id-workers'));
    rules(shared('id-workers'));
    await establish();
    rules(...edited);
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 2, delete: 0 } });
    expect(holding([workers])).toBe(1);
  });

  test('a cluster, when its rule is removed', async () => {
    const { kubeletId } = sim.put(cluster('shop'), WEB);
    rules(rule('web', { ...PULL, identity: 'kubelet' }, { types: 'managedCluster' }));
    await establish();
    rules(rule('other'));
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(held(kubeletId)).toEqual([on(PULL.role, REGISTRY)]);
  });
});

describe('a change of condition', () => {
  const conditions = () => sim.assignments().map(({ condition }) => condition);

  test.each([
    ['mistyped, on 50 machines', 50, CONDITION.replace('web', 'wbe')],
    ['lost, on 50 machines', 50, undefined],
    ['lost, on 2 machines', 2, undefined],
  ])('is held when it is %s', async (_, count, condition) => {
    rules(rule('web', { ...SECRETS, condition: CONDITION }));
    const web = await fleet(count);
    rules(rule('web', { ...SECRETS, condition }));
    touch(web.slice(0, 2));
    await app.deliver();
    const result = await app.sweep();
    expect(conditions()).toEqual(Array(count).fill(CONDITION));
    expect(result).toMatchObject({ status: 'failed', counts: { held: count, update: 0 } });
  });

  test('is written in place once approved', async () => {
    rules(rule('web', { ...SECRETS, condition: CONDITION }));
    await fleet(2);
    rules(rule('web', SECRETS));
    expect(await approve('--rule', 'web')).toMatchObject({ code: 0, counts: { update: 2, delete: 0, create: 0 } });
    expect(conditions()).toEqual([null, null]);
  });
});

describe('a scope that is cut short', () => {
  const wide = { ...SECRETS, scope: SUB };

  test.each([50, 2])('is held whole on %i machines, by sweeps and event runs alike', async (count) => {
    const web = await fleet(count);
    rules(rule('web', [PULL, wide]));
    touch(web.slice(0, 2));
    await app.deliver();
    const result = await app.sweep();
    expect(holding(web)).toBe(count);
    expect(result).toMatchObject({ status: 'failed', counts: { create: 0, delete: 0 } });
    expect(codes(result)).toContain('BrakeHeld');
  });

  test('is held though the rule once had both grants', async () => {
    rules(rule('web', [...BOTH, wide]));
    const web = await fleet(2);
    rules(rule('web'));
    await establish();
    rules(rule('web', [PULL, wide]));
    expect([(await app.sweep()).status, holding(web)]).toEqual(['failed', 2]);
  });

  test('replaces the narrow grant once approved', async () => {
    const web = await fleet(2);
    rules(rule('web', [PULL, wide]));
    expect((await followRemedy(finding(await app.sweep(), 'BrakeHeld'))).code).toBe(0);
    expect(holding(web, [PULL, wide])).toBe(2);
  });
});

test('a role swapped on more than maxRevoke machines is held whole', async () => {
  const web = await fleet(21);
  rules(rule('web', [PULL, { ...SECRETS, role: 'Reader' }]));
  expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { create: 0, delete: 0 } });
  expect(holding(web)).toBe(21);
});

test('a subscription that leaves a management group counts as a change of policy', async () => {
  const prod = sim.addManagementGroup('prod');
  sim.addSubscription(SUB, prod);
  policy({ rules: [rule('web', BOTH, { in: prod })] });
  const web = await fleet(3);
  sim.addSubscription(SUB, sim.addManagementGroup('other'));
  touch(web);
  await app.deliver();
  expect(codes(await app.sweep())).toContain('BrakeHeld');
  expect(holding(web)).toBe(3);
});
