/** Rolecall's spans. Without a registered provider they cost next to nothing. */
import {
  context,
  createContextKey,
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  TraceFlags,
  type Attributes,
  type SpanContext,
} from '@opentelemetry/api';

const RUN = createContextKey('rolecall.run');
const STARTING = createContextKey('rolecall.starting');

/** A run's passes may be on different workers, so each derives the same ids from the run's UUID. */
function spanOfRun(runId: string): SpanContext {
  const traceId = runId.replaceAll('-', '');
  return { traceId, spanId: traceId.slice(16), traceFlags: TraceFlags.SAMPLED };
}

/** The ids that the span now starting must get, if it is a run's. */
export function fixedIds(): SpanContext | undefined {
  return context.active().getValue(STARTING) as SpanContext | undefined;
}

/** Makes the work's spans children of the run's. */
export function withinRun<T>(runId: string, work: () => T): T {
  return context.with(trace.setSpanContext(ROOT_CONTEXT.setValue(RUN, runId), spanOfRun(runId)), work);
}

export function traced<T>(name: string, work: () => T | Promise<T>): Promise<T> {
  const attributes = { run: context.active().getValue(RUN) as string | undefined };
  return trace.getTracer('rolecall').startActiveSpan(`rolecall.${name}`, { attributes }, async (span) => {
    try {
      return await work();
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  });
}

/** No process lives through a whole run, so its span is made afterwards. */
export function traceRun(runId: string, period: [start: Date, end: Date], failed: boolean, more: Attributes): void {
  const options = { startTime: period[0], attributes: { run: runId, ...more } };
  context.with(ROOT_CONTEXT.setValue(STARTING, spanOfRun(runId)), () => {
    const span = trace.getTracer('rolecall').startSpan('rolecall.run', options);
    if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(period[1]);
  });
}
