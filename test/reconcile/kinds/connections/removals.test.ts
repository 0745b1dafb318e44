import { expect, it } from 'vitest';
import { isConcerned, leads, removalOf } from '../../../../src/reconcile/kinds/connections/removals.ts';
import { TENANT } from '../../../../src/reconcile/request.ts';
import { BASIS, cluster, MINUTE, NOW, rule, saying, SUB, SUB2 } from '../../builder.ts';
import { connecting, endpoint, given, moved, SHOP } from './builder.ts';

const [k, j] = [cluster(), cluster('j')];
const event = (...some) => ({ partition: { root: SUB, named: some }, read: some.map((each) => [each]) });
const tenant = (more) => ({ partition: { root: TENANT, ...more }, rules: [rule()] });
const namesake = cluster('K', { group: `${SUB}/resourceGroups/new`, cluster: { host: 'new.example' } });
const renamed = cluster('z', { cluster: k.cluster });

function about(seen) {
  const [snapshot, current] = given([endpoint()], seen);
  const [ours] = current.projects[1].ours;
  return { snapshot, current, ours, removal: removalOf(snapshot, current, SHOP, ours) };
}

it.each([
  ['a sweep that lists its cluster', {}, true, 0, false],
  ['a sweep that misses its cluster', { listed: [] }, true, 1, false],
  ['a round in doubt about its cluster', { current: { unsure: new Set([k.key]) } }, true, 0, true],
  ["another subscription's sweep", { partition: { root: SUB2 }, rules: [rule()] }, false, 0, true],
  ["another cluster's event", event(j), false, 0, true],
  ['an event for a cluster that would take its name', event(j, namesake), true, 1, true],
  ['an event for a cluster with its address', event(renamed), true, 1, true],
  ["the tenant's round, when no rule is about clusters", tenant(), true, 1, true],
  ['the same, asked about other places', tenant({ within: [SUB2] }), false, 0, true],
  ["the tenant's round, when a rule is", { ...tenant(), rules: [connecting()] }, false, 0, true],
])('in %s', (_, seen, concerned, searches, inDoubt) => {
  const { snapshot, current, ours, removal } = about(seen);
  expect([isConcerned(snapshot, current, ours), leads(snapshot, current).length]).toEqual([concerned, searches]);
  expect(removal.doubt).toEqual(inDoubt ? saying('not fully known') : undefined);
});

it('leads to its cluster and project', () =>
  expect(leads(...given([endpoint()], { listed: [] }))).toMatchObject([{ resource: { key: k.key }, place: SHOP }]));

it('tells the guard whose it is, and who could take it over', () => {
  const { removal } = about({ rules: [connecting(), connecting('more', { name: 'x-${name}' })] });
  const described = { label: 'Service connection aks-k', resource: { key: k.key }, place: SHOP, basis: BASIS };
  expect(removal).toMatchObject({ ...described, createdAt: NOW - 60 * MINUTE });
  expect([connecting(), rule()].map(removal.reachedBy)).toEqual([true, false]);
  expect([moved, namesake, j, { ...moved, tags: new Map() }].map(removal.passesTo)).toEqual([true, true, false, true]);
});

it.each([
  ['its name and address', moved, moved],
  ['only its name', namesake, undefined],
  ['only its address', renamed, undefined],
])('a missing cluster has moved or not, when another has %s', (_, other, heir) =>
  expect(about({ listed: [other] }).removal).toMatchObject({ heir, moved: heir !== undefined }),
);
