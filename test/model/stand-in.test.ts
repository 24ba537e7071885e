import Anthropic from '@anthropic-ai/sdk';
import { describe, expect, onTestFinished, test } from 'vitest';
import { say, startStandIn } from '../support/stand-in/index.ts';
import { image, SYSTEM, TOOLS } from './conversation.ts';

const user = (...content) => ({ role: 'user', content });
const assistant = (...content) => ({ role: 'assistant', content });
const text = (words = 'Hi', more = {}) => ({ type: 'text', text: words, ...more });
const use = (id) => ({ type: 'tool_use', id, name: 'Read', input: {} });
const result = (id, more = {}) => ({ type: 'tool_result', tool_use_id: id, ...more });
const marked = (ttl = '5m') => text('Hi', { cache_control: { type: 'ephemeral', ttl } });
const hi = user(text());

async function start() {
  const api = await startStandIn();
  onTestFinished(() => api.close());
  const client = new Anthropic({ apiKey: api.apiKey, baseURL: api.url, maxRetries: 0 });
  const send = (messages, more = {}) =>
    client.messages
      .stream({ model: 'claude-sonnet-5-6', max_tokens: 2000, messages, ...more })
      .finalMessage();
  return { api, send };
}

test.each([
  [/ids were found without/, [hi, assistant(use('a'), use('b')), user(result('a'))]],
  [/ids were found without/, [hi, assistant(use('a')), user(text(), result('a'))]],
  [/unexpected tool_use_id/, [user(result('a'))]],
  [/unexpected tool_use_id/, [hi, assistant(use('a')), user(result('a'), result('a'))]],
  [/must be unique/, [hi, assistant(use('a')), user(result('a')), assistant(use('a')), user(result('a'))]],
  [/match pattern/, [hi, assistant(use('a.b')), user(result('a.b'))]],
  [/cannot be empty/, [hi, assistant(use('a')), user(result('a', { is_error: true, content: '' }))]],
  [/non-whitespace/, [user(text(' \n'))]],
  [/non-empty/, [hi, assistant(), hi]],
  [/prefill/, [hi, assistant(text())]],
  [/surrogate/, [user(text('\ud83d'))]],
  [/cannot be thinking/, [hi, assistant({ type: 'thinking', thinking: '', signature: 'x' }), hi]],
  [/Invalid `signature`/, [hi, assistant({ type: 'thinking', thinking: '', signature: '' }, text()), hi]],
  [/system message/, [hi, { role: 'system', content: 'News' }, hi]],
  [/maximum of 4/, [user(marked(), marked(), marked(), marked(), marked())]],
  [/must not come after/, [user(marked(), marked('1h'))]],
  [/2000 pixels/, [user(...Array.from({ length: 21 }, () => image(2001, 1)))]],
  [/temperature/, [hi], { temperature: 1 }],
  [/thinking.type/, [hi], { thinking: { type: 'disabled' } }],
  [/effort/, [hi], { model: 'claude-haiku-4-5', output_config: { effort: 'low' } }],
  [/tool_choice/, [hi], { tools: TOOLS, tool_choice: { type: 'any' } }],
  [/tools.0.name/, [hi], { tools: [{ ...TOOLS[0], name: 'a.b' }] }],
])('the stand-in refuses with %s', async (message, messages, more) => {
  const { api, send } = await start();
  await expect(send(messages, more)).rejects.toThrow(message);
  expect(api.rejections).toHaveLength(1);
});

describe('thinking in the stand-in', () => {
  async function threeTurns() {
    const { send } = await start();
    const messages = [hi];
    for (let turn = 0; turn < 3; turn++) messages.push(assistant(...(await send(messages)).content), hi);
    const without = (...turns) =>
      messages.map((each, at) => (turns.includes((at - 1) / 2) ? assistant(...each.content.slice(1)) : each));
    return { send, messages, without };
  }

  test('survives a cut tail, another model, and losing the oldest or the newest', async () => {
    const { send, messages, without } = await threeTurns();
    for (const variant of [messages.slice(0, 3), without(0), without(2), without(0, 2), without(0, 1, 2)]) {
      expect((await send(variant, { model: 'claude-opus-5-6' })).stop_reason).toBe('end_turn');
    }
  });

  test('is bound to the system prompt, the tools and all that came before', async () => {
    const { send, messages, without } = await threeTurns();
    for (const [variant, more] of [
      [messages, { system: 'New' }],
      [messages, { tools: TOOLS }],
      [without(1)],
      [messages.with(0, user(text('Edited')))],
      [messages.slice(2)],
    ]) {
      await expect(send(variant, more)).rejects.toThrow('bound to a different conversation');
    }
  });
});

test('the cache of the stand-in has a minimum, a reach and a lifetime, and settings matter to it', async () => {
  const { api, send } = await start();
  const hits = async (blocks, more = {}) =>
    (await send([user(...blocks)], { system: SYSTEM[0], ...more })).usage.cache_read_input_tokens > 0;
  const after = (count, word) => [text(), ...Array.from({ length: count }, () => text(word)), marked()];

  expect([await hits([marked()], { system: 'Short' }), await hits([marked()], { system: 'Short' })]).toEqual([
    false,
    false,
  ]);
  expect([await hits([marked()]), await hits(after(18, 'near')), await hits(after(19, 'far'))]).toEqual([
    false,
    true,
    false,
  ]);
  expect(await hits([marked()], { output_config: { effort: 'low' } })).toBe(false);
  for (const [minutes, live] of [
    [4, true],
    [4, true],
    [5, false],
  ]) {
    api.advanceClock(minutes * 60_000);
    expect(await hits([marked()])).toBe(live);
  }
});

test('a small job takes no step from the script', async () => {
  const { api, send } = await start();
  api.reply(say('Main'));
  await send([hi], { model: 'claude-haiku-5-5' });
  expect([api.pending(), api.requests.length, api.smallRequests.length]).toEqual([1, 0, 1]);
});
