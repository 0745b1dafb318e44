/** A rule that is renamed and aimed wrongly in one edit, against one that is only removed. */
import { describe, expect, test } from 'vitest';
import { SUB2 } from '../rigs/tenant.ts';
import { BOTH, finding, HOUR, OTHER_GROUP, PULL, rule, useEstate } from './estate.ts';

const { sim, app, rules, machines, establish, fleet, holding, held, touch, apply, followRemedy } = useEstate();
const renamed = (match) => ({ ...rule('web', BOTH, match), name: 'frontend' });

describe('a rule that is renamed and mistyped at once', () => {
  test.each([
    ['a value', { tags: { role: 'wbe' } }, 'wbe'],
    ['a key', { tags: { rol: 'web' } }, 'rol'],
    ['a group', { in: '/subscriptions/*/resourceGroups/wbe-*' }, 'wbe-*'],
    ['a name', { names: 'web_*' }, 'web_*'],
  ])('is held, run after run, for %s', async (_, match, typo) => {
    const web = await fleet(3);
    rules(renamed(match));
    await app.sweep();
    const result = await apply();
    expect([result.code, holding(web)]).toEqual([1, 3]);
    expect(finding(result, 'BrakeHeld').message).toContain(
      `rule frontend gives the same role, and may be mistyped: it has "${typo}"`,
    );
    await followRemedy(finding(result, 'BrakeHeld'));
    expect(holding(web, [])).toBe(3);
  });

  test('is held though it goes on matching others, whose marks it takes over', async () => {
    rules(rule('web', BOTH, { tags: { role: ['web', 'api'] } }));
    const [web, api] = [machines(3), machines(1, 'api')];
    await establish();
    rules(rule('frontend', BOTH, { tags: { role: ['wbe', 'api'] } }));
    expect([(await apply()).code, (await apply()).code, holding([...web, ...api])]).toEqual([1, 1, 4]);
  });
});

describe('a rule that is renamed and aimed elsewhere', () => {
  test.each([
    ['another value', { tags: { role: 'website' } }],
    ['another subscription', { in: SUB2 }],
    ['other machines', { tags: { role: 'api' } }],
  ])('is held, with no app and however long, for %s', async (_, match) => {
    const [web] = [machines(3), machines(4, 'api', OTHER_GROUP)];
    await apply();
    rules(renamed(match));
    await apply();
    app.skip(168 * HOUR);
    const hold = finding(await apply(), 'BrakeHeld');
    expect([holding(web), hold.message]).toEqual([
      3,
      expect.stringContaining('rule frontend may be the same rule renamed'),
    ]);
    await followRemedy(hold);
    expect(holding(web, [])).toBe(3);
  });

  test('is held though events have given it holders before any sweep', async () => {
    const [web, api] = [machines(3), machines(4, 'api')];
    await establish();
    rules(renamed({ tags: { role: 'api' } }));
    touch(api);
    await app.deliver();
    expect([(await app.sweep()).status, holding([...web, ...api])]).toEqual(['failed', 7]);
  });

  test('is held though it still matches most, as its own maxRevoke has gone with its name', async () => {
    rules({ ...rule('web'), maxRevoke: 0 });
    const web = await fleet(3);
    rules({ ...renamed({ names: ['web-0', 'web-1'] }), maxRevoke: 0 });
    expect([(await apply()).code, holding(web)]).toEqual([1, 3]);
  });

  test('needs no approval to undo, though it granted to another machine', async () => {
    const [api, web] = [machines(1, 'api'), await fleet(3)];
    rules(renamed({ tags: { role: 'api' } }));
    expect([(await app.sweep()).status, holding(api)]).toEqual(['failed', 1]);
    rules(rule('web'));
    expect([(await app.sweep()).status, holding(web), holding(api, [])]).toEqual(['succeeded', 3, 1]);
  });
});

describe('among many rules that `each` writes', () => {
  const others = Array.from({ length: 40 }, (_, index) => `team${index}`);
  const teams = (...some: string[]) =>
    rules({
      ...rule('${each.team}', { role: 'Reader', scope: `${SUB2}/resourceGroups/\${each.team}` }),
      each: { team: others.toSpliced(20, 0, ...some) },
    });

  test.each([
    ['a wrong value is held', ['prod'], 1, 1],
    ['a value that is dropped needs no approval', [], 0, 0],
  ])('%s', async (_, values, code, left) => {
    sim.addGroup(`${SUB2}/resourceGroups/production`);
    teams('production');
    const [machine] = await fleet(1, 'production');
    teams(...values);
    expect([(await apply()).code, held(machine.principalId).length]).toEqual([code, left]);
  });
});

describe('a rule that is removed needs no approval', () => {
  test('beside one with the same grants and no holders', async () => {
    rules(rule('web'), rule('db'));
    const web = await fleet(3);
    rules(rule('db'));
    expect([(await apply()).code, holding(web, [])]).toEqual([0, 3]);
  });

  test('beside one that was added since, and has holders elsewhere', async () => {
    const [web, db] = [await fleet(3), machines(1, 'db', OTHER_GROUP)];
    rules(rule('web'), rule('db'));
    await establish();
    rules(rule('db'));
    expect([(await app.sweep()).status, holding(web, []), holding(db)]).toEqual(['succeeded', 3, 1]);
  });

  test('beside more that were added since than a mark can name', async () => {
    const web = await fleet(3);
    const others = Array.from({ length: 9 }, (_, index) => rule(`team${index}`));
    for (const { name } of others) machines(1, name);
    rules(rule('web'), ...others);
    await establish();
    rules(...others);
    expect([(await app.sweep()).status, holding(web, [])]).toEqual(['succeeded', 3]);
  });

  test('as one with another target is added', async () => {
    const web = await fleet(3);
    rules(rule('db', { ...PULL, scope: OTHER_GROUP }));
    expect([(await apply()).code, holding(web, [])]).toEqual([0, 3]);
  });

  test.each([
    ['at once, beside one with holders', 1, async () => {}],
    ['once a sweep has rewritten them, beside one with none', 0, establish],
  ])('under the marks of 0.2.1, which name no peers, %s', async (_, others, meanwhile) => {
    rules(rule('web'), rule('db'));
    const [web] = [machines(3), machines(others, 'db')];
    await establish();
    for (const { name, description } of sim.assignments())
      sim.editAssignment(name, { description: description!.replace(/,"peers":"[^"]*"/, '') });
    await meanwhile();
    rules(rule('db'));
    expect([(await apply()).code, holding(web, [])]).toEqual([0, 3]);
  });
});
