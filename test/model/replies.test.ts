import { describe, expect, test } from 'vitest';
import {
  call,
  cutCall,
  noThinking,
  pauseAt,
  pausedSearch,
  redactedThinking,
  say,
  stop,
  think,
  webSearch,
} from '../support/stand-in/index.ts';
import { converse, resultsFor, typesOf } from './conversation.ts';

describe('a reply', () => {
  test('streams thinking summaries and text, once it has begun', async () => {
    const { api, send, events } = await converse();
    api.reply([
      think('The file will tell me.'),
      say('Let me read 日本語 🙂 first.'),
      call('Read', { path: 'a' }),
    ]);
    const reply = await send('Hello');

    const streamed = (type) => events.filter((event) => event.type === type).map((event) => event.text);
    expect(streamed('thinking').join('')).toBe('The file will tell me.');
    expect(streamed('text').join('')).toBe('Let me read 日本語 🙂 first.');
    expect(events[0]).toEqual({ type: 'began' });
    expect(reply.stopReason).toBe('tool_use');
    expect(reply.content.at(-1)).toEqual({
      type: 'tool_use',
      id: expect.any(String),
      name: 'Read',
      input: { path: 'a' },
    });
  });

  test('keeps signed, empty and redacted thinking unchanged and in order', async () => {
    const { api, send } = await converse();
    api.reply([
      think('One'),
      call('Read'),
      think(''),
      redactedThinking(),
      say('\n\n'),
      think('Two'),
      call('Read'),
    ]);
    const reply = await send('Go');
    await send(resultsFor(JSON.parse(JSON.stringify(reply))));

    expect(typesOf(reply)).toEqual([
      'thinking',
      'tool_use',
      'thinking',
      'redacted_thinking',
      'thinking',
      'tool_use',
    ]);
    expect(api.requests[1].messages[1].content).toMatchObject(reply.content);
  });

  test.each([
    ['nothing', [noThinking()]],
    ['only thinking', [think('Hm')]],
    ['only blank lines', [say('\n\n')]],
  ])('of %s has no content', async (_name, step) => {
    const { api, send } = await converse();
    api.reply(step);
    expect(await send('Go')).toMatchObject({ content: [], stopReason: 'end_turn' });
  });

  test.each(['max_tokens', 'model_context_window_exceeded'])(
    'marks a call that %s cut off',
    async (reason) => {
      const { api, send } = await converse();
      api.reply([
        call('Read', { path: 'a' }, 'whole'),
        cutCall('Bash', { command: 'rm -r build/tmp' }, 'cut'),
        stop(reason),
      ]);
      const reply = await send('Go');

      expect(reply).toMatchObject({ stopReason: reason, cutCalls: ['cut'] });
      expect(reply.content.at(-1).input).toEqual({});
      expect((await send(resultsFor(reply))).stopReason).toBe('end_turn');
    },
  );

  test('marks a call that was cut before any input, or whose input is no object', async () => {
    const { api, send } = await converse();
    api.reply([call('Read', ['a'], 'list'), call('Read', {}, 'empty'), stop('max_tokens')]);
    expect((await send('Go')).cutCalls).toEqual(['list', 'empty']);
  });

  test.each(['refusal', 'schema_enforcement_failed'])('is discarded on %s', async (reason) => {
    const { api, send } = await converse();
    api.reply([say('Partly'), call('Read'), stop(reason, 'Not this.')]);
    const reply = await send('Go');
    expect(reply).toMatchObject({ content: [], stopReason: reason });
    expect(reply.stopDetails).toBe(reason === 'refusal' ? 'Not this.' : undefined);
  });

  test('gets usable ids and the right stop reason from a careless server', async () => {
    const { api, send } = await converse();
    api.respondWith([
      call('Read', {}, 'call_0'),
      call('Read', {}, 'functions.Read:0'),
      think('Late'),
      call('Read', {}, 'call_0'),
      stop('end_turn'),
    ]);
    const first = await send('Go');
    const second = await send(resultsFor(first));
    await send(resultsFor(second));

    const ids = [...resultsFor(first), ...resultsFor(second)].map((result) => result.tool_use_id);
    expect(new Set(ids).size).toBe(6);
    expect(first.stopReason).toBe('tool_use');
    expect(api.rejections).toEqual([]);
  });

  test('keeps a web search and its citations, and bills the search', async () => {
    const { api, send } = await converse();
    const citation = {
      type: 'web_search_result_location',
      url: 'https://example.com/',
      cited_text: 'x',
      encrypted_index: 'i',
    };
    api.reply([webSearch('lit'), { blocks: [{ type: 'text', text: 'Found.', citations: [citation] }] }]);
    const reply = await send('Search');
    await send('Thanks');

    expect(typesOf(reply)).toEqual(['thinking', 'server_tool_use', 'web_search_tool_result', 'text']);
    expect(reply.content[1].input).toEqual({ query: 'lit' });
    expect(reply.content[3].citations).toEqual([citation]);
    expect(reply.usage.cost).toBeGreaterThan(0.01);
  });

  test('that the server pauses is resumed and comes back as one', async () => {
    const { api, send } = await converse();
    api.reply([say('Searching.'), pausedSearch('lit')], say('Found.'));
    const reply = await send('Search');
    await send('Thanks');

    expect(typesOf(reply)).toEqual([
      'thinking',
      'text',
      'server_tool_use',
      'web_search_tool_result',
      'thinking',
      'text',
    ]);
    expect(reply.stopReason).toBe('end_turn');
    expect(reply.contextTokens).toBeLessThan(reply.usage.cacheRead + reply.usage.cacheWrite);
  });

  test('that keeps pausing ends without an unanswered search', async () => {
    const { api, send } = await converse();
    api.respondWith(pausedSearch('again'));
    expect((await send('Search')).stopReason).toBe('pause_turn');
    api.respondWith(say('Enough.'));
    expect((await send('Stop searching')).stopReason).toBe('end_turn');
  });
});

