import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SMALL_MODEL } from '../../src/model/model.ts';
import { Effort } from '../../src/protocol/interaction.ts';
import { WEB_SEARCH } from '../../src/tools/index.ts';
import { call, httpError, say, withHeaders } from '../support/stand-in/index.ts';
import { MODELS } from '../support/stand-in/models.ts';
import { converse, image, resultsFor, TOOLS } from './conversation.ts';

describe.each([true, false])('with the Models API set to %s', (modelsApi) => {
  test('every model accepts every effort, a small job and a switch of model', async () => {
    const { api, send } = await converse({ modelsApi, otherModels: ['qwen/coder:7b'] });
    for (const model of [...Object.keys(MODELS), 'qwen/coder:7b']) {
      for (const effort of Effort.options) await send('Go', { model, effort });
      await send('Go', { model, small: true, effort: 'max' });
    }
    expect(api.rejections).toEqual([]);
    expect(api.requests[4]).toMatchObject({
      thinking: { type: 'adaptive', display: 'summarized' },
      output_config: { effort: 'max' },
    });
    expect(api.requests.some((request) => request.headers['anthropic-beta'])).toBe(false);
  });

  test('models are listed and described', async () => {
    const { model } = await converse({ modelsApi, contextWindow: 5000 });
    expect((await model.list())[0]).toMatchObject({
      id: 'claude-sonnet-5-6',
      name: 'Claude Sonnet 5.6',
      efforts: Effort.options,
    });
    expect(await model.describe('claude-haiku-4-5')).toMatchObject({
      contextWindow: modelsApi ? 5000 : 200_000,
      efforts: [],
    });
    expect(await model.describe('mystery')).toMatchObject({ name: 'mystery', efforts: [] });
  });
});

test('every page of the models is listed', async () => {
  const otherModels = Array.from({ length: 45 }, (_, index) => `local-${index}`);
  const { model } = await converse({ otherModels });
  expect((await model.list()).map(({ id }) => id)).toEqual([...Object.keys(MODELS), ...otherModels]);
});

test('a model is sent no image, PDF or web search that the Models API rules out', async () => {
  const no = { supported: false };
  const capabilities = { image_input: no, pdf_input: no, server_tools: { supported: true, web_search: no } };
  const { api, send } = await converse({ capabilities });
  const pdf = {
    type: 'document',
    source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERg==' },
  };
  await send([image(), pdf], { tools: [...TOOLS, WEB_SEARCH] });
  expect(api.requests[0].tools).toEqual(TOOLS);
  expect(api.requests[0].text).toMatch(/image is left out: this model cannot.*\n.*document is left out/);
});

test('a model with a thinking budget is asked for summaries too', async () => {
  const { api, send } = await converse();
  await send('Go', { model: 'claude-haiku-4-5' });
  expect(api.requests[0].thinking).toMatchObject({ type: 'enabled', display: 'summarized' });
});

test('a Models API that never answers holds nothing up for long', async () => {
  const { send } = await converse({ modelsApi: 'silent' });
  expect((await send('Go')).stopReason).toBe('end_turn');
});

test('a small job has no thinking and writes no cache', async () => {
  const { api, send } = await converse();
  await send('Name this', { model: SMALL_MODEL, small: true, tools: [] });
  expect(api.smallRequests).toMatchObject([
    { thinking: { type: 'disabled' }, usage: { cache_creation_input_tokens: 0 } },
  ]);
});

test.each(['ttl', 'cache_control', 'output_config', 'display', 'thinking'])(
  'a server that refuses %s is not sent it again',
  async (field) => {
    const { api, send, events } = await converse();
    const has = (request) => JSON.stringify(request).includes(`"${field}":`);
    api.respondWith((request) =>
      has(request)
        ? httpError(400, { message: `${field}: Extra inputs are not permitted` })
        : { thinking: false, ...say('Fine') },
    );
    await send('One', { effort: 'high' });
    await send('Two', { effort: 'high' });
    expect(api.requests.map(has)).toEqual([true, false, false]);
    expect(new Set(events.map((event) => event.type))).toEqual(new Set(['began', 'text']));
  },
);

