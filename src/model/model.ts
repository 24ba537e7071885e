import type {
  ContentBlockParam,
  MessageParam,
  StopReason,
  ToolUnion,
} from '@anthropic-ai/sdk/resources/messages';
import { UserError } from '../platform/errors.ts';
import type { Effort } from '../protocol/interaction.ts';
import type { RateLimit, Usage } from '../protocol/usage.ts';

export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const SMALL_MODEL = 'claude-haiku-5-5';

export interface ModelInfo {
  id: string;
  name: string;
  contextWindow: number;
  maxOutput: number;
  efforts: Effort[];
}

/** Cache marks, thinking settings and limits are added on the way out; nothing here is changed in place. */
export interface ModelRequest {
  model: string;
  /** Takes over when `model` stays unavailable through every retry. */
  fallbackModel?: string;
  effort?: Effort;
  /** Stable part first. */
  system: string[];
  tools: ToolUnion[];
  messages: MessageParam[];
  /** A one-off job: no cache writes, and no thinking where the model allows that. */
  small?: boolean;
}

export type ModelEvent =
  | { type: 'text' | 'thinking'; text: string }
  /** The server has begun to answer, so any wait for a retry is over. */
  | { type: 'began' }
  /** What has streamed so far is void. The next try starts at `at`. */
  | { type: 'retry'; attempt: number; at: number; reason: string }
  | { type: 'fallback'; model: string; reason: string };

export interface ModelReply {
  /** The model that answered. */
  model: string;
  /**
   * Safe to send back as it is, and possibly empty: no blank text, unsigned or trailing thinking, or unanswered
   * server call. Tool ids are well formed and unique in the conversation.
   */
  content: ContentBlockParam[];
  /** Calls in `content` that were cut off. They need an error result and must never run. */
  cutCalls: string[];
  /** `stopped` is the caller's abort: `content` then holds the text so far and no calls. */
  stopReason: StopReason | 'stopped';
  /** Why the model refused, if it said. */
  stopDetails?: string;
  usage: Usage;
  /** The size of the conversation with this reply. Less than `usage` adds up to when a paused turn was resumed. */
  contextTokens?: number;
  rateLimits: RateLimit[];
}

/** A request that failed for good. */
export class ModelError extends UserError {
  readonly kind:
    'authentication' | 'unreachable' | 'promptTooLong' | 'thinkingMismatch' | 'unavailable' | 'rejected';
  /** For `promptTooLong`, when the server gave them. */
  readonly tokens?: { sent: number; limit: number };

  constructor(kind: ModelError['kind'], message: string, tokens?: ModelError['tokens']) {
    super(message);
    this.kind = kind;
    this.tokens = tokens;
  }
}

export interface Model {
  /** Retries by itself. Resolves, never rejects, when aborted. */
  respond(
    request: ModelRequest,
    signal: AbortSignal,
    onEvent?: (event: ModelEvent) => void,
  ): Promise<ModelReply>;
  /** From the Models API where there is one, else from what is known of the id. Never rejects. */
  describe(id: string): Promise<ModelInfo>;
  list(): Promise<ModelInfo[]>;
}
