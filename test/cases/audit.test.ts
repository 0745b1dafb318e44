import { describe, expect, test } from 'vitest';
import { reply } from '../../src/local/arm/http.ts';
import { CONDITION, rule, SECRETS, THROTTLED, useEstate } from './estate.ts';

const { sim, app, rules, machines, fleet, holding, retag } = useEstate();
const records = (wanted: string) => app.logged('change').filter(({ action }) => action === wanted);

describe.each([
  ['gets 429', THROTTLED],
  ['is answered', undefined],
])('a write whose reply is lost, and whose retry %s, has one audit record', (_, retry) => {
  function loseReply(method: string) {
    sim.fault({ method, afterEffect: true, drop: true, times: 1 });
    // The outer fault has passed the first write on by now, so this one must let it through.
    let seen = 0;
    if (retry) sim.fault({ method, path: () => ++seen === 2, ...retry });
  }

  test('a grant', async () => {
    rules(rule('web', SECRETS));
    const web = machines(1);
    loseReply('PUT');
    const result = await app.reconcile(web[0].id);
    await app.sweep();
    expect(holding(web, [SECRETS])).toBe(1);
    expect(records('create')).toMatchObject([{ role: SECRETS.role, principal: web[0].principalId }]);
    expect(result).toMatchObject({ status: 'succeeded', counts: { create: 1 } });
  });

  test('a revocation', async () => {
    rules(rule('web', SECRETS));
    const web = await fleet(1);
    retag(web);
    loseReply('DELETE');
    const result = await app.reconcile(web[0].id);
    await app.sweep();
    expect(holding(web, [])).toBe(1);
    expect(records('delete')).toMatchObject([{ role: SECRETS.role, principal: web[0].principalId }]);
    expect(result).toMatchObject({ status: 'succeeded', counts: { delete: 1 } });
  });

  test('a mended condition', async () => {
    rules(rule('web', { ...SECRETS, condition: CONDITION }));
    const web = await fleet(1);
    sim.editAssignment(sim.assignments()[0].name, { condition: null });
    loseReply('PUT');
    await app.reconcile(web[0].id);
    await app.sweep();
    expect(sim.assignments()).toMatchObject([{ condition: CONDITION }]);
    expect(records('update')).toMatchObject([{ role: SECRETS.role, principal: web[0].principalId }]);
  });
});

test('a write that failed has none, though someone else then makes the same grant', async () => {
  rules(rule('web', SECRETS));
  const [{ id, principalId }] = machines(1);
  sim.fault({ method: 'PUT', status: 503, headers: { 'retry-after': '600' } });
  await app.post('reconcile', { resourceIds: [id] });
  await app.host.advance(1000);
  sim.assign({ ...SECRETS, principalId: principalId! });
  await app.host.settled();
  expect(app.logged('run')).toMatchObject([{ status: 'succeeded', counts: { create: 0 } }]);
  expect(app.logged('change')).toEqual([]);
});

test('each write is announced before it is sent, with the fields of its record', async () => {
  const announced: number[] = [];
  sim.intercept((request, next) => {
    if (request.method !== 'GET') announced.push(app.logged('writing').length);
    return next();
  });
  rules(rule('web', SECRETS));
  retag(await fleet(1));
  await app.deliver();
  const fields = ({ event: _event, time: _time, ...rest }) => rest;
  expect(announced).toEqual([1, 2]);
  expect(app.logged('writing').map(fields)).toEqual(app.logged('change').map(fields));
});

test('250 writes whose replies are all lost have 250 records', async () => {
  rules(rule('web', SECRETS));
  machines(250);
  const written = new Set<string>();
  sim.intercept(async ({ method, path }, next) => {
    if (method === 'PUT') written.add(path);
    const answer = await next();
    return written.has(path) ? reply(504, { error: { code: 'GatewayTimeout' } }, { 'retry-after': '20' }) : answer;
  });
  await app.sweep();
  expect([sim.assignments().length, records('create').length]).toEqual([250, 250]);
});

test('a write that never took effect has none', async () => {
  machines(1);
  sim.fault({ method: 'PUT', status: 503, headers: { 'retry-after': '600' } });
  expect((await app.sweep()).status).toBe('failed');
  expect([sim.assignments(), app.logged('change')]).toEqual([[], []]);
});
