import { describe, expect, test } from 'vitest';
import { SUB, SUB2, WEB } from '../rigs/tenant.ts';
import { BOTH, codes, finding, FORBIDDEN, HOUR, KV_PROD, MACHINE_LISTING, MISTYPED, OTHER_GROUP } from './estate.ts';
import { CONDITION, PULL, rule, SECRETS, UNAVAILABLE, useEstate } from './estate.ts';

const { sim, app, policy, rules, machines, establish, fleet, holding, retag, ...estate } = useEstate();
const { cli, apply, approve, followRemedy } = estate;
const QUARANTINED = { ...WEB.tags, 'rolecall-quarantine': '' };
const limited = (maxRevoke: number, ...list: object[]) => policy({ scopes: [SUB, SUB2], maxRevoke, rules: list });

describe.each([
  ['the policy', () => rules(MISTYPED, rule('db'))],
  ['the tags', (web) => retag(web, { role: 'wbe' })],
])('while a slip in %s is held under one rule', (_, slip) => {
  async function heldSlip() {
    rules(rule('web'), rule('db'));
    const [web, db] = [machines(21), machines(3, 'db')];
    await establish();
    slip(web);
    await app.deliver();
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    return { web, db };
  }

  test("another rule's retagged machines lose access, and the remedy names only the held rule", async () => {
    const { web, db } = await heldSlip();
    retag([db[0]]);
    await app.deliver();
    expect(holding([db[0]], [])).toBe(1);
    retag([db[1]]);
    const swept = await app.sweep();
    expect([holding(db), holding(web)]).toEqual([1, 21]);
    expect(finding(swept, 'BrakeHeld').remedy).toMatch(/--approve-revocations --rule '?web'?`/);
  });

  test('a quarantined machine of that very rule loses access at once', async () => {
    const { web } = await heldSlip();
    retag([web[0]], QUARANTINED);
    await app.deliver();
    expect([holding([web[0]], []), holding(web)]).toEqual([1, 20]);
  });
});

describe('no limit holds back', () => {
  test('a quarantine, which uses none of the allowance', async () => {
    limited(1, rule('web'));
    const web = await fleet(4);
    retag(web.slice(0, 3), QUARANTINED);
    await app.deliver();
    retag([web[3]]);
    await app.deliver();
    expect(holding(web, [])).toBe(4);
  });

  test('a rule that has expired', async () => {
    limited(1, { ...rule('web'), expires: new Date(Date.now() + 2 * HOUR).toISOString() });
    const web = await fleet(3);
    app.skip(2 * HOUR);
    await app.reconcile(web[0].id);
    expect(holding(web, [])).toBe(1);
    expect([(await app.sweep()).status, holding(web, [])]).toEqual(['succeeded', 3]);
  });
});

describe('the rest of a slip stays held through a sweep', () => {
  const edit = (more = {}) => policy({ scopes: [SUB, SUB2], maxRevoke: 2, rules: [rule('web')], ...more });
  const overwrite = () => sim.assignments().map(({ name }) => sim.editAssignment(name, { description: 'reviewed' }));
  test.each([
    ['in audit mode', () => edit({ mode: 'audit' })],
    ['with a mistyped owner', () => edit({ owner: 'tset' })],
    ['that finds the descriptions overwritten', overwrite],
    [
      'of a new process, whose listings of assignments are empty',
      () => app.host.restart().then(() => sim.fault({ path: /roleAssignments$/, body: { value: [] } })),
    ],
  ])('%s', async (_, disturb) => {
    edit();
    const web = await fleet(5);
    retag(web);
    await app.deliver();
    retag(web.slice(0, 3), WEB.tags);
    await app.deliver();
    const mend = await Promise.resolve<unknown>(disturb());
    await app.sweep();
    if (typeof mend === 'function') mend();
    edit();
    expect(codes(await app.sweep())).toContain('BrakeHeld');
    expect(sim.assignments().filter(({ description }) => !description?.includes('tset'))).toHaveLength(10);
  });
});

describe('a hold ends', () => {
  const standing = async () => (await (await fetch(`${app.host.url}/api/status`)).json()).held;

  test('when it is undone, though its machines have moved meanwhile', async () => {
    limited(1, rule('web'));
    const web = await fleet(2);
    retag(web);
    await app.deliver();
    for (const { id } of web) sim.retag(sim.move(id, `${SUB}/resourceGroups/web-b`), WEB.tags);
    await app.deliver();
    expect(await standing()).toEqual([]);
  });

  test('when it is approved, though another owner has a rule of that name for the same machines', async () => {
    limited(1, rule('web'));
    const web = await fleet(2);
    for (const { id, principalId } of web) {
      const description = `rolecall:1 ${JSON.stringify({ owner: 'sister', resource: id, rule: 'web' })}`;
      sim.assign({ role: 'Reader', scope: KV_PROD, principalId: principalId!, description });
    }
    retag(web);
    await app.deliver();
    await approve();
    await app.sweep();
    expect(await standing()).toEqual([]);
  });

  test('once it is approved, for a retag that comes before the next sweep', async () => {
    rules(rule('web', { ...SECRETS, condition: CONDITION }));
    const web = await fleet(2);
    rules(rule('web', SECRETS));
    await followRemedy(finding(await app.sweep(), 'BrakeHeld'));
    retag([web[0]]);
    await app.deliver();
    expect(holding([web[0]], [])).toBe(1);
  });

  test('when the slip is undone, though one subscription stays unreadable', async () => {
    const web = await fleet(21);
    sim.fault({ path: new RegExp(`^${SUB2}`), ...FORBIDDEN });
    retag(web);
    await app.deliver();
    expect(holding(web)).toBe(21);
    retag(web, WEB.tags);
    await app.deliver();
    await app.sweep();
    retag([web[0]]);
    await app.deliver();
    expect([holding([web[0]], []), holding(web)]).toEqual([1, 20]);
  });

  test('for other rules, when approved revocations are blocked by a lock', async () => {
    rules(rule('web'), rule('db', PULL));
    const [web, db] = [machines(21), machines(2, 'db')];
    await establish();
    sim.lock(KV_PROD);
    retag(web);
    await app.deliver();
    expect(codes(await approve())).toContain('ScopeLocked');
    expect(holding(web, [SECRETS])).toBe(21);
    await app.sweep();
    retag([db[0]]);
    await app.deliver();
    expect([holding(db, []), holding(db, [PULL])]).toEqual([1, 1]);
  });

  test('not because what it held can no longer be read', async () => {
    limited(2, rule('web'));
    const [here, there] = [machines(2), machines(3, 'web', OTHER_GROUP)];
    await establish();
    retag(there);
    await app.deliver();
    sim.fault({ path: new RegExp(`^${SUB2}`), ...FORBIDDEN });
    app.skip(2 * HOUR);
    expect(codes(await app.sweep())).toContain('AuthorizationFailed');
    retag([here[0]]);
    expect(codes(await app.reconcile(here[0].id))).toContain('BrakeHeld');
    expect(holding([...here, ...there])).toBe(5);
  });
});

test('holders that cannot be read count as losing', async () => {
  limited(3, rule('web'));
  const web = [...machines(2), ...machines(2, 'web', OTHER_GROUP)];
  await establish();
  limited(3, rule('other'));
  sim.fault({ path: new RegExp(`^${SUB2}.*/(virtualMachines(/.*)?|resources)$`), ...FORBIDDEN });
  const swept = await app.sweep();
  expect(holding(web)).toBe(4);
  expect(codes(swept)).toEqual(expect.arrayContaining(['BrakeHeld', 'AuthorizationFailed']));
});

test('a slip is not let through because the assignments of half its holders cannot be listed', async () => {
  const own = [{ role: 'Reader', scope: '${resourceGroupId}' }];
  limited(3, rule('web', own));
  machines(2);
  machines(2, 'web', OTHER_GROUP);
  await establish();
  limited(3, rule('other'));
  const mend = sim.fault({ path: new RegExp(`^${SUB2}`), ...UNAVAILABLE });
  expect((await app.sweep()).status).toBe('failed');
  mend();
  expect(codes(await app.sweep())).toContain('BrakeHeld');
  expect(sim.assignments()).toHaveLength(4);
});

test('a hold is logged at once, though a subscription keeps the sweep waiting', async () => {
  await fleet(21);
  rules(MISTYPED);
  sim.fault({ path: new RegExp(`^${SUB2}`), ...UNAVAILABLE, headers: { 'retry-after': '100' } });
  await app.post('sweep');
  await app.host.advance(5000);
  expect(app.logged('finding').map(({ code }) => code)).toContain('BrakeHeld');
});

test('a failure is logged at once, though a subscription keeps the sweep waiting', async () => {
  machines(1);
  sim.fault({ method: 'PUT', ...FORBIDDEN });
  sim.fault({ path: new RegExp(`^${SUB2}`), ...UNAVAILABLE, headers: { 'retry-after': '100' } });
  await app.post('sweep');
  await app.host.advance(5000);
  expect(app.logged('finding').map(({ code }) => code)).toContain('AuthorizationFailed');
});

describe('an approval covers', () => {
  async function twoSlips() {
    rules(rule('web'), rule('db'));
    const [web, db] = [machines(3), machines(3, 'db')];
    await establish();
    rules(MISTYPED, rule('db', BOTH, { tags: { role: 'bd' } }));
    return { web, db };
  }

  test('only the rules that it names', async () => {
    const { web, db } = await twoSlips();
    expect((await approve('--rule', 'w*')).counts.delete).toBe(6);
    expect([holding(web, []), holding(db)]).toEqual([3, 3]);
    const rest = finding(await app.sweep(), 'BrakeHeld');
    expect(rest.remedy).not.toMatch(/virtualMachines\/web-|--rule '?w/);
    await followRemedy(rest);
    expect(holding(db, [])).toBe(3);
  });

  test('only the resources that it names', async () => {
    const { web, db } = await twoSlips();
    expect(await approve(web[0].id)).toMatchObject({ code: 0, counts: { delete: 2 } });
    expect([holding(web), holding(db)]).toEqual([2, 3]);
  });

  test('only what was shown before the person said yes', async () => {
    limited(1, rule('web'));
    const web = await fleet(5);
    retag(web.slice(0, 2));
    // The first listing is the plan's, and the next is the run's that follows the answer.
    let listings = 0;
    sim.intercept(({ path }, next) => {
      if (path.startsWith(SUB) && MACHINE_LISTING.test(path) && ++listings === 2) retag(web.slice(2));
      return next();
    });
    const { code, stdout } = await cli(['apply', '--approve-revocations'], { input: 'y\n' });
    expect([holding(web.slice(0, 2), []), holding(web.slice(2))]).toEqual([2, 3]);
    expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringContaining('--approve-revocations') });
  });
});

test("a person's apply with ids counts only those resources", async () => {
  limited(2, rule('web'));
  const web = await fleet(5);
  limited(2);
  expect(await apply(...web.slice(0, 3).map(({ id }) => id))).toMatchObject({ code: 1, counts: { delete: 0 } });
  expect(await apply(web[0].id)).toMatchObject({ code: 0, counts: { delete: 2 } });
  expect(holding(web)).toBe(4);
});

test('counts a machine that was rebuilt under the same name as another', async () => {
  policy({ maxRevoke: 1, rules: [rule('web')] });
  retag(await fleet(1));
  await app.deliver();
  const [first] = sim.assignments().filter(({ description }) => description?.includes('"rule":"web"'));
  expect(first).toBeUndefined();
  const id = app.logged('change').at(-1).resource;
  sim.delete(id);
  const { principalId } = sim.put(id, { tags: { role: 'web' } });
  await app.deliver();
  sim.retag(id, {});
  expect(await app.reconcile(id)).toMatchObject({ counts: { held: 2, delete: 0 } });
  expect(sim.assignments().filter((each) => each.principalId === principalId)).toHaveLength(2);
});

test('a hold on retags covers its rule under a new name', async () => {
  limited(1, rule('web'));
  const web = await fleet(3);
  retag(web.slice(0, 2));
  await app.deliver();
  limited(1, { ...rule('web'), name: 'frontend' });
  await app.sweep();
  retag([web[2]]);
  await app.deliver();
  expect(holding(web)).toBe(3);
});
