/** Every instrument. Each is looked up as it is used, as one made before the provider is registered stays mute. */
import { metrics, type Meter } from '@opentelemetry/api';

const meter = (): Meter => metrics.getMeter('rolecall');

/** `eventAt` is the time of the earliest event behind the run, if events started it. */
export function countChange({ kind, action }: { kind: string; action: string }, eventAt: number | undefined): void {
  meter().createCounter('rolecall.changes').add(1, { kind, action });
  if (eventAt === undefined || kind !== 'assignment' || action !== 'create') return;
  // The event's time is by Azure's clock, which may be ahead of ours.
  const seconds = Math.max(0, Date.now() - eventAt) / 1000;
  meter().createHistogram('rolecall.event_to_assignment', { unit: 's' }).record(seconds);
}

export function countRun(source: string, status: string, failures: number): void {
  meter().createCounter('rolecall.runs').add(1, { source, status });
  meter().createCounter('rolecall.failures').add(failures, { source });
}

export function countThrottled(kind: string): void {
  meter().createCounter('rolecall.throttled').add(1, { kind });
}
