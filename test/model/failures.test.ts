import { once } from 'node:events';
import { createServer } from 'node:http';
import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createAnthropicModel } from '../../src/model/anthropic.ts';
import { DEFAULT_MODEL } from '../../src/model/model.ts';
import { closeEarly, dropSocket, httpError, say, streamError } from '../support/stand-in/index.ts';
import { converse, never } from './conversation.ts';

const request = { model: DEFAULT_MODEL, system: [], tools: [], messages: [{ role: 'user', content: 'Hi' }] };
const ask = (options) =>
  createAnthropicModel({ retry: { baseDelayMs: 1 }, ...options }).respond(request, never);
const retriesIn = (events) => events.filter((event) => event.type === 'retry');

describe('retries', () => {
  test.each([
    ...[408, 409, 429, 500, 502, 504, 529].map((status) => [`status ${status}`, httpError(status)]),
    ['a status that the server says to retry', httpError(400, { headers: { 'x-should-retry': 'true' } })],
    ['an error in the stream', [say('Void'), streamError()]],
    ['a dropped socket', [say('Void'), dropSocket()]],
    ['an early close', [say('Void'), closeEarly()]],
    ['a close before any event', closeEarly(0)],
  ])('cover %s, and nothing of the failed try is kept', async (_name, fault) => {
    const { api, send, events } = await converse();
    api.reply(fault, say('Whole'));
    const reply = await send('Go');

    expect(reply.content.filter((block) => block.type === 'text')).toEqual([{ type: 'text', text: 'Whole' }]);
    expect(retriesIn(events)).toEqual([
      { type: 'retry', attempt: 1, at: expect.any(Number), reason: expect.any(String) },
    ]);
  });

  test('are not needed once the stop reason has come', async () => {
    const { api, send } = await converse();
    api.reply([say('Whole'), dropSocket('message_stop')]);
    expect((await send('Go')).stopReason).toBe('end_turn');
    expect(api.requests).toHaveLength(1);
  });

  test.each([
    ['retry-after', () => '120'],
    ['retry-after', () => new Date(Date.now() + 121_000).toUTCString()],
    ['retry-after-ms', () => '120000'],
  ])('honour %s, and the wait can be stopped', async (header, value) => {
    const { api, send, events } = await converse();
    const controller = new AbortController();
    const before = Date.now();
    api.reply(httpError(429, { headers: { [header]: value() } }));
    const reply = await send('Go', { signal: controller.signal, onEvent: () => controller.abort() });

    expect(events[0].at).toBeGreaterThanOrEqual(before + 120_000);
    expect(reply).toMatchObject({ stopReason: 'stopped', content: [] });
    expect(api.requests).toHaveLength(1);
  });

  test('end with the fallback model, visibly and with its own settings', async () => {
    const { api, send, events } = await converse();
    api.respondWith(({ model }) => (model === DEFAULT_MODEL ? httpError(529) : say('Here')));
    const reply = await send('Go', { fallbackModel: 'claude-haiku-4-5', effort: 'high' });

    expect(reply.model).toBe('claude-haiku-4-5');
    expect(events.slice(0, 3)).toMatchObject([
      { type: 'retry', attempt: 1 },
      { type: 'retry', attempt: 2 },
      { type: 'fallback', model: 'claude-haiku-4-5', reason: 'The model is overloaded' },
    ]);
    expect(api.rejections).toEqual([]);
  });

  test('end with an explanation when there is no fallback', async () => {
    const { api, send } = await converse();
    api.respondWith(httpError(529));
    await expect(send('Go')).rejects.toMatchObject({
      kind: 'unavailable',
      message: expect.stringContaining('pick another model'),
    });
    expect(api.requests).toHaveLength(3);
  });

  test.each([
    ['a spend limit', httpError(429, { code: 'enforced_spend_limit_reached' }), /spend limits/],
    ['an empty account', httpError(402), /billing/],
    ['a forbidden request', httpError(403), /denied access/],
    ['a server without the API', httpError(501), /check the API address/],
    ['a bad request', httpError(400, { message: 'Odd' }), /refused the request: Odd\./],
    ['a wait of hours', httpError(429, { headers: { 'retry-after': '7200' } }), /not available/],
    [
      'what the server says not to retry',
      httpError(500, { headers: { 'x-should-retry': 'false' } }),
      /not available/,
    ],
  ])('leave out %s', async (_name, fault, message) => {
    const { api, send } = await converse();
    api.reply(fault);
    await expect(send('Go')).rejects.toThrow(message);
    expect(api.requests).toHaveLength(1);
  });
});

