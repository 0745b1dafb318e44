/** Azure answers a listing of assignments with an empty 200, which hides what a slip would take or replace. */
import { describe, expect, test } from 'vitest';
import { GROUP, SUB, SUB2 } from '../rigs/tenant.ts';
import {
  codes,
  CONDITION,
  FORBIDDEN,
  OTHER_GROUP,
  PULL,
  rule,
  SECRETS,
  SHARED,
  UNAVAILABLE,
  useEstate,
} from './estate.ts';

const { sim, app, policy, rules, machines, establish, fleet, holding, touch, apply, writes } = useEstate();
const EMPTY = { path: /roleAssignments$/, body: { value: [] } };
const COUNT = /UsageMetrics$/;
const wide = { ...SECRETS, scope: SHARED };

describe('a wider grant is not made', () => {
  test.each([
    ['as Azure counts some assignments', () => {}, 'BadListing'],
    ['while the count fails', () => sim.fault({ path: COUNT, ...UNAVAILABLE }), 'ServiceUnavailable'],
  ])('by the CLI, %s', async (_, obstruct, code) => {
    await fleet(2);
    rules(rule('web', [wide]));
    sim.fault(EMPTY);
    obstruct();
    expect([codes(await apply())[0], writes()]).toEqual([code, []]);
  });

  test('without a count, by an app that has seen an assignment there', async () => {
    await fleet(2);
    rules(rule('web', [wide]));
    await app.sweep();
    sim.fault(EMPTY);
    sim.fault({ path: COUNT, ...FORBIDDEN });
    expect([codes(await app.sweep()), writes()]).toEqual([['BadListing'], []]);
  });

  test("with only groups in `scopes`, as the principal's listing shows the old one", async () => {
    await fleet(2);
    policy({ scopes: [GROUP, SHARED], rules: [rule('web', [wide])] });
    sim.fault({ ...EMPTY, path: ({ path, url }) => EMPTY.path.test(path) && !url.searchParams.has('$filter') });
    expect([codes(await apply()), writes()]).toEqual([['BadListing'], []]);
  });

  test("with rights in groups only, as a group's empty listing is asked for again", async () => {
    await fleet(2);
    policy({ scopes: [GROUP, SHARED], rules: [rule('web', [wide])] });
    const principalId = sim.restrict('person');
    for (const scope of [GROUP, SHARED]) sim.assign({ scope, principalId, role: 'Owner' });
    sim.fault({ ...EMPTY, path: ({ path }) => /shared/i.test(path) && EMPTY.path.test(path), times: 1 });
    expect([codes(await apply()), writes()]).toEqual([['BrakeHeld'], []]);
  });

  const byPrincipal = ({ path, url }) => EMPTY.path.test(path) && url.search.includes('principalId');
  test.each([
    ['one listing is empty', () => sim.fault({ ...EMPTY, times: 1 })],
    ['all by principal are', () => sim.fault({ ...EMPTY, path: byPrincipal })],
    ['all are', () => sim.fault(EMPTY)],
    [
      'one is, and the next fails',
      () => [sim.fault({ ...EMPTY, times: 1 }), sim.fault({ path: EMPTY.path, ...UNAVAILABLE })],
    ],
  ])('by an event, if %s', async (_, obstruct) => {
    const web = await fleet(1);
    rules(rule('web', [wide]));
    touch(web);
    obstruct();
    await app.deliver();
    expect([holding(web), writes()]).toEqual([1, []]);
  });
});

test('an event drops no condition, as the grant is read by name', async () => {
  rules(rule('web', { ...SECRETS, condition: CONDITION }));
  const web = await fleet(1);
  rules(rule('web', SECRETS));
  touch(web);
  sim.fault(EMPTY);
  sim.fault({ path: COUNT, ...FORBIDDEN });
  await app.deliver();
  expect([app.logged('finding').at(-1).code, sim.assignments()[0].condition]).toEqual(['BadListing', CONDITION]);
});

test.each([
  ['subscriptions', [SUB, SUB2], undefined],
  ['groups', [GROUP, SHARED, OTHER_GROUP], 1],
])("with %s in `scopes`, no subscription's holders drop out of the brake's count", async (_, scopes, times) => {
  const own = { role: 'Reader', scope: '${resourceGroupId}' };
  policy({ scopes, maxRevoke: 2, rules: [rule('web', own)] });
  machines(2);
  machines(2, 'web', OTHER_GROUP);
  await establish();
  policy({ scopes, maxRevoke: 2, rules: [rule('db', PULL)] });
  sim.fault({ ...EMPTY, path: ({ path }) => path.startsWith(SUB2) && EMPTY.path.test(path), times });
  expect([codes(await apply()), writes()]).toEqual([expect.arrayContaining(['BrakeHeld']), []]);
});

test('a listing that is rightly empty holds nothing up, and a new machine costs no second look', async () => {
  const [old] = machines(1, 'other');
  await establish();
  sim.retag(old.id, { role: 'web' });
  await app.deliver();
  sim.clearRequests();
  const fresh = machines(1);
  await app.deliver();
  const reads = sim.requests.filter(({ method, path }) => method === 'GET' && path.includes('roleAssignments'));
  expect([holding([old, ...fresh]), reads.length]).toEqual([2, 1]);
});
