import { beforeEach, describe, expect, test } from 'vitest';
import { useLocalApp } from '../rigs/app.ts';
import { cluster } from '../rigs/devops.ts';
import { useTenant, vm } from '../rigs/tenant.ts';
import { restore } from './stored.ts';

const tenant = useTenant();
const app = useLocalApp(tenant);
const { sim, held, writes, policy } = tenant;
const MACHINES = ['plain', 'adopted', 'overwritten', 'spare'].map((name) => vm(name));

const connections = () => [...sim.state.devOps.endpoints.values()];
const heldBy = (id: string) => held(sim.principals(id).principalId);
const markOn = ({ description }: { description?: string | null }) =>
  JSON.parse(description!.replace(/^rolecall:\d+ /, ''));
const withoutMarks = (assignments: any[]) =>
  assignments.map(({ name, scope, role, principalId, condition, createdOn }) => ({
    name,
    scope,
    role,
    principalId,
    condition,
    createdOn,
  }));

let stored: any;
beforeEach(() => {
  stored = restore(tenant, app.skip, 'estate.json');
  app.skip(3_600_000);
  app.takeEvents();
});

describe.each([
  ['a sweep', () => app.sweep()],
  ['an event run', () => app.reconcile(...stored.resources.slice(2).map(({ id }) => id))],
  ['an apply', async () => (await tenant.cli(['apply', '--yes', '--output', 'json'])).json],
])('%s after the upgrade', (_, run) => {
  test('brings marks up to date in place, makes and deletes nothing, and a second writes nothing', async () => {
    const roles = sim.roles();
    expect(await run()).toMatchObject({ status: 'succeeded', counts: { create: 0, delete: 0, held: 0 } });
    expect(writes().filter(({ method }) => method !== 'PUT')).toEqual([]);
    expect(withoutMarks(sim.assignments())).toEqual(withoutMarks(stored.assignments));
    expect(sim.roles()).toEqual(roles);
    expect(connections()).toMatchObject(stored.connections.map(({ id, authorization }) => ({ id, authorization })));

    const before = [...stored.assignments, ...stored.connections].map(({ description }) => description);
    for (const each of [...sim.assignments(), ...connections()]) {
      expect(before).not.toContain(each.description);
      expect(markOn(each)).toMatchObject({ owner: 'test-1a2b', rule: expect.any(String) });
    }
    const notes = sim.assignments().flatMap((each) => markOn(each).note ?? []);
    expect(notes).toEqual(['Ticket 4711', 'Checked in the access review']);

    sim.clearRequests();
    expect((await run()).status).toBe('succeeded');
    expect(writes()).toEqual([]);
  });
});

test('bringing marks up to date is audited, and is no loss to the brake', async () => {
  policy({ ...stored.policy, maxRevoke: 0 });
  expect((await app.sweep()).status).toBe('succeeded');
  expect(writes()).toHaveLength(stored.assignments.length + stored.connections.length);
  expect(app.logged('change')).toHaveLength(writes().length);
});

describe("a loss under a released mark counts as the policy's", () => {
  test('so an event run leaves it, and a sweep takes it', async () => {
    sim.retag(vm('plain'), {});
    await app.deliver();
    expect(heldBy(vm('plain'))).toHaveLength(2);
    expect([(await app.sweep()).status, heldBy(vm('plain'))]).toEqual(['succeeded', []]);
  });

  test("so it is held for over half of a rule's holders", async () => {
    for (const id of MACHINES.slice(0, 3)) sim.retag(id, {});
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 6, delete: 0 } });
  });

  test("so a cluster's connection is held", async () => {
    sim.retag(cluster('shop'), {});
    await app.deliver();
    expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 1, delete: 0 } });
    expect(connections()).toHaveLength(1);
  });

  test('until the mark is up to date', async () => {
    await app.sweep();
    for (const id of [...MACHINES, cluster('shop')]) sim.retag(id, {});
    await app.deliver();
    expect([MACHINES.flatMap(heldBy), connections()]).toEqual([[], []]);
  });
});

test('a released mark delays neither a quarantine nor the clean-up after a deletion', async () => {
  const principals = MACHINES.slice(0, 2).map((id) => sim.principals(id).principalId);
  sim.retag(MACHINES[0], { role: 'web', 'rolecall-quarantine': 'true' });
  sim.delete(MACHINES[1]);
  sim.delete(cluster('shop'));
  await app.deliver();
  expect([principals.flatMap(held), connections()]).toEqual([[], []]);
});

test('a condition that is lost from the policy is not written over a released mark', async () => {
  delete stored.policy.rules[0].grant[0].condition;
  policy(stored.policy);
  await app.reconcile(...MACHINES);
  expect(await app.sweep()).toMatchObject({ status: 'failed', counts: { held: 4 } });
  expect(withoutMarks(sim.assignments())).toEqual(withoutMarks(stored.assignments));
});

test('a grant that is made again gets the name that the release gave it', async () => {
  const { name } = stored.assignments.find(({ description }) => description.includes('/plain"'));
  sim.deleteAssignment(name);
  expect((await app.sweep()).counts.create).toBe(1);
  expect(sim.assignments().at(-1)!.name).toBe(name);
});

test('destroy finds all that the release made', async () => {
  expect((await tenant.cli(['destroy', '--yes'])).code).toBe(0);
  expect([sim.assignments(), sim.roles(), connections()]).toEqual([[], [], []]);
});

test('a lock that keeps marks from being brought up to date fails no sweep', async () => {
  sim.lock(sim.assignments()[0].scope, 'ReadOnly');
  const { status, findings } = await app.sweep();
  expect([status, findings]).toEqual([
    'succeeded',
    expect.arrayContaining([expect.objectContaining({ code: 'ScopeLocked' })]),
  ]);
});