describe('a failure names its cause', () => {
  test('a wrong key', async () => {
    const { api } = await converse();
    await expect(ask({ apiKey: 'sk-ant-wrong', baseUrl: api.url })).rejects.toMatchObject({
      kind: 'authentication',
      message: expect.stringContaining('Set a valid key'),
    });
  });

  test('a server that is not running, after two quick tries more', async () => {
    const { api, send, events } = await converse({}, { retries: 8 });
    await api.close();
    await expect(send('Go')).rejects.toMatchObject({
      kind: 'unreachable',
      message: expect.stringMatching(/127\.0\.0\.1.*ECONNREFUSED.*API address/),
    });
    expect(retriesIn(events)).toHaveLength(2);
  });

  test('an address that serves a web page', async () => {
    const server = createServer((_request, response) =>
      response.setHeader('content-type', 'text/html').end('<p>Sign in'),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    await expect(
      ask({ apiKey: 'key', baseUrl: `http://127.0.0.1:${server.address().port}` }),
    ).rejects.toThrow(/did not answer as the Messages API/);
  });

  test('an unknown model', async () => {
    const { send } = await converse();
    await expect(send('Go', { model: 'claude-sonet' })).rejects.toThrow(
      /does not serve the model claude-sonet/,
    );
  });

  test('a prompt that is too long, with the figures', async () => {
    const { send } = await converse({ contextWindow: 2000 });
    const error = await send('word '.repeat(2000)).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: 'promptTooLong', tokens: { limit: 2000 } });
    expect(error.tokens.sent).toBeGreaterThan(4000);
  });

  test('thinking under a changed system prompt', async () => {
    const { send } = await converse();
    await send('One');
    await expect(send('Two', { system: ['Changed'] })).rejects.toMatchObject({ kind: 'thinkingMismatch' });
  });

  test.each([
    [{ apiKey: ' ' }, /API key/],
    [{ apiKey: 'sk-ant-…abcd' }, /API key/],
    [{ apiKey: 'key', baseUrl: 'localhost:11434' }, /must start with/],
    [{ apiKey: 'key', baseUrl: 'http://me:secret@localhost' }, /no password/],
  ])('a key or an address that cannot be one: %j', (options, message) => {
    expect(() => createAnthropicModel(options)).toThrow(message);
  });
});

describe('the key', () => {
  test('works as pasted, with a line break, and so does an address ending in /v1', async () => {
    const { api } = await converse();
    expect((await ask({ apiKey: `${api.apiKey}\r\n`, baseUrl: `${api.url}/v1/` })).stopReason).toBe(
      'end_turn',
    );
  });

  test('reaches no error and no log, even when the server repeats it', async () => {
    vi.stubEnv('ANTHROPIC_LOG', 'debug');
    const debug = vi.spyOn(console, 'debug');
    onTestFinished(() => void vi.unstubAllEnvs().restoreAllMocks());
    const { api, model, send } = await converse();
    api.reply(httpError(400, { message: `Bad header: Bearer ${api.apiKey}` }));
    const error = await send('Go').catch((thrown) => thrown);

    expect(error.message).toContain('Bearer [API key]');
    expect(inspect([error, model], { depth: null })).not.toContain(api.apiKey);
    expect(debug).not.toHaveBeenCalled();
  });
});
