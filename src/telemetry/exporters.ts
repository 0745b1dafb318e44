/** Sends spans and metrics to Application Insights. It is a bundle of its own, which start-up never reads. */
import { hostname } from 'node:os';
import type { TokenCredential } from '@azure/core-auth';
import { AzureMonitorMetricExporter, AzureMonitorTraceExporter } from '@azure/monitor-opentelemetry-exporter';
import { context, metrics, trace } from '@opentelemetry/api';
import { AsyncLocalStorageContextManager } from '@opentelemetry/context-async-hooks';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, BatchSpanProcessor, RandomIdGenerator } from '@opentelemetry/sdk-trace-base';
import { fixedIds } from './spans.ts';

/** An idle instance may be taken away without notice, so nothing is kept for long. */
const METRIC_INTERVAL_MS = 15_000;

/** Returns a function that sends what is left, and stops. */
export function startExporters(connectionString: string, credential?: TokenCredential): () => Promise<void> {
  // The exporter would otherwise query the instance metadata address, and report on itself to Microsoft.
  process.env.APPLICATION_INSIGHTS_NO_STATSBEAT = 'true';
  const options = { connectionString, credential, disableOfflineStorage: true };
  const resource = resourceFromAttributes({
    'service.name': process.env.WEBSITE_SITE_NAME ?? 'rolecall',
    'service.instance.id': hostname(),
  });
  const random = new RandomIdGenerator();
  const tracers = new BasicTracerProvider({
    resource,
    idGenerator: {
      generateTraceId: () => fixedIds()?.traceId ?? random.generateTraceId(),
      generateSpanId: () => fixedIds()?.spanId ?? random.generateSpanId(),
    },
    spanProcessors: [new BatchSpanProcessor(new AzureMonitorTraceExporter(options))],
  });
  const exporter = new AzureMonitorMetricExporter(options);
  const meters = new MeterProvider({
    resource,
    readers: [new PeriodicExportingMetricReader({ exporter, exportIntervalMillis: METRIC_INTERVAL_MS })],
  });
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  trace.setGlobalTracerProvider(tracers);
  metrics.setGlobalMeterProvider(meters);

  return async () => {
    await Promise.allSettled([tracers.shutdown(), meters.shutdown()]);
    for (const api of [context, trace, metrics]) api.disable();
  };
}
