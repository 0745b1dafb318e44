/** A rule that is renamed and aimed wrongly in one edit, against one that is only removed. */
import { describe, expect, test } from 'vitest';
import { SUB2 } from '../rigs/tenant.ts';
import {
  BOTH,
  CONDITION,
  finding,
  HOUR,
  MACHINE_LISTING,
  OTHER_GROUP,
  PULL,
  rule,
  SECRETS,
  UNAVAILABLE,
  useEstate,
} from './estate.ts';

const {
  sim,
  app,
  policy,
  rules,
  machines,
  establish,
  fleet,
  holding,
  held,
  retag,
  touch,
  deletions,
  apply,
  followRemedy,
} = useEstate();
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

  test('is held though it still matches most', async () => {
    const web = await fleet(3);
    rules(renamed({ names: ['web-0', 'web-1'] }));
    expect([(await apply()).code, holding(web)]).toEqual([1, 3]);
  });

  test('is held though the old policy has granted to a new machine since', async () => {
    const [web] = [machines(3), machines(2, 'api')];
    await establish();
    rules(renamed({ tags: { role: 'api' } }));
    await apply();
    rules(rule('web'));
    app.skip(HOUR);
    machines(1, 'web', OTHER_GROUP);
    await app.deliver();
    rules(renamed({ tags: { role: 'api' } }));
    expect([(await app.sweep()).status, holding(web)]).toEqual(['failed', 3]);
  });

  test('is held though it takes over an older grant whose description was overwritten', async () => {
    await fleet(1, 'web', OTHER_GROUP);
    sim.editAssignment(sim.assignments()[0].name, { description: 'reviewed' });
    const web = machines(3);
    await app.deliver();
    rules(renamed({ in: SUB2 }));
    expect([(await apply()).code, (await apply()).code, holding(web)]).toEqual([1, 1, 3]);
  });

  test('needs no approval to undo, though it granted to another machine', async () => {
    const [api, web] = [machines(1, 'api'), await fleet(3)];
    rules(renamed({ tags: { role: 'api' } }));
    expect([(await app.sweep()).status, holding(api)]).toEqual(['failed', 1]);
    rules(rule('web'));
    expect([(await app.sweep()).status, holding(web), holding(api, [])]).toEqual(['succeeded', 3, 1]);
  });
});

describe("a rule's own low maxRevoke outlasts its name", () => {
  const guarded = (grant, name = 'web') => rules({ ...rule('web', grant), name, maxRevoke: 0 });
  const conditioned = (condition) => ({ ...SECRETS, condition });
  test.each([
    ['a grant is left out', BOTH, [PULL], () => {}],
    ['a condition is mistyped', conditioned(CONDITION), conditioned(CONDITION.replace('web', 'wbe')), () => {}],
    ['machines are retagged before the next sweep', BOTH, BOTH, (web) => retag(web)],
  ])('when %s', async (_, before, after, change) => {
    guarded(before);
    const web = await fleet(2);
    guarded(after, 'frontend');
    change(web);
    await app.deliver();
    const { status, counts } = await app.sweep();
    expect([status, counts.held > 0, deletions()]).toEqual(['failed', true, []]);
    expect(sim.assignments().filter(({ condition }) => condition?.includes('wbe'))).toEqual([]);
  });

  test('without giving each removed rule an allowance of its own', async () => {
    const teams = (...team) =>
      policy({ maxRevoke: 2, rules: [{ ...rule('${each.team}'), each: { team }, maxRevoke: 1 }] });
    teams('a', 'b', 'c', 'd');
    const dropped = ['b', 'c', 'd'].flatMap((team) => machines(1, team));
    await establish();
    teams('a');
    expect([(await apply()).code, holding(dropped)]).toEqual([1, 3]);
  });

  test('though it was set after the grants were made', async () => {
    const web = await fleet(2);
    guarded(BOTH);
    await establish();
    guarded([PULL], 'frontend');
    expect([(await apply()).code, holding(web)]).toEqual([1, 2]);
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

  test("beside one that was added since, though that one's holders cannot be listed", async () => {
    const [web] = [await fleet(3), machines(1, 'db', OTHER_GROUP)];
    rules(rule('web'), rule('db'));
    await establish();
    rules(rule('db'));
    const mend = sim.fault({ path: ({ path }) => path.startsWith(SUB2) && MACHINE_LISTING.test(path), ...UNAVAILABLE });
    await app.sweep();
    mend();
    expect([(await app.sweep()).status, holding(web, [])]).toEqual(['succeeded', 3]);
  });

  test('beside one with no holders that was there at its last grant', async () => {
    const web = await fleet(2);
    rules(rule('web'), rule('db'));
    await fleet(1, 'web', OTHER_GROUP);
    rules(rule('db'));
    expect([(await apply()).code, holding(web, [])]).toEqual([0, 2]);
  });

  test('beside one that names the role by its GUID', async () => {
    const db = rule('db', { ...PULL, role: sim.role(PULL.role).guid });
    rules(rule('web', PULL), db);
    const web = await fleet(2);
    rules(db);
    expect([(await apply()).code, holding(web, [])]).toEqual([0, 2]);
  });

  test('from a long list that has been sorted since, once the app has swept', async () => {
    const all = Array.from({ length: 30 }, (_, index) => `team${10 + ((index * 7) % 30)}`);
    const teams = (team) => rules({ ...rule('${each.team}', PULL), each: { team } });
    teams(all);
    const dropped = await fleet(1, 'team25');
    for (const team of all) if (team !== 'team25') machines(1, team);
    await establish();
    teams(all.toSorted());
    app.skip(HOUR);
    await establish();
    teams(all.toSorted().filter((team) => team !== 'team25'));
    expect([(await app.sweep()).status, holding(dropped, [])]).toEqual(['succeeded', 1]);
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
