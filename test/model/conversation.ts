import { crc32 } from 'node:zlib';
import { onTestFinished } from 'vitest';
import { createAnthropicModel } from '../../src/model/anthropic.ts';
import { DEFAULT_MODEL } from '../../src/model/model.ts';
import { startStandIn } from '../support/stand-in/index.ts';

export const never = new AbortController().signal;
export const TOOLS = [{ name: 'Read', description: 'Reads a file.', input_schema: { type: 'object' } }];
export const SYSTEM = ['You are a careful coding agent. '.repeat(200), 'Today is Monday.'];

/** The least that an agent does: keep each reply, and answer each call. */
export async function converse(options = {}, retry = {}) {
  const api = await startStandIn(options);
  onTestFinished(() => api.close());
  const model = createAnthropicModel({
    apiKey: api.apiKey,
    baseUrl: api.url,
    retry: { retries: 2, baseDelayMs: 1, ...retry },
  });
  const messages = [];
  const events = [];

  async function send(content, { signal = never, onEvent = (_event) => {}, ...overrides } = {}) {
    messages.push({ role: 'user', content });
    const request = {
      model: DEFAULT_MODEL,
      system: SYSTEM,
      tools: TOOLS,
      messages: [...messages],
      ...overrides,
    };
    const reply = await model.respond(request, signal, (event) => {
      events.push(event);
      onEvent(event);
    });
    if (reply.content.length > 0) messages.push({ role: 'assistant', content: reply.content });
    return reply;
  }
  return { api, model, messages, events, send };
}

export const resultsFor = (reply, content: unknown = 'ok') =>
  reply.content
    .filter((block) => block.type === 'tool_use')
    .map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content }));

export const typesOf = (reply) => reply.content.map((block) => block.type);

/** A PNG's header, which is all that is read of it here, padded to a size. */
export function image(width = 10, height = 10, padding = 0) {
  const header = Buffer.from('89504e470d0a1a0a0000000d494844520000000000000000080200000000000000', 'hex');
  header.writeUInt32BE(width, 16);
  header.writeUInt32BE(height, 20);
  header.writeUInt32BE(crc32(header.subarray(12, 29)), 29);
  const data = Buffer.concat([header, Buffer.alloc(padding)]).toString('base64');
  return { type: 'image', source: { type: 'base64', media_type: 'image/png', data } };
}
