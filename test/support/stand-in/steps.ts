import type { Block } from './prompt.ts';

/**
 * A place in a stream, just before an event: its index, its type or its delta's type (the first such), or a test.
 * An index past the end means just before `message_stop`.
 */
export type At = number | string | ((event: Block) => boolean);

export interface HttpError {
  status: number;
  message?: string;
  /** `error.details.error_code` */
  code?: string;
  headers?: Record<string, string>;
}

export interface Part {
  blocks?: Block[];
  stop?: { reason: string; explanation?: string };
  error?: HttpError;
  fault?: { at: At; kind: 'error' | 'drop' | 'close'; type?: string };
  pause?: { at: At; wait: () => Promise<void> };
  headers?: Record<string, string>;
  thinking?: false;
}

export const say = (text: string): Part => ({ blocks: [{ type: 'text', text }] });

export const think = (thinking: string): Part => ({ blocks: [{ type: 'thinking', thinking }] });

export const redactedThinking = (): Part => ({ blocks: [{ type: 'redacted_thinking' }] });

/** Leaves out the thinking that a reply opens with. Alone, it makes an empty reply. */
export const noThinking = (): Part => ({ thinking: false });

export const call = (name: string, input: unknown = {}, id?: string): Part => ({
  blocks: [{ type: 'tool_use', id, name, input }],
});

/** A call that `max_tokens` ends inside its last value. */
export const cutCall = (name: string, input: unknown, id?: string): Part => ({
  blocks: [{ type: 'tool_use', id, name, input, json: JSON.stringify(input).slice(0, -3) }],
  stop: { reason: 'max_tokens' },
});

/** A search that the server ran, with its results. */
export const webSearch = (
  query: string,
  results = [{ title: 'Example', url: 'https://example.com/' }],
): Part => ({
  blocks: [
    { type: 'server_tool_use', name: 'web_search', input: { query } },
    {
      type: 'web_search_tool_result',
      content: results.map((result) => ({
        type: 'web_search_result',
        encrypted_content: 'c2VhbGVk',
        ...result,
      })),
    },
  ],
});

/** A search that the turn pauses in. Sent back last, it is answered at the start of the next reply. */
export const pausedSearch = (query: string): Part => ({
  blocks: [{ type: 'server_tool_use', name: 'web_search', input: { query } }],
  stop: { reason: 'pause_turn' },
});

/** Any stop reason. Without this it is `tool_use` or `end_turn`. */
export const stop = (reason: string, explanation?: string): Part => ({ stop: { reason, explanation } });

export const httpError = (status: number, details: Omit<HttpError, 'status'> = {}): Part => ({
  error: { status, ...details },
});

export const streamError = (at: At = 'message_delta', type = 'overloaded_error'): Part => ({
  fault: { at, kind: 'error', type },
});

export const dropSocket = (at: At = 'message_delta'): Part => ({ fault: { at, kind: 'drop' } });

export const closeEarly = (at: At = 'message_delta'): Part => ({ fault: { at, kind: 'close' } });

export const withHeaders = (headers: Record<string, string>): Part => ({ headers });

/** `const gate = pauseAt('message_delta'); api.reply([say('Hi'), gate]); await gate.reached; gate.release();` */
export function pauseAt(at: At = 'message_delta') {
  const reached = Promise.withResolvers<void>();
  const released = Promise.withResolvers<void>();
  const wait = () => {
    reached.resolve();
    return released.promise;
  };
  return { pause: { at, wait }, reached: reached.promise, release: () => released.resolve() };
}
