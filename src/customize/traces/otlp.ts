// The providers stay private: the extension host is shared, and a global one would collect others' spans too.
import { AsyncLocalStorage } from 'node:async_hooks';
import {
  ROOT_CONTEXT,
  SpanStatusCode,
  trace,
  type Attributes,
  type Context,
  type Span,
} from '@opentelemetry/api';
import { OTLPMetricExporter } from '@opentelemetry/exporter-metrics-otlp-http';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { resourceFromAttributes } from '@opentelemetry/resources';
import { MeterProvider, PeriodicExportingMetricReader } from '@opentelemetry/sdk-metrics';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { t } from '@vscode/l10n';
import { ModelError, type Model, type ModelReply } from '../../model/model.ts';
import { messageOf } from '../../platform/errors.ts';
import type { Traces } from './traces.ts';

const NAME = 'mulligan';
const EXPORT_TIMEOUT_MS = 2000;

/** An error's message may quote a file or a command, so only its kind is reported. */
function markFailed(span: Span, type: string) {
  span.setStatus({ code: SpanStatusCode.ERROR }).setAttribute('error.type', type);
}

function kindOf(error: unknown): string {
  if (error instanceof ModelError) return error.kind;
  return error instanceof Error ? error.name : 'Error';
}

function createProviders(endpoint: URL, warn: (message: string) => void) {
  const options = (signal: string) => {
    const url = new URL(endpoint);
    url.pathname = `${url.pathname.replace(/(\/v1\/(traces|metrics))?\/?$/, '')}/v1/${signal}`;
    return { url: url.href, timeoutMillis: EXPORT_TIMEOUT_MS };
  };
  const otlp = new OTLPTraceExporter(options('traces'));
  let warned = false;
  const exporter: SpanExporter = {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        const { error } = result;
        if (error && !warned)
          warn(t('Traces could not be sent to {0}: {1}', endpoint.host, messageOf(error)));
        warned = error !== undefined;
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
  // Without an id, the counters of two windows would overwrite each other.
  const resource = resourceFromAttributes({
    'service.name': NAME,
    'service.instance.id': crypto.randomUUID(),
  });
  const reader = new PeriodicExportingMetricReader({ exporter: new OTLPMetricExporter(options('metrics')) });
  return {
    spans: new BasicTracerProvider({ resource, spanProcessors: [new BatchSpanProcessor(exporter)] }),
    metrics: new MeterProvider({ resource, readers: [reader] }),
  };
}

export function exportTo(endpoint: URL, warn: (message: string) => void): Traces {
  const { spans, metrics } = createProviders(endpoint, warn);
  const tracer = spans.getTracer(NAME);
  const meter = metrics.getMeter(NAME);
  const tokens = meter.createCounter('mulligan.tokens', { unit: '{token}' });
  const cost = meter.createCounter('mulligan.cost', { unit: 'USD' });
  const duration = meter.createHistogram('mulligan.duration', { unit: 'ms' });
  const parent = new AsyncLocalStorage<Context>();

  async function timed<Result>(
    kind: string,
    name: string,
    work: (span: Span) => Promise<Result>,
  ): Promise<Result> {
    const attributes = { 'mulligan.kind': kind, 'mulligan.name': name };
    const span = tracer.startSpan(`${kind} ${name}`, { attributes }, parent.getStore() ?? ROOT_CONTEXT);
    const start = performance.now();
    try {
      return await parent.run(trace.setSpan(ROOT_CONTEXT, span), work, span);
    } catch (error) {
      markFailed(span, kindOf(error));
      throw error;
    } finally {
      span.end();
      duration.record(performance.now() - start, attributes);
    }
  }

  function count({ model, usage, stopReason }: ModelReply): Attributes {
    const answered = { 'gen_ai.response.model': model };
    for (const type of ['input', 'cacheRead', 'cacheWrite', 'output'] as const) {
      tokens.add(usage[type], { ...answered, 'gen_ai.token.type': type });
    }
    if (usage.cost !== null) cost.add(usage.cost, answered);
    return {
      ...answered,
      'gen_ai.response.finish_reasons': [stopReason],
      'gen_ai.usage.input_tokens': usage.input + usage.cacheRead + usage.cacheWrite,
      'gen_ai.usage.cache_read.input_tokens': usage.cacheRead,
      'gen_ai.usage.cache_creation.input_tokens': usage.cacheWrite,
      'gen_ai.usage.output_tokens': usage.output,
      'mulligan.cost': usage.cost ?? undefined,
    };
  }

  return {
    span: (kind, name, work, failed) =>
      timed(kind, name, async (span) => {
        const result = await work();
        if (failed?.(result)) markFailed(span, 'failed');
        return result;
      }),
    model: (model): Model => ({
      list: () => model.list(),
      describe: (id) => model.describe(id),
      respond: (request, signal, onEvent) =>
        timed('chat', request.model, async (span) => {
          span.setAttributes({ 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': request.model });
          const reply = await model.respond(request, signal, (event) => {
            if (event.type === 'retry' || event.type === 'fallback') span.addEvent(event.type);
            onEvent?.(event);
          });
          span.setAttributes(count(reply));
          return reply;
        }),
    }),
    async close() {
      await Promise.allSettled([spans.shutdown(), metrics.shutdown()]);
    },
  };
}
