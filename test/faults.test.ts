import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { faultInterceptor, type Fault } from '../src/local/arm/faults.ts';
import { useLocalApp } from './rigs/app.ts';
import { chanceFrom } from './rigs/chance.ts';
import { GROUP, on, scaleSet, SUB, SUB2, useTenant, vm, WEB } from './rigs/tenant.ts';

const tenant = useTenant();
const app = useLocalApp(tenant);
const { sim, policy, held, writes } = tenant;

const FAULTS: Fault[] = [
  { status: 429, code: 'TooManyRequests', headers: { 'retry-after': '1' } },
  { status: 500 },
  { status: 503, code: 'ServiceUnavailable' },
  { status: 502, body: '<html>Bad Gateway</html>', afterEffect: true },
  { drop: true },
  { drop: true, afterEffect: true },
  { hang: true },
  { hang: true, afterEffect: true },
];

/**
 * The app's timeouts and pacing run on a clock that gains a step with each turn of the event loop, which the
 * simulator shares. So a busy machine slows the clock too, and no call times out for want of a processor.
 */
const STEP_MS = 100;
let ticker: NodeJS.Timeout;
beforeEach(() => {
  sim.options.throttle = 'public';
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  ticker = setInterval(() => {
    app.skip(STEP_MS);
    vi.advanceTimersByTime(STEP_MS);
  }, 1);
});
afterEach(() => {
  clearInterval(ticker);
  vi.useRealTimers();
});

test('an estate of 1,000 machines converges while one request in five fails', { timeout: 600_000 }, async () => {
  policy({ scopes: [SUB, SUB2] });
  sim.options.pageSize = 100;
  const { random, pick } = chanceFrom(1);
  let failed = 0;
  sim.intercept((request, next) => {
    if (request.isSignIn || random() >= 0.2) return next();
    failed += 1;
    return faultInterceptor(pick(...FAULTS))(request, next);
  });

  const groups = [GROUP, `${SUB}/resourceGroups/web-b`, `${SUB2}/resourceGroups/web-c`];
  const wanted = new Map<string, string>();
  function make(number: number) {
    const group = groups[number % groups.length];
    const { id, principalId } = sim.put((number % 10 === 0 ? scaleSet : vm)(`m${number}`, group), WEB);
    wanted.set(id, `${principalId} ${on('Reader', group)}`);
    return id;
  }
  function expectWanted() {
    const made = sim.assignments().map(({ principalId, role, scope }) => `${principalId} ${on(role, scope)}`);
    expect(made.sort()).toEqual([...wanted.values()].sort());
  }

  const ids = Array.from({ length: 1000 }, (_, number) => make(number));
  await app.deliver();
  expectWanted();

  // These events are lost, which leaves it all to a sweep.
  tenant.age();
  for (const id of ids.slice(0, 100)) sim.delete(id);
  for (const id of ids.slice(100, 115)) sim.retag(id, {});
  for (const id of ids.slice(0, 115)) wanted.delete(id);
  for (let number = 0; number < 50; number++) make(number);
  app.takeEvents();
  // If a search fails at every try, the missing may have moved, and wait for a later sweep. Nothing else may fail.
  for (let swept = await app.sweep(), left = 6; swept.status !== 'succeeded'; swept = await app.sweep(), left--) {
    const failures = swept.findings.filter(({ level }) => level === 'failed');
    expect(failures.filter(({ message }) => !/^The brake holds .* have moved/.test(message))).toEqual([]);
    expect(left).toBeGreaterThan(0);
    app.skip(3_600_000);
  }
  expectWanted();

  // However often a grant was sent, it went under one name, and no change was recorded twice.
  const grants = writes().filter(({ method }) => method === 'PUT');
  expect(new Set(grants.map(({ path }) => path.toLowerCase())).size).toBe(1050);
  const changes = app.logged('change').map(({ action, principal }) => `${action} ${principal}`);
  expect(new Set(changes).size).toBe(changes.length);
  expect(failed / sim.counts.total).toBeCloseTo(0.2, 1);

  sim.clearRequests();
  await app.sweep();
  expect(writes()).toEqual([]);
});

test('a run ends, and serves the last machine, though more writes are refused than one pass has time for', async () => {
  const locked = `${SUB}/resourceGroups/web-locked`;
  for (let number = 0; number < 1500; number++) sim.put(vm(`m${number}`, locked), WEB);
  const { principalId } = sim.put(vm('last'), WEB);
  sim.lock(locked, 'ReadOnly');
  const result = await app.sweep();
  expect(held(principalId)).toEqual([on('Reader', GROUP)]);
  expect(result).toMatchObject({ status: 'failed', counts: { create: 1, failed: 1500 } });
  expect(result.findings[0].code).toBe('ScopeLocked');
});
