import { useLocalApp } from './rigs/app.ts';
import { grantGeneratedRights } from './rigs/rights.ts';
import { useTenant } from './rigs/tenant.ts';
import { lifeCycle } from './scenarios/life-cycle.ts';

const tenant = useTenant();
lifeCycle(tenant, useLocalApp(tenant), () => grantGeneratedRights(tenant));
