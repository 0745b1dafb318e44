import { beforeEach, describe, expect, test } from 'vitest';
import { useLocalApp } from './rigs/app.ts';
import { grantGeneratedRights } from './rigs/rights.ts';
import { GROUP, SUB, useTenant, vm, WEB, webRule } from './rigs/tenant.ts';

const tenant = useTenant();
const { sim, cli } = tenant;
const app = useLocalApp(tenant);

const server = (name: string) => `${GROUP}/providers/Microsoft.Sql/servers/${name}`;
const ORDERS = server('orders');
const DBA = { login: 'dba-team', sid: 'aaaaaaaa-1111-4222-8333-444444444444' };
const PREVIOUS = { login: 'previous@example.com', sid: 'bbbbbbbb-1111-4222-8333-444444444444' };
const ALL = { admin: DBA, entraOnly: true, tags: { costCenter: 42 } };

const rule = (sql: object = ALL, name = 'sql', match = {}) => ({ name, match: { in: GROUP, ...match }, sql });
const use = (...rules: object[]) => tenant.policy({ rules });
const signIn = (id = ORDERS) => sim.state.sql.signIn(sim.state.resource(id)!.order);
const tags = (id = ORDERS) => sim.resource(id)!.tags;
const written = () =>
  tenant.writes().map(({ method, path, status }) => `${method} ${path.slice(ORDERS.length)} ${status}`);
const audited = () => app.logged('change').map(({ what }) => what);
const SETTLED = { admin: { ...DBA, tenantId: sim.tenantId }, entraOnly: true };

const ADMIN = 'PUT /administrators/ActiveDirectory';
const ENTRA_ONLY = 'PUT /azureADOnlyAuthentications/Default';
const TAGS = 'PATCH /providers/Microsoft.Resources/tags/default';

beforeEach(() => {
  use(rule());
  sim.put(ORDERS, { tags: { team: 'shop' } });
});

