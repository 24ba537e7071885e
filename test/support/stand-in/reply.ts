import { randomBytes } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Served } from './models.ts';
import { Binding, isThinking, toItem, tokensOf, type Block, type Body, type Item } from './prompt.ts';
import type { At, HttpError, Part } from './steps.ts';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  409: 'conflict_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;

export function sendJson(response: ServerResponse, body: unknown, status = 200, headers = {}) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export function sendError(response: ServerResponse, { status, message, code, headers }: HttpError) {
  const type = ERROR_TYPES[status] ?? 'api_error';
  const error = {
    type,
    message: message ?? type.replaceAll('_', ' '),
    details: code && { error_code: code },
  };
  sendJson(response, { type: 'error', error, request_id: newId('req') }, status, headers);
}

function scriptedBlocks(request: Body, prompt: Item[], model: Served, parts: Part[]): Block[] {
  const blocks = parts.flatMap((part) => part.blocks ?? []);
  const thinks = request.thinking ? request.thinking.type !== 'disabled' : model.current;
  if (thinks && !blocks.some(isThinking) && !parts.some((part) => part.thinking === false)) {
    blocks.unshift({ type: 'thinking', thinking: 'Working out the next step.' });
  }
  if (prompt.at(-1).block.type === 'server_tool_use')
    blocks.unshift({ type: 'web_search_tool_result', content: [] });
  return blocks;
}

/** The whole message: the scripted blocks with their ids and signatures. */
export function composeReply(
  request: Body & { usage: object },
  prompt: Item[],
  model: Served,
  parts: Part[],
) {
  const binding = new Binding();
  for (const item of prompt) binding.add(item);
  const shown = (request.thinking?.display ?? (model.current ? 'omitted' : 'summarized')) !== 'omitted';
  let lastId = prompt.at(-1).block.id;

  const content = scriptedBlocks(request, prompt, model, parts).map((scripted) => {
    const block = { ...scripted };
    if (block.type === 'thinking') {
      if (!shown) block.thinking = '';
      block.signature = binding.sign(block.thinking);
    } else if (block.type === 'redacted_thinking') block.data = binding.sign();
    else if (block.type === 'web_search_tool_result') block.tool_use_id = lastId;
    else if (block.type !== 'text') {
      lastId = block.id ??= newId(block.type === 'tool_use' ? 'toolu' : 'srvtoolu');
      block.caller = { type: 'direct' };
    }
    binding.add(toItem('assistant', '', block));
    return block;
  });

  const count = (type: string) => content.filter((block) => block.type === type).length;
  const stop = parts.findLast((part) => part.stop)?.stop ?? {
    reason: count('tool_use') ? 'tool_use' : 'end_turn',
  };
  return {
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model: request.model,
    content,
    stop_reason: stop.reason,
    stop_sequence: null,
    stop_details:
      stop.reason === 'refusal'
        ? { type: 'refusal', category: null, explanation: stop.explanation ?? null }
        : null,
    usage: {
      ...request.usage,
      output_tokens: content.reduce((sum, block) => sum + tokensOf(block), 1),
      server_tool_use: { web_search_requests: count('web_search_tool_result'), web_fetch_requests: 0 },
    },
  };
}

type Reply = ReturnType<typeof composeReply>;

/** Short pieces, but few enough that a long text stays quick. */
function pieces(text: string): string[] {
  return text.match(new RegExp(`[^]{1,${Math.max(12, Math.ceil(text.length / 200))}}`, 'gu')) ?? [];
}

function streamed({ json, ...block }: Block): { start: Block; deltas: Block[] } {
  if (block.type === 'text') {
    const citations = (block.citations ?? []).map((citation) => ({ type: 'citations_delta', citation }));
    const deltas = pieces(block.text).map((text) => ({ type: 'text_delta', text }));
    return { start: { type: 'text', text: '', citations: null }, deltas: [...citations, ...deltas] };
  }
  if (block.type === 'thinking') {
    const deltas = pieces(block.thinking).map((thinking) => ({ type: 'thinking_delta', thinking }));
    return {
      start: { type: 'thinking', thinking: '', signature: '' },
      deltas: [...deltas, { type: 'signature_delta', signature: block.signature }],
    };
  }
  if (!('input' in block)) return { start: block, deltas: [] };
  const input = json ?? JSON.stringify(block.input);
  const fragments = ['', ...(input === '{}' ? [] : pieces(input))];
  return {
    start: { ...block, input: {} },
    deltas: fragments.map((fragment) => ({ type: 'input_json_delta', partial_json: fragment })),
  };
}

function eventsOf({ content, stop_reason, stop_details, usage, ...message }: Reply): Block[] {
  const { output_tokens, server_tool_use, ...input } = usage;
  const opening = { ...message, content: [], stop_reason: null, usage: { ...input, output_tokens: 1 } };
  return [
    { type: 'message_start', message: opening },
    { type: 'ping' },
    ...content.flatMap((block, index) => {
      const { start, deltas } = streamed(block);
      return [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    {
      type: 'message_delta',
      delta: { stop_reason, stop_details, stop_sequence: null },
      usage: { input_tokens: null, output_tokens, server_tool_use },
    },
    { type: 'message_stop' },
  ];
}

function indexOf(events: Block[], at: At) {
  if (typeof at === 'number') return Math.min(at, events.length - 1);
  const index = events.findIndex(
    typeof at === 'string' ? (each) => [each.type, each.delta?.type].includes(at) : at,
  );
  if (index < 0) throw new Error(`This reply has no event at ${String(at)}`);
  return index;
}

export async function sendReply(response: ServerResponse, reply: Reply, parts: Part[], stream: boolean) {
  const headers = Object.assign({ 'request-id': newId('req') }, ...parts.map((part) => part.headers));
  if (!stream) return sendJson(response, reply, 200, headers);

  const events = eventsOf(reply);
  const fault = parts.find((part) => part.fault)?.fault;
  const faultAt = fault && indexOf(events, fault.at);
  const pauses = parts.flatMap(({ pause }) => (pause ? [{ ...pause, at: indexOf(events, pause.at) }] : []));
  const frame = (event: Block) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

  response.writeHead(200, { 'content-type': 'text/event-stream', ...headers }).flushHeaders();
  for (const [index, event] of events.entries()) {
    for (const pause of pauses) if (pause.at === index) await pause.wait();
    if (response.destroyed) return;
    if (index === faultAt) {
      if (fault.kind === 'drop') return void response.socket.end();
      if (fault.kind === 'error') {
        response.write(frame({ type: 'error', error: { type: fault.type, message: 'The stream failed' } }));
      }
      break;
    }
    response.write(frame(event));
  }
  response.end();
}
