import { afterEach, describe, expect, test } from 'vitest';
import { SUB, WEB } from '../rigs/tenant.ts';
import { BOTH, CONDITION, HOUR, KV_TEST, PULL, rule, SECRETS, SHARED, useEstate } from './estate.ts';

const { sim, app, rules, machines, establish, fleet, holding, retag, writes, deletions, apply } = useEstate();

describe('no approval is needed for', () => {
  afterEach(async () => {
    sim.clearRequests();
    expect(await app.sweep()).toMatchObject({ status: 'succeeded', counts: { held: 0 } });
    expect(writes()).toEqual([]);
    expect(app.logged('finding').filter(({ code }) => code === 'BrakeHeld')).toEqual([]);
  });

  test('a few retags, even of all that a rule has', async () => {
    const web = await fleet(3);
    retag(web);
    await app.deliver();
    expect(holding(web, [])).toBe(3);
  });

  test('maxRevoke retags in one hour, and more in the next', async () => {
    const web = await fleet(22);
    retag(web.slice(0, 20));
    await app.deliver();
    app.skip(HOUR);
    retag(web.slice(20));
    await app.deliver();
    expect(holding(web, [])).toBe(22);
  });

  test('a retag after the rule has come to look at another tag', async () => {
    const web = await fleet(2);
    retag(web, { ...WEB.tags, env: 'prod' });
    rules(rule('web', BOTH, { tags: { env: 'prod' } }));
    await establish();
    retag(web, WEB.tags);
    await app.deliver();
    expect(holding(web, [])).toBe(2);
  });

  test('a move to where no rule matches', async () => {
    const web = await fleet(2);
    for (const { id } of web) sim.move(id, `${SUB}/resourceGroups/parked`);
    await app.deliver();
    expect(holding(web, [])).toBe(2);
  });

  test.each([
    ['a role swapped', [PULL, { ...SECRETS, role: 'Reader' }]],
    ['a target swapped', [PULL, { ...SECRETS, scope: KV_TEST }]],
    ['a grant removed', [PULL]],
    ['a wider grant added beside the others', [...BOTH, { role: 'Reader', scope: SHARED }]],
  ])('%s on a small fleet', async (_, grants) => {
    const web = await fleet(5);
    rules(rule('web', grants));
    expect([(await app.sweep()).status, holding(web, grants)]).toEqual(['succeeded', 5]);
  });

  test('a condition changed on a small fleet', async () => {
    rules(rule('web', { ...SECRETS, condition: CONDITION }));
    await fleet(2);
    const condition = CONDITION.replace('web', 'shop');
    rules(rule('web', { ...SECRETS, condition }));
    expect((await app.sweep()).counts).toMatchObject({ update: 2, delete: 0 });
    expect(sim.assignments()).toMatchObject([{ condition }, { condition }]);
  });

  test('a rule removed on a small fleet, by `apply`', async () => {
    rules(rule('web'), rule('db'));
    const [web, db] = [machines(5), machines(1, 'db')];
    await establish();
    rules(rule('db'));
    expect([(await apply()).code, holding(web, []), holding(db)]).toEqual([0, 5, 1]);
  });

  test.each([
    ['that has no machines yet', 'team-a', 'team-b', 0],
    ['whose short tag is one letter away', 'api', 'app', 0],
    ['whose tag is one letter away, and has machines', 'build', 'guild', 1],
  ])('a rule removed beside a like one %s', async (_, removed, other, count) => {
    rules(rule(removed), rule(other));
    machines(count, other);
    const losers = await fleet(3, removed);
    rules(rule(other));
    expect([(await app.sweep()).status, holding(losers, [])]).toEqual(['succeeded', 3]);
  });

  test('a rule renamed on a large fleet', async () => {
    const web = await fleet(25);
    rules({ ...rule('web'), name: 'frontend' });
    expect([(await app.sweep()).status, holding(web), deletions()]).toEqual(['succeeded', 25, []]);
  });

  test.each([{}, { description: null }])(
    'conditions mended after someone stripped them, with %j, from a large fleet',
    async (more) => {
      rules(rule('web', { ...SECRETS, condition: CONDITION }));
      const web = await fleet(25);
      for (const { name } of sim.assignments()) sim.editAssignment(name, { condition: null, ...more });
      expect((await app.reconcile(web[0].id)).counts.update).toBe(1);
      expect((await app.sweep()).counts.update).toBe(24);
      expect(sim.assignments().map(({ condition }) => condition)).toEqual(Array(25).fill(CONDITION));
    },
  );

  test('any number of deleted or rebuilt machines', async () => {
    const web = await fleet(50);
    for (const { id } of web.slice(25)) sim.delete(id);
    const rebuilt = web.slice(0, 25).map(({ id }) => sim.rebuild(id));
    await app.deliver();
    expect([holding(web, []), holding(rebuilt)]).toEqual([50, 25]);
  });
});
