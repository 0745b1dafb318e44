import { afterAll, beforeAll, beforeEach } from 'vitest';
import { appOn } from '../rigs/app.ts';
import { ROOT, type Tenant } from '../rigs/tenant.ts';
import { startEngineHost, type EngineHost, type EngineHostOptions } from './host.ts';

/** The built app on the real engine. One host serves the whole file, as starting it takes seconds. */
export function useEngineApp(tenant: Tenant, durableTask?: EngineHostOptions['durableTask']) {
  let host: EngineHost;
  beforeAll(async () => {
    tenant.policy();
    host = await startEngineHost({ root: ROOT, env: tenant.env(), durableTask });
  });
  beforeEach(() => void host.logs.splice(0));
  afterAll(() => host.stop());
  return Object.assign(
    appOn(tenant, () => host),
    { engine: () => host },
  );
}