test('half characters are replaced, and text that only looks like one is not', async () => {
  const { api, send } = await converse();
  await send('cut \ud83d, whole 🙂, written \\ud83d, both \\\udc00');
  expect(api.requests[0].text).toBe('cut \ufffd, whole 🙂, written \\ud83d, both \\\ufffd');
});

test('what the caller passed is left as it was', async () => {
  const { send, messages } = await converse();
  await send([image(9000, 1), { type: 'text', text: 'Look' }]);
  const before = structuredClone(messages);
  await send('Again');
  expect(messages.slice(0, 2)).toEqual(before);
  expect(JSON.stringify(messages)).not.toContain('cache_control');
});

describe('images', () => {
  const countIn = (request) => JSON.stringify(request.messages).split('"type":"image"').length - 1;
  const many = (count, ...size) => Array.from({ length: count }, () => image(...size));

  test('that the API would refuse become a note, and a wrong type is corrected', async () => {
    const { api, send } = await converse();
    const as = (source) => ({ type: 'image', source: { ...image().source, ...source } });
    await send([
      image(8001, 1),
      image(1, 1, 8_000_000),
      as({ data: 'bm90IGFuIGltYWdl' }),
      as({ media_type: 'image/jpeg' }),
    ]);
    expect(countIn(api.requests[0])).toBe(1);
    expect(api.requests[0].text).toMatch(/too large.*\n.*too large.*\n.*damaged/);
  });

  test.each([
    ['many', () => many(601), {}, 300],
    ['many for an older model', () => many(101), { model: 'claude-haiku-4-5' }, 50],
    ['over twenty with a large one', () => [...many(20), image(2001, 10)], {}, 10],
    ['heavy', () => many(5, 1, 1, 4_000_000), {}, 2],
  ])('stay within the limits when %s', async (_name, make, overrides, kept) => {
    const { api, send } = await converse();
    api.reply(call('Read'));
    await send(resultsFor(await send('Go', overrides), make()), overrides);
    expect(countIn(api.requests[1])).toBe(kept);
  });

  test('count together with the pages of PDFs', async () => {
    const { api, send } = await converse();
    const data = Buffer.from('<< /Type /Page >>'.repeat(10)).toString('base64');
    const pdf = { type: 'document', source: { type: 'base64', media_type: 'application/pdf', data } };
    for (let turn = 0; turn < 10; turn++) await send([pdf, image()], { model: 'claude-haiku-4-5' });
    const pdfsIn = (request) => JSON.stringify(request.messages).split('"type":"document"').length - 1;
    expect(api.requests.map(pdfsIn)).toEqual([1, 2, 3, 4, 5, 6, 7, 8, 9, 4]);
  });

  test('that were left out stay out, so later thinking holds', async () => {
    const { api, send } = await converse();
    await send(many(21, 2500, 10));
    for (let turn = 0; turn < 5; turn++) await send(many(1, 2500, 10));
    expect(api.requests.map(countIn)).toEqual([10, 11, 12, 13, 14, 15]);
  });
});

test('only the given key is sent, and it does not follow a redirect to another server', async () => {
  vi.stubEnv('ANTHROPIC_AUTH_TOKEN', 'token-from-the-environment');
  onTestFinished(() => void vi.unstubAllEnvs());
  const seen = [];
  const elsewhere = createServer((request, response) => {
    seen.push(request.headers);
    response.writeHead(400).end();
  });
  await once(elsewhere.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void elsewhere.close());
  const { api, send } = await converse();
  api.reply(httpError(307, { headers: { location: `http://127.0.0.1:${elsewhere.address().port}/` } }));
  await expect(send('Go')).rejects.toThrow('refused the request');
  expect(JSON.stringify(api.requests[0].headers)).not.toContain('token-from');
  expect(seen).toHaveLength(1);
  expect(JSON.stringify(seen)).not.toContain(api.apiKey);
});

test('rate limits are read from the headers', async () => {
  const { api, send } = await converse();
  const headers = {
    'anthropic-ratelimit-input-tokens-limit': '1000',
    'anthropic-ratelimit-input-tokens-remaining': '0',
    'anthropic-ratelimit-requests-limit': 'soon',
  };
  api.reply([say('Hi'), withHeaders(headers)]);
  expect((await send('Go')).rateLimits).toEqual([{ name: 'input-tokens', limit: 1000, remaining: 0 }]);
});