describe('a matching server', () => {
  test('gets its administrator, then Entra-only, then its tags, one write at a time', async () => {
    await app.deliver();

    expect(signIn()).toEqual(SETTLED);
    expect(tags()).toEqual({ team: 'shop', costCenter: '42' });
    expect(written()).toEqual([`${ADMIN} 202`, `${ENTRA_ONLY} 202`, `${TAGS} 200`]);
    const [admin, entraOnly, tag] = tenant.writes().map(({ time }) => time);
    expect(Math.min(entraOnly! - admin!, tag! - entraOnly!)).toBeGreaterThanOrEqual(sim.state.sql.operationMs);
    expect(JSON.stringify(sim.requests)).not.toMatch(/password/i);
  });

  test('is waited for on durable timers, and across a restart of the app', async () => {
    await app.send();
    await app.host.advance(5000);
    expect(written()).toEqual([`${ADMIN} 202`]);
    expect(audited()).toEqual([]);
    await app.host.restart();
    await app.host.settled();

    expect(written()).toEqual([`${ADMIN} 202`, `${ENTRA_ONLY} 202`, `${TAGS} 200`]);
    const [run] = await app.host.instances();
    expect(JSON.stringify(run!.history)).toContain('FireAt');
  });

  test('leaves one audit record for each change', async () => {
    await app.deliver();
    const common = { kind: 'sql', action: 'update', resource: ORDERS, scope: ORDERS, rule: 'sql' };
    expect(app.logged('change')).toMatchObject([
      { ...common, what: 'Entra administrator dba-team', principal: DBA.sid },
      { ...common, what: 'Entra-only sign-in on' },
      { ...common, what: 'tags costCenter=42' },
    ]);
  });

  test('has a tag mended while Entra-only is on, where a write of the whole server is refused', async () => {
    await app.deliver();
    const template = await sim.handle({
      method: 'PUT',
      url: `${ORDERS}?api-version=2021-11-01`,
      headers: { authorization: `Bearer ${sim.token('template')}` },
      body: JSON.stringify({ tags: {}, properties: { administratorLoginPassword: 'unchanged' } }),
    });
    expect(template.body).toContain('AadOnlyAuthenticationIsEnabled');

    sim.clearRequests();
    sim.retag(ORDERS, { team: 'shop', costcenter: '7' });
    await app.deliver();
    expect(tags()).toEqual({ team: 'shop', costCenter: '42' });
    expect(written()).toEqual([`${TAGS} 200`]);
  });

  test('is sent only what differs', async () => {
    use(rule({ ...ALL, tags: { costCenter: 42, Team: 'SHOP' } }));
    signIn().admin = { login: 'DBA-Team', sid: DBA.sid.toUpperCase() };
    await app.sweep();
    expect(written()).toEqual([`${ENTRA_ONLY} 202`, `${TAGS} 200`]);
    expect(JSON.parse(tenant.writes()[1]!.body)).toEqual({
      operation: 'Merge',
      properties: { tags: { costCenter: '42' } },
    });
  });

  test('has Entra-only turned off when the rule says false', async () => {
    Object.assign(signIn(), SETTLED);
    use(rule({ entraOnly: false }));
    await app.sweep();
    expect(signIn()).toEqual({ ...SETTLED, entraOnly: false });
  });

  test('keeps everything when the rule goes, and through adopt and destroy', async () => {
    for (const command of ['adopt', 'destroy']) expect((await cli([command, '--yes'])).code).toBe(0);
    expect(written()).toEqual([]);
    await app.deliver();
    sim.clearRequests();
    expect((await cli(['destroy', '--yes'])).code).toBe(0);
    use();
    await app.sweep();
    expect(written()).toEqual([]);
    expect(signIn()).toEqual(SETTLED);
  });

  test('is written once, though reads lag and the tags answer 202', async () => {
    sim.options.staleReadMs = 40_000;
    sim.fault({ method: 'PATCH', afterEffect: true, status: 202, body: '' });
    expect(await app.reconcile(ORDERS)).toMatchObject({ status: 'succeeded', counts: { update: 3 } });
    expect(written()).toEqual([`${ADMIN} 202`, `${ENTRA_ONLY} 202`, `${TAGS} 202`]);
  });

  test('is written once, though reads do not yet show what an operation has done', async () => {
    sim.fault({ method: 'GET', path: /servers\/orders$/, body: sim.resource(ORDERS) });
    expect(await app.reconcile(ORDERS)).toMatchObject({ status: 'succeeded', counts: { update: 3 } });
    expect(written()).toEqual([`${ADMIN} 202`, `${ENTRA_ONLY} 202`, `${TAGS} 200`]);
  });

  test('ends up right when two runs overlap', async () => {
    const results = await Promise.all([app.reconcile(ORDERS), app.sweep()]);
    expect(results.map(({ status }) => status)).toEqual(['succeeded', 'succeeded']);
    expect(signIn()).toEqual(SETTLED);
  });
});

describe('a sweep', () => {
  test('sets up many servers at once, and the next only lists them', async () => {
    const ids = Array.from({ length: 30 }, (_, index) => server(`db${index}`));
    for (const id of ids) sim.put(id);
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 93 } });
    expect(ids.map((id) => signIn(id))).toEqual(ids.map(() => SETTLED));

    sim.clearRequests();
    expect(await app.sweep()).toMatchObject({ counts: { update: 0, unchanged: 93 } });
    const listing = `GET ${SUB}/providers/Microsoft.Sql/servers`;
    expect(sim.requests.map(({ method, path }) => `${method} ${path}`).filter((call) => /Sql/.test(call))).toEqual([
      listing,
      listing,
    ]);

    signIn(ids[3]).admin = PREVIOUS;
    expect((await app.sweep()).changes).toMatchObject([{ resource: ids[3], what: 'Entra administrator dba-team' }]);
  });

  test('does not write on the word of a listing that leaves administrators out', async () => {
    const ids = Array.from({ length: 6 }, (_, index) => server(`db${index}`));
    for (const id of ids) sim.put(id);
    await app.sweep();
    sim.clearRequests();
    sim.fault({ path: /\/servers$/, body: { value: ids.map((id) => sim.resource(id)) } });
    expect(await app.sweep()).toMatchObject({ status: 'succeeded' });
    expect(written()).toEqual([]);
  });

  test('makes no call about sign-in for a policy that does not set it', async () => {
    sim.put(vm('web1'), WEB);
    use(webRule());
    await app.sweep();
    expect(sim.requests.filter(({ path }) => /Sql/i.test(path))).toEqual([]);
    use(webRule(undefined, { types: 'sqlServer' }), rule({ tags: { a: 'b' } }));
    await app.sweep();
    expect(tags()).toEqual({ team: 'shop', a: 'b' });
    expect(sim.requests.filter(({ path, query }) => /administrators/i.test(path + query))).toEqual([]);
  });
});

