/**
 * A strict stand-in for the Messages and Models APIs, over real HTTP on loopback.
 *
 *   const api = await startStandIn();
 *   api.reply([say('Looking.'), call('Read', { file_path })], say('Done.')); // two replies
 *   ... createAnthropicModel({ apiKey: api.apiKey, baseUrl: api.url }) ...
 *   expect(api.rejections).toEqual([]);
 *   await api.close();
 *
 * A step is one reply: a part from steps.ts, an array of parts, or a function of the request that gives one.
 * Queued steps go first, then `respondWith`, then a plain "Done.". Every reply opens with signed thinking when
 * the request has thinking on. A request that the API would refuse gets the API's error, takes no step and is
 * listed in `rejections`. Small jobs (the small model, no tools) take no step either: see `smallRequests`.
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { PromptCache } from './cache.ts';
import { describeModel, MODELS, modelFor } from './models.ts';
import { flatten, textOf, type Body } from './prompt.ts';
import { composeReply, sendError, sendJson, sendReply } from './reply.ts';
import { say, type Part } from './steps.ts';
import { Refusal, validate } from './validate.ts';

export * from './steps.ts';

const MAX_BODY_BYTES = 128 * 1024 * 1024;
const MODELS_PER_PAGE = 20;

/** The request's body, and what the stand-in made of it. */
export interface Recorded extends Body {
  headers: IncomingMessage['headers'];
  /** All text of the messages, tool results included. */
  text: string;
  /** The same for what follows the last assistant message. */
  lastText: string;
  usage: ReturnType<PromptCache['use']>;
  /** `performance.now()` when the request began to arrive. */
  receivedAt: number;
}

export type Step = Part | Part[] | ((request: Recorded) => Step | Promise<Step>);

export interface StandInOptions {
  apiKey?: string;
  port?: number;
  /** For every model, in the stand-in's tokens: about four bytes each. */
  contextWindow?: number;
  /** `false` answers 404; `'silent'` never answers. */
  modelsApi?: boolean | 'silent';
  /** Ids to serve besides Claude's, as a compatible server would: no thinking and no effort. */
  otherModels?: string[];
  smallModel?: string;
  /** Added to what the Models API says of every model. */
  capabilities?: object;
}

export async function startStandIn(options: StandInOptions = {}) {
  const {
    apiKey = 'sk-ant-stand-in-0123456789',
    smallModel = 'claude-haiku-5-5',
    modelsApi = true,
  } = options;
  const requests: Recorded[] = [];
  const smallRequests: Recorded[] = [];
  const rejections: string[] = [];
  const script: Step[] = [];
  const cache = new PromptCache();
  let responder: Step = say('Done.');
  let smallResponder: Step = say('A short answer');

  async function answerMessages(incoming: IncomingMessage, response: ServerResponse) {
    const receivedAt = performance.now();
    const raw = await buffer(incoming);
    if (raw.length > MAX_BODY_BYTES) throw new Refusal('Request exceeds the maximum size', 413);
    const body: Body = JSON.parse(raw.toString());
    const model = modelFor(body.model, options);
    if (!model) throw new Refusal(`model: ${body.model}`, 404);
    const prompt = flatten(body);
    validate(body, prompt, model, String(incoming.headers['anthropic-beta'] ?? ''));

    const request: Recorded = {
      ...body,
      headers: incoming.headers,
      text: textOf(body.messages),
      lastText: textOf(body.messages.slice(body.messages.findLastIndex((m) => m.role === 'assistant') + 1)),
      usage: { input_tokens: 0, cache_read_input_tokens: 0, cache_creation_input_tokens: 0 },
      receivedAt,
    };
    const small = body.model === smallModel && !body.tools?.length;
    (small ? smallRequests : requests).push(request);
    let step = small ? smallResponder : (script.shift() ?? responder);
    while (typeof step === 'function') step = await step(request);
    const parts = [step].flat();

    const failure = parts.find((part) => part.error)?.error;
    if (failure) return sendError(response, failure);
    request.usage = cache.use(body, prompt, model.minimumCached);
    await sendReply(response, composeReply(request, prompt, model, parts), parts, body.stream === true);
  }

  function answerModels(id: string, after: string | null, response: ServerResponse) {
    if (modelsApi === 'silent') return;
    if (!modelsApi || (id && !modelFor(id, options))) return sendError(response, { status: 404 });
    if (id) return sendJson(response, describeModel(id, options));
    const all = [...Object.keys(MODELS), ...(options.otherModels ?? [])];
    const page = all.slice(all.indexOf(after) + 1).slice(0, MODELS_PER_PAGE);
    sendJson(response, {
      data: page.map((each) => describeModel(each, options)),
      has_more: page.at(-1) !== all.at(-1),
      first_id: page[0],
      last_id: page.at(-1),
    });
  }

  async function route(incoming: IncomingMessage, response: ServerResponse) {
    const { pathname, searchParams } = new URL(incoming.url ?? '/', 'http://localhost');
    if (incoming.headers.authorization !== `Bearer ${apiKey}`) throw new Refusal('invalid API key', 401);
    if (!incoming.headers['anthropic-version']) throw new Refusal('anthropic-version: header is required');
    if (incoming.method === 'POST' && pathname === '/v1/messages') return answerMessages(incoming, response);
    const models = /^\/v1\/models\/?(.*)$/.exec(pathname);
    if (incoming.method === 'GET' && models)
      return answerModels(decodeURIComponent(models[1]), searchParams.get('after_id'), response);
    throw new Refusal(`Not found: ${pathname}`, 404);
  }

  const server = createServer((incoming, response) => {
    route(incoming, response).catch((error) => {
      if (!incoming.complete && incoming.destroyed) return;
      // A responder that throws fails the request for good, so that the test shows it at once.
      const refusal = error instanceof Refusal ? error : new Refusal(`The stand-in failed: ${error.stack}`);
      rejections.push(refusal.message);
      if (response.headersSent) response.destroy();
      else sendError(response, { status: refusal.status, message: refusal.message });
    });
  });
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    apiKey,
    /** Valid requests in order, also those answered with a scripted fault. */
    requests,
    smallRequests,
    /** The message of each refusal. */
    rejections,
    /** Queues one reply for each argument. */
    reply: (...steps: Step[]) => void script.push(...steps),
    /** How many queued replies are left. */
    pending: () => script.length,
    /** Drops the queued replies. */
    clear: () => void script.splice(0),
    respondWith: (step: Step) => void (responder = step),
    respondToSmallWith: (step: Step) => void (smallResponder = step),
    /** Moves the prompt cache's clock, which otherwise stands still. */
    advanceClock: (milliseconds: number) => cache.advance(milliseconds),
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The part of these requests' input that was read from the cache, from 0 to 1. */
export function cachedShare(requests: Recorded[]) {
  let read = 0;
  let total = 0;
  for (const { usage } of requests) {
    read += usage.cache_read_input_tokens;
    total += usage.cache_read_input_tokens + usage.cache_creation_input_tokens + usage.input_tokens;
  }
  return read / total;
}
