/** A person's run, beside a deployed app whose brake has a memory. */
import { describe, expect, test } from 'vitest';
import { HOME, useInstallation } from '../rigs/installation.ts';
import { OWNER, SUB, SUB2 } from '../rigs/tenant.ts';
import { finding, FORBIDDEN, rule, UNAVAILABLE, useEstate } from './estate.ts';

const { sim, tenant, app, policy, machines, establish, holding, retag, ...estate } = useEstate();
const { run, apply, followRemedy } = estate;
const { seen, site } = useInstallation(tenant, app);
const limited = (...rules: object[]) => policy({ scopes: [SUB, SUB2], maxRevoke: 2, rules });

/** The app has let two of a slip through, and holds the other two, which alone are within the limit. */
async function restOfSlip() {
  limited(rule('web'), rule('db'));
  const [web, db] = [machines(4), machines(1, 'db')];
  await establish();
  for (const wave of [web.slice(0, 2), web.slice(2)]) {
    retag(wave);
    await app.deliver();
  }
  expect(holding(web)).toBe(2);
  return { web, db };
}

describe('what the app holds', () => {
  test('is held by plan and apply too, until it is approved, while other rules go on', async () => {
    const { web, db } = await restOfSlip();
    retag(db);
    expect((await run('plan')).counts).toMatchObject({ held: 4, delete: 2 });
    expect((await apply(web[3].id)).counts).toMatchObject({ held: 2, delete: 0 });
    const result = await apply();
    expect([result.code, holding(web), holding(db, [])]).toEqual([1, 2, 1]);
    expect(finding(result, 'BrakeHeld').message).toContain('it was held before, when more than 2 resources');
    expect([(await followRemedy(finding(result, 'BrakeHeld'))).code, holding(web, [])]).toEqual([0, 4]);
  });

  test('no longer holds a later retag once it is approved, though the app has yet to sweep', async () => {
    await restOfSlip();
    const more = machines(1, 'web', `${SUB}/resourceGroups/web-b`);
    await apply('--approve-revocations');
    retag(more);
    expect([(await apply()).code, holding(more, [])]).toEqual([0, 1]);
  });

  test('is held though another subscription hangs', async () => {
    const { web } = await restOfSlip();
    sim.intercept(({ path }, next) =>
      path.startsWith(SUB2) && /rolecall-/.test(path) ? new Promise(() => {}) : next(),
    );
    expect([(await apply()).counts.held, holding(web)]).toEqual([4, 2]);
  });
});

describe('moves that the app holds are held by apply while their destination fails', () => {
  const fail = () =>
    sim.fault({ path: ({ path }) => path.startsWith(SUB2) && !path.endsWith('roleAssignments'), ...UNAVAILABLE });
  const nothing = () => {};
  test.each([
    ['though the app saw them arrive', nothing, fail],
    ['though it cannot be asked', nothing, () => [fail(), (seen.listsKeys = false)]],
    ['though it never saw them arrive', fail, nothing],
  ])('%s', async (_, before, after) => {
    policy({ scopes: [SUB], maxRevoke: 2, rules: [rule('web')] });
    const web = machines(4);
    await establish();
    before();
    for (const wave of [web.slice(0, 2), web.slice(2)]) {
      for (const { id } of wave) sim.move(id, `${SUB2}/resourceGroups/parked`);
      await app.deliver();
    }
    after();
    expect([(await apply()).code, holding(web)]).toEqual([1, 2]);
  });
});

describe('if the app cannot be asked', () => {
  const refuseKeys = () => (seen.listsKeys = false);
  function hide() {
    const topic = `${SUB}/resourceGroups/events/providers/Microsoft.EventGrid/systemTopics/all`;
    const resourceId = `${HOME}/providers/Microsoft.ServiceBus/namespaces/bus/queues/rolecall-events`;
    sim.addResource(topic, { properties: { source: SUB, topicType: 'Microsoft.Resources.Subscriptions' } });
    sim.addResource(`${topic}/eventSubscriptions/ours`, {
      properties: { destination: { properties: { resourceId } } },
    });
    sim.fault({ path: ({ path }) => path.startsWith(HOME), ...FORBIDDEN });
  }

  const withRight = (fault, listing?: object) => () => {
    sim.assign({
      scope: SUB,
      principalId: sim.addPrincipal('ServicePrincipal'),
      role: 'Reader',
      description: `For the app rolecall-${OWNER}.`,
    });
    sim.fault({ path: ({ path }) => path.startsWith(HOME), ...fault });
    if (listing) sim.fault({ path: /web-a\/providers\/Microsoft.Authorization\/roleAssignments$/, ...listing });
  };
  const EMPTY = { body: { value: [] } };

  test.each([
    ['only its right shows that it exists', withRight(FORBIDDEN), 'If the app is gone, delete that assignment'],
    ["its right is missing from the group's listing", withRight(FORBIDDEN, EMPTY), 'If the app is gone'],
    ['its right cannot be listed', withRight(FORBIDDEN, UNAVAILABLE), 'could not be looked for'],
    ['its subscription fails', withRight(UNAVAILABLE), 'could not be looked for'],
    [
      'the listing of its group is empty',
      () => sim.fault({ path: ({ path }) => path.startsWith(HOME) && /\/(sites|resources)$/i.test(path), ...EMPTY }),
      'no function app',
    ],
    ['its key may not be read', refuseKeys, 'ROLECALL_APP_KEY'],
    [
      'it cannot be looked for',
      () => sim.fault({ path: /^\/subscriptions$|systemTopics/, ...UNAVAILABLE }),
      'could not be looked for',
    ],
    ['it is stopped', () => site('Stopped'), 'is stopped'],
    ["only the subscription's events show that it exists", hide, 'could not be listed'],
  ])('as %s, what changed resources would lose is held', async (_, obstruct, cause) => {
    const { web } = await restOfSlip();
    obstruct();
    expect(finding(await apply(), 'BrakeHeld').message).toContain(cause);
    expect(holding(web)).toBe(2);
  });

  test('a plan, which needs only Reader, shows what would go', async () => {
    const web = machines(1);
    await establish();
    retag(web);
    refuseKeys();
    expect((await run('plan')).counts).toMatchObject({ delete: 2, held: 0 });
  });

  test("an edit's losses, which the run counts whole, and deleted machines' grants still go", async () => {
    limited(rule('web'), rule('db'));
    const [web, db] = [machines(2), machines(3, 'db')];
    await establish();
    site('Stopped');
    limited(rule('db'));
    for (const { id } of db) sim.delete(id);
    expect([(await apply()).code, holding([...web, ...db], [])]).toEqual([0, 5]);
  });
});

test('a run that takes nothing from a living resource does not ask, and one that finds no hold goes on', async () => {
  const web = machines(2);
  expect([(await apply()).code, seen.asked]).toEqual([0, []]);
  retag(web);
  expect([(await apply()).code, holding(web, []), seen.asked.length]).toEqual([0, 2, 1]);
});
