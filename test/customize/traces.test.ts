import { trace } from '@opentelemetry/api';
import { expect, onTestFinished, test, vi } from 'vitest';
import { NO_TRACES, startTraces } from '../../src/customize/traces/traces.ts';
import { DEFAULT_MODEL } from '../../src/model/model.ts';
import { converse, never } from '../model/conversation.ts';
import { startCollector } from '../support/collector.ts';
import { httpError, say } from '../support/stand-in/index.ts';

const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

test('traces are off without an endpoint, whatever the environment says', async () => {
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', (await startCollector()).url);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await startTraces('', vi.fn())).toBe(NO_TRACES);
  expect(await NO_TRACES.span('tool', 'Read', async () => 1)).toBe(1);
});

test('an endpoint that is no address is refused', async () => {
  await expect(startTraces('localhost:4318', vi.fn())).rejects.toThrow(/must start with http/);
});

test('a turn gives nested spans and token and cost metrics, with no content', async () => {
  const { url, received } = await startCollector();
  const { api, model } = await converse();
  const traces = await startTraces(`${url}/`, vi.fn());
  api.reply(httpError(529, { message: 'PRIVATE' }), say('PRIVATE'));
  const request = {
    model: DEFAULT_MODEL,
    system: ['PRIVATE'],
    tools: [],
    messages: [{ role: 'user', content: 'PRIVATE' }],
  };

  const { usage } = await traces.span('turn', 'main', async () => {
    await traces.span(
      'tool',
      'Bash',
      () => traces.span('checkpoint', 'tool', async () => 'PRIVATE'),
      () => true,
    );
    await expect(traces.span('hook', 'Stop', () => Promise.reject(new Error('PRIVATE')))).rejects.toThrow(
      'PRIVATE',
    );
    return traces.model(model).respond(request, never);
  });
  expect(trace.getTracer('another extension').startSpan('theirs').isRecording()).toBe(false);
  await traces.close();

  const spans = received['/v1/traces'].flatMap((body) => body.resourceSpans[0].scopeSpans[0].spans);
  const parentOf = (span) => spans.find((each) => each.spanId === span.parentSpanId)?.name;
  expect(spans.map((span) => [span.name, parentOf(span), attributesOf(span)['error.type']])).toEqual([
    ['checkpoint tool', 'tool Bash', undefined],
    ['tool Bash', 'turn main', 'failed'],
    ['hook Stop', 'turn main', 'Error'],
    [`chat ${DEFAULT_MODEL}`, 'turn main', undefined],
    ['turn main', undefined, undefined],
  ]);
  expect(spans[3].events.map((event) => event.name)).toEqual(['retry']);

  const { metrics } = received['/v1/metrics'].at(-1).resourceMetrics[0].scopeMetrics[0];
  const points = (name) => metrics.find((metric) => metric.name === name).sum.dataPoints;
  const tokens = points('mulligan.tokens').map((point) => [
    attributesOf(point)['gen_ai.token.type'],
    point.asDouble,
  ]);
  expect({ ...Object.fromEntries(tokens), cost: points('mulligan.cost')[0].asDouble }).toEqual(usage);
  expect(JSON.stringify(received)).not.toMatch(new RegExp(`PRIVATE|${api.apiKey}`));
});

test('a collector that fails is reported and harms nothing', async () => {
  const warn = vi.fn();
  const traces = await startTraces((await startCollector(401)).url, warn);
  expect(await traces.span('tool', 'Read', async () => 'done')).toBe('done');
  await traces.close();
  expect(warn.mock.calls).toEqual([[expect.stringContaining('could not be sent to 127.0.0.1')]]);
});