describe('when something goes wrong', () => {
  test('a failed administrator holds back Entra-only, but not the tags or another server', async () => {
    signIn().admin = PREVIOUS;
    sim.put(server('other'));
    sim.fault({ path: /orders\/administrators/, status: 400, code: 'ServerAdministratorNameAlreadyExists' });
    const result = await app.sweep();

    expect(result.findings).toMatchObject([
      { level: 'failed', resource: ORDERS, remedy: expect.stringContaining('master') },
    ]);
    expect(signIn()).toEqual({ admin: PREVIOUS, entraOnly: false });
    expect(tags()).toMatchObject({ costCenter: '42' });
    expect(signIn(server('other'))).toEqual(SETTLED);
  });

  test('an operation that fails after it was accepted is a failure, and is not audited', async () => {
    use(rule({ admin: DBA, entraOnly: true }));
    signIn().admin = PREVIOUS;
    sim.state.sql.failures.push({ code: 'ServerAdministratorNameAlreadyExists', message: 'The name is taken.' });
    expect(await app.sweep()).toMatchObject({
      status: 'failed',
      findings: [{ code: 'ServerAdministratorNameAlreadyExists' }],
    });
    expect(written()).toEqual([`${ADMIN} 202`]);
    expect(audited()).toEqual([]);
  });

  test('an operation that timed out, and a busy server, are tried again', async () => {
    sim.state.sql.failures.push({ code: 'OperationTimedOut', message: 'Rolled back.' });
    sim.fault({ path: /Default$/, method: 'PUT', status: 409, code: 'ConflictingServerOperation', times: 1 });
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 3 } });
    expect(signIn()).toEqual(SETTLED);
  });

  test('an operation that may not be read is followed through the server', async () => {
    sim.fault({ path: /locations/, status: 403, code: 'AuthorizationFailed' });
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 3 } });
    expect(written()).toEqual([`${ADMIN} 202`, `${ENTRA_ONLY} 202`, `${TAGS} 200`]);
  });

  test('an operation that never ends fails the run at its deadline', async () => {
    sim.state.sql.operationMs = Infinity;
    expect(await app.sweep()).toMatchObject({
      status: 'failed',
      findings: [{ resource: ORDERS, code: 'OperationRunning' }],
    });
    expect(written()).toEqual([`${ADMIN} 202`]);
  });

  test('Entra-only with no administrator anywhere is refused before any write', async () => {
    use(rule({ entraOnly: true }));
    expect((await app.sweep()).findings).toMatchObject([
      { code: 'NoAdministrator', remedy: 'Add `admin` to rule sql.' },
    ]);
    expect(written()).toEqual([]);
  });

  test.each([
    ['the administrator', { admin: PREVIOUS }],
    ['entraOnly', { entraOnly: false }],
    ['the tag costcenter', { tags: { COSTCENTER: 43 } }],
  ])('two rules that disagree about %s are a conflict', async (setting, other) => {
    use(rule(), rule(other, 'other'));
    const message = expect.stringContaining(`rules sql and other disagree about ${setting}`);
    expect(await app.sweep()).toMatchObject({ status: 'failed', findings: [{ code: 'Conflict', message }] });
    expect(written()).toEqual([]);
  });

  test('two rules that agree are no conflict', async () => {
    use(rule(), rule({ admin: DBA, tags: { costcenter: 42, tier: 'gold' } }, 'other'));
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 4 } });
    expect(tags()).toEqual({ team: 'shop', costCenter: '42', tier: 'gold' });
  });

  test("rules that would undo each other's tags for ever are a conflict", async () => {
    const retag = (from: string, to: string) => rule({ tags: { team: to } }, from, { tags: { team: from } });
    use(retag('shop', 'search'), retag('search', 'shop'));
    expect((await app.sweep()).findings).toMatchObject([{ code: 'Conflict' }]);
    expect(written()).toEqual([]);
  });
});

