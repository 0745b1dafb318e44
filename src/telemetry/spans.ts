import { SpanStatusCode, trace, type Attributes } from '@opentelemetry/api';

/** Runs the work in a span. Without a registered provider this costs next to nothing. */
export function traced<T>(name: string, work: () => T | Promise<T>, attributes: Attributes = {}): Promise<T> {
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
