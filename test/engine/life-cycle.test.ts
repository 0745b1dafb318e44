import { useTenant } from '../rigs/tenant.ts';
import { lifeCycle } from '../scenarios/life-cycle.ts';
import { useEngineApp } from './app.ts';

const tenant = useTenant();
lifeCycle(tenant, useEngineApp(tenant));