describe('rights', () => {
  test.each([SUB, GROUP])(
    'those that infra prints for %s are enough, and do not include writing the server',
    async (scope) => {
      tenant.policy({ scopes: [scope], rules: [rule()] });
      const { actions } = await grantGeneratedRights(tenant);
      expect(actions.filter((action: string) => !action.endsWith('/read'))).toEqual([
        'Microsoft.Resources/tags/write',
        'Microsoft.Sql/servers/administrators/write',
        'Microsoft.Sql/servers/azureADOnlyAuthentications/write',
      ]);
      await app.deliver();
      sim.retag(ORDERS, {});
      expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { update: 1 } });
      expect([signIn(), tags()]).toEqual([SETTLED, { costCenter: '42' }]);
      expect(sim.requests.filter(({ path, status }) => status === 403 && path.startsWith(GROUP))).toEqual([]);
    },
  );

  test('infra asks only for what the policy uses, and doctor names what is then missing', async () => {
    use(webRule());
    expect((await grantGeneratedRights(tenant)).actions).toEqual([]);
    use(rule({ tags: { a: 'b' } }));
    expect((await grantGeneratedRights(tenant)).actions).toEqual(['Microsoft.Resources/tags/write']);
    use(rule());
    const { code, stdout } = await cli(['doctor'], { env: sim.env('app') });
    expect(stdout).toMatch(
      /lacks Microsoft.Sql\/servers\/administrators\/write, \S+azureADOnlyAuthentications\/write on/,
    );
    expect(code).toBe(1);
  });
});

describe('the CLI', () => {
  test.each([['plan'], ['explain', ORDERS]])(
    '%s lists every change, with whom it replaces and what will break',
    async (...args) => {
      signIn().admin = PREVIOUS;
      const { stdout, code } = await cli(args);
      expect(stdout).toContain(
        `~ Entra administrator dba-team  (rule sql; it replaces ${PREVIOUS.login}, ${PREVIOUS.sid})`,
      );
      expect(stdout).toContain(
        '~ Entra-only sign-in on  (rule sql; templates that still send a password will fail once it is on)',
      );
      expect(stdout).toContain('~ tags costCenter=42');
      expect([code, written()]).toEqual([0, []]);
    },
  );

  test('apply makes them all, and a plan then finds nothing', async () => {
    sim.state.sql.operationMs = 50;
    expect((await cli(['apply', '--yes'])).stdout).toContain('3 changed');
    expect(signIn()).toEqual(SETTLED);
    expect((await cli(['plan', '--exit-code'])).code).toBe(0);
  });
});

test("the replaced administrator's address reaches no log or history", async () => {
  signIn().admin = PREVIOUS;
  await app.deliver();
  const recorded = JSON.stringify([app.host.logs, await app.host.instances()]);
  expect(recorded).toContain(PREVIOUS.sid);
  expect(recorded).not.toContain(PREVIOUS.login);
});

test("the event of the app's own tag write starts no run, so a tag that Azure will not keep is not fought over", async () => {
  use(rule({ tags: { costCenter: 42 } }));
  sim.intercept(async (request, next) => {
    const response = await next();
    if (request.method === 'PATCH') sim.state.saveResource({ ...sim.resource(ORDERS)!, tags: {} });
    return response;
  });
  await app.deliver();
  expect(written()).toEqual([`${TAGS} 200`]);
});
