/** The Functions app: every trigger, orchestration, entity and activity, in one place. */
import { setFlagsFromString } from 'node:v8';
import { app } from '@azure/functions';
import * as df from 'durable-functions';
import { CONNECTION, EVENT_QUEUE } from '../azure/service-bus.ts';
import { brake } from '../orchestrations/brake.ts';
import { reconcile, sweep } from '../orchestrations/durable.ts';
import { gate } from '../orchestrations/gate.ts';
import { revoking } from '../orchestrations/revoking.ts';
import { onEventGrid, onServiceBus } from './events.ts';
import { getRun, postReconcile, postSweep } from './http.ts';
import { passActivity } from './pass.ts';
import { closeConnections } from './process.ts';
import { reported } from './run-log.ts';
import { getStatus, logProblems } from './status.ts';
import { onTimer } from './timer.ts';

// Left alone, the heap grows to four times what is in use before a sweep's garbage is collected.
setFlagsFromString('--heap-growing-percent=40');

const extraInputs = [df.input.durableClient()];
const keyed = { authLevel: 'function' as const, extraInputs };
/** Otherwise the host parses each body itself, and one bad body fails the batch. The library's types lack the option. */
const asText = { dataType: 'string' };

app.hook.appStart(logProblems);
app.hook.appTerminate(closeConnections);

app.serviceBusQueue('events', {
  connection: CONNECTION,
  queueName: EVENT_QUEUE,
  cardinality: 'many',
  ...asText,
  extraInputs,
  handler: onServiceBus,
});
app.eventGrid('eventGrid', { extraInputs, handler: onEventGrid });
app.timer('sweepTimer', { schedule: '0 */10 * * * *', extraInputs, handler: onTimer });
app.http('postReconcile', { ...keyed, methods: ['POST'], route: 'reconcile', handler: postReconcile });
app.http('postSweep', { ...keyed, methods: ['POST'], route: 'sweep', handler: postSweep });
app.http('getRun', { ...keyed, methods: ['GET'], route: 'runs/{id}', handler: getRun });
app.http('getStatus', { ...keyed, methods: ['GET'], route: 'status', handler: getStatus });

df.app.orchestration('reconcile', reported(reconcile));
df.app.orchestration('sweep', reported(sweep));
df.app.entity('brake', brake);
df.app.entity('gate', gate);
df.app.entity('revoking', revoking);
df.app.activity('pass', { extraInputs, handler: passActivity });
