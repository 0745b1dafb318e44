import { afterEach, beforeEach, expect, vi } from 'vitest';
import { startLocalHost, type AppHost } from '../../src/local/host/host.ts';
import { virtualClock } from './clock.ts';
import { ROOT, type Tenant } from './tenant.ts';

/** The built app, as tests use it on either host. */
export function appOn(tenant: Tenant, currentHost: () => AppHost) {
  let events: unknown[] = [];
  beforeEach(() => {
    events = [];
    tenant.sim.onEvent((event) => events.push(event));
  });

  /** Takes the events that the tenant has emitted since the last call. Ignoring the result loses them. */
  const takeEvents = () => events.splice(0);

  /** Puts the pending events on the queue as one batch. */
  const send = () => currentHost().sendServiceBus(takeEvents());

  /** Delivers events until the app's own writes cause no more, and every run has ended. */
  async function deliver() {
    do {
      if (events.length > 0) await send();
      await currentHost().settled();
    } while (events.length > 0);
  }

  const post = (route: string, body?: unknown, headers = {}) =>
    fetch(`${currentHost().url}/api/${route}`, {
      method: 'POST',
      headers,
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });

  async function resultOf(started: Promise<Response>): Promise<any> {
    const response = await started;
    expect(response.status).toBe(202);
    await currentHost().settled();
    const ended = await fetch(response.headers.get('location')!);
    expect(ended.status).toBe(200);
    return ended.json();
  }

  /** The fields of the app's log lines of one kind, such as `change`. */
  const logged = (event: string): any[] =>
    currentHost()
      .logs.filter(({ message }) => message.startsWith(`{"event":"rolecall.${event}"`))
      .map(({ message }) => JSON.parse(message));

  return {
    get host() {
      return currentHost();
    },
    takeEvents,
    send,
    deliver,
    post,
    logged,
    reconcile: (...resourceIds: string[]) => resultOf(post('reconcile', { resourceIds })),
    sweep: () => resultOf(post('sweep')),
  };
}

export type App = ReturnType<typeof appOn>;

/** A fresh app on the local host for each test, with a clock that skips the time in which it only waits. */
export function useLocalApp(tenant: Tenant, settings: () => Record<string, string> = () => ({})) {
  let host: AppHost;
  let clock: ReturnType<typeof virtualClock>;
  beforeEach(async () => {
    for (const [name, value] of Object.entries({ ...tenant.env(), ...settings() })) vi.stubEnv(name, value);
    clock = virtualClock();
    host = await startLocalHost({ root: ROOT, skipTime: clock.skip });
  });
  afterEach(async () => {
    await host.stop();
    clock.restore();
    vi.unstubAllEnvs();
  });
  return Object.assign(
    appOn(tenant, () => host),
    { skip: (ms: number) => clock.skip(ms) },
  );
}
