import { parseArgs } from 'node:util';
import { PORT_IN_USE, portOf } from '../port.ts';
import type { AppFunction } from './app.ts';
import { type LogEntry, startLocalHost } from './host.ts';
import { EVENT_GRID_PATH, routeOf } from './routes.ts';
import { periodOf } from './triggers.ts';
import { messageOf } from './worker-api.ts';

function portFromArguments(): number {
  const { port } = parseArgs({ options: { port: { type: 'string', default: '7071' } } }).values;
  return portOf('--port', port);
}

/** How to reach a function from outside, if that is possible. */
function describe(entry: AppFunction, url: string): string | undefined {
  const { type, methods, schedule } = entry.trigger;
  switch (type) {
    case 'httpTrigger':
      return `${methods?.join(',') ?? 'ANY'} ${url}${routeOf(entry)}`;
    case 'eventGridTrigger':
      return `POST ${url}${EVENT_GRID_PATH}?functionName=${entry.name}`;
    case 'timerTrigger':
      return `timer ${schedule}${periodOf(schedule) ? '' : ' (not run: only "every N minutes" is understood)'}`;
    case 'serviceBusTrigger':
      return 'Service Bus (not connected on this host)';
    default:
      return undefined;
  }
}

function print({ level, source, message }: LogEntry): void {
  console.log(`${new Date().toISOString()} ${level} ${source}: ${message}`);
}

try {
  const host = await startLocalHost({ root: process.cwd(), port: portFromArguments(), onLog: print, timers: true });
  console.log(`Listening on ${host.url}. Runs are kept in memory, and end with this process.`);
  for (const entry of host.functions) {
    const description = describe(entry, host.url);
    if (description) console.log(`  ${entry.name}: ${description}`);
  }
  for (const signal of ['SIGINT', 'SIGTERM']) {
    process.once(signal, () => void host.stop().finally(() => process.exit()));
  }
} catch (error) {
  const inUse = (error as NodeJS.ErrnoException).code === 'EADDRINUSE';
  console.error(inUse ? PORT_IN_USE : messageOf(error));
  process.exitCode = 1;
}