describe('stopping', () => {
  test('at any event leaves a conversation that can go on', async () => {
    const { api, send } = await converse();
    const reply = [
      think('Plan it'),
      say('\n\n'),
      say('Here we go now.'),
      webSearch('q'),
      think('More'),
      call('Read', { a: 1 }),
    ];
    for (let at = 0; at < 28; at++) {
      const controller = new AbortController();
      const gate = pauseAt(at);
      api.reply([...reply, gate]);
      const pending = send(`Prompt ${at}`, { signal: controller.signal });
      await gate.reached;
      // A round trip, so that what was sent before the pause has been read.
      await fetch(`${api.url}/v1/models`, {
        headers: { authorization: `Bearer ${api.apiKey}`, 'anthropic-version': '1' },
      });
      controller.abort();
      const stopped = await pending;
      gate.release();
      expect(stopped.stopReason).toBe('stopped');
      expect(typesOf(stopped)).not.toContain('tool_use');
    }
    await send('Go on');
    expect(api.rejections).toEqual([]);
  });

  test('keeps the text so far and counts what was used', async () => {
    const { api, send } = await converse();
    const controller = new AbortController();
    api.reply([say('Half a reply'), pauseAt('message_delta')]);
    const onEvent = (event) => event.type === 'text' && controller.abort();
    const reply = await send('Go', { signal: controller.signal, onEvent });

    expect(reply.content.at(-1)).toEqual({ type: 'text', text: 'Half a reply' });
    expect(reply.usage.output).toBeGreaterThan(1);
    expect(reply.usage.cost).toBeGreaterThan(0);
  });

  test('before the request sends nothing', async () => {
    const { api, send } = await converse();
    expect(await send('Go', { signal: AbortSignal.abort() })).toMatchObject({
      stopReason: 'stopped',
      usage: { cost: 0 },
    });
    expect(api.requests).toEqual([]);
  });
});
