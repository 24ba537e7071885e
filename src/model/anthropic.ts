import { setTimeout as sleep } from 'node:timers/promises';
import Anthropic, { APIConnectionError, APIError } from '@anthropic-ai/sdk';
import type { MessageCreateParamsStreaming, MessageParam } from '@anthropic-ai/sdk/resources/messages';
import type { ModelInfo as ApiModel } from '@anthropic-ai/sdk/resources/models';
import { t } from '@vscode/l10n';
import { untilAborted } from '../platform/abort.ts';
import { addUsage, NO_USAGE, type RateLimit, type Usage } from '../protocol/usage.ts';
import { askPatiently, KNOWN_MODELS, traitsFromApi, traitsFromId, type Traits } from './catalog.ts';
import { priceUsage, readRateLimits } from './cost.ts';
import { Draft, settle } from './draft.ts';
import { estimateTokens } from './estimate.ts';
import {
  connectionFailure,
  detailOf,
  notAnApi,
  serverFailure,
  type Circumstances,
  type Failure,
} from './failures.ts';
import {
  ModelError,
  type Model,
  type ModelEvent,
  type ModelInfo,
  type ModelReply,
  type ModelRequest,
} from './model.ts';
import { buildRequest, refusedExtra, wellFormedJson, type Extra } from './request.ts';
import { DEFAULT_RETRY, nextWait, type RetryPolicy } from './retry.ts';

interface AnthropicOptions {
  apiKey: string;
  baseUrl?: string;
  retry?: Partial<RetryPolicy>;
}

const MODELS_TIMEOUT_MS = 4000;
const MAX_RESUMES = 8;
/** Local servers take any key, and a word like "none" must not be blanked out of their messages. */
const MIN_SECRET_LENGTH = 8;

/** One call of `respond`. */
interface Call {
  signal: AbortSignal;
  onEvent: (event: ModelEvent) => void;
  rateLimits: RateLimit[];
}

/** Throws a `ModelError` for a key or an address that cannot be one. */
export function createAnthropicModel(options: AnthropicOptions): Model {
  return new AnthropicModel(options);
}

function checkedAddress(address: string): URL {
  const url = URL.parse(address.trim().replace(/\/v1(\/messages)?\/?$/, ''));
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new ModelError(
    'unreachable',
    t('The API address must start with https:// or http:// and hold no password. Correct it and send again.'),
  );
}

function infoOf({ id, name, contextWindow, maxOutput, efforts }: Traits): ModelInfo {
  return { id, name, contextWindow, maxOutput, efforts };
}

class AnthropicModel implements Model {
  // Truly private, so that logging the model cannot show the key.
  readonly #client: Anthropic;
  readonly #apiKey: string;
  private readonly host: string;
  private readonly policy: RetryPolicy;
  private readonly lookups = new Map<string, () => Promise<Traits>>();
  /** What this server has refused, for each model. */
  private readonly refused = new Map<string, Set<Extra>>();
  private reached = false;

  constructor({ apiKey, baseUrl, retry }: AnthropicOptions) {
    this.#apiKey = apiKey.trim();
    if (!/^[!-~]+$/.test(this.#apiKey)) {
      throw new ModelError(
        'authentication',
        t('The API key is empty or holds characters that no key has. Set it again.'),
      );
    }
    const address = checkedAddress(baseUrl || 'https://api.anthropic.com');
    this.host = address.host;
    this.policy = { ...DEFAULT_RETRY, ...retry };
    this.#client = new Anthropic({
      apiKey: this.#apiKey,
      baseURL: address.href,
      maxRetries: 0,
      openTelemetry: false,
      logLevel: 'off',
      fetch: (url, init) =>
        fetch(url, typeof init?.body === 'string' ? { ...init, body: wellFormedJson(init.body) } : init),
    });
  }

  readonly list = askPatiently(async () => {
    const listed = new Map<string, ApiModel>();
    for await (const model of this.#client.models.list({ limit: 1000 }, { timeout: MODELS_TIMEOUT_MS })) {
      // A compatible server may ignore the cursor, and give the first page again.
      if (listed.has(model.id)) break;
      listed.set(model.id, model);
    }
    const served = [...listed.values()]
      .filter((model) => model.lifecycle !== 'retired')
      .map((model) => traitsFromApi(model.id, model));
    return (served.length > 0 ? served : KNOWN_MODELS.map(traitsFromId)).map(infoOf);
  }, KNOWN_MODELS.map(traitsFromId).map(infoOf));

  async describe(id: string): Promise<ModelInfo> {
    return infoOf(await this.traits(id));
  }

  async respond(
    request: ModelRequest,
    signal: AbortSignal,
    onEvent: Call['onEvent'] = () => {},
  ): Promise<ModelReply> {
    const call: Call = { signal, onEvent, rateLimits: [] };
    const { fallbackModel } = request;
    let outcome = await this.complete(request, call);
    if (
      'error' in outcome &&
      outcome.error.kind === 'unavailable' &&
      fallbackModel &&
      fallbackModel !== request.model
    ) {
      onEvent({ type: 'fallback', model: fallbackModel, reason: outcome.reason });
      outcome = await this.complete({ ...request, model: fallbackModel }, call);
    }
    if ('error' in outcome) throw outcome.error;
    return outcome;
  }

  private traits(id: string): Promise<Traits> {
    const lookup =
      this.lookups.get(id) ??
      askPatiently(
        async () =>
          traitsFromApi(id, await this.#client.models.retrieve(id, {}, { timeout: MODELS_TIMEOUT_MS })),
        traitsFromId(id),
      );
    this.lookups.set(id, lookup);
    return lookup();
  }

  /** A turn that the server pauses is resumed here, so that no caller ever stores half a server call. */
  private async complete(request: ModelRequest, call: Call): Promise<ModelReply | Failure> {
    const pieces: Draft['pieces'] = [];
    let usage = NO_USAGE;
    let paused: MessageParam[] = [];
    for (let resumes = 0; ; resumes++) {
      const draft = await this.withRetries({ ...request, messages: [...request.messages, ...paused] }, call);
      if ('error' in draft) return draft;
      const last = usageOf(draft, request.model);
      usage = addUsage(usage, last);
      pieces.push(...draft.pieces);

      const reason = (call.signal.aborted ? undefined : draft.stopReason) ?? 'stopped';
      const hasServerCall = pieces.some(({ block }) => block.type === 'server_tool_use');
      if (reason === 'pause_turn' && hasServerCall && resumes < MAX_RESUMES) {
        paused = [{ role: 'assistant', content: settle(pieces, reason, request.messages, true).content }];
        continue;
      }
      const settled = settle(pieces, reason, request.messages);
      const hasCalls = settled.content.some((block) => block.type === 'tool_use');
      const finished = reason === 'end_turn' || reason === 'tool_use';
      const input = last.input + last.cacheRead + last.cacheWrite;
      return {
        model: request.model,
        ...settled,
        // Compatible servers mix these two up.
        stopReason: finished ? (hasCalls ? 'tool_use' : 'end_turn') : reason,
        stopDetails: draft.stopDetails,
        usage,
        // Some compatible servers count only what they write.
        contextTokens: input > 0 ? input + last.output : undefined,
        rateLimits: call.rateLimits,
      };
    }
  }

  /** A draft without a stop reason was stopped by the caller. */
  private async withRetries(request: ModelRequest, call: Call): Promise<Draft | Failure> {
    const { signal, onEvent } = call;
    const { model } = request;
    const traits = await untilAborted(this.traits(model), signal).catch(() => undefined);
    const without = new Set(this.refused.get(model));
    let attempt = 1;
    while (traits && !signal.aborted) {
      const body = buildRequest(request, traits, without);
      const draft = new Draft();
      const startedAt = Date.now();
      const problem = await this.stream(body, draft, call);
      if (signal.aborted) return draft;
      if (!problem) {
        this.refused.set(model, without);
        return draft;
      }

      const { failure, complaint } = problem;
      const extra = complaint && failure.error.kind === 'rejected' && refusedExtra(complaint, body, without);
      if (extra) {
        without.add(extra);
        continue;
      }
      const wait = nextWait(this.policy, failure, attempt, Date.now() - startedAt);
      if (wait === undefined) return failure;
      onEvent({ type: 'retry', attempt: attempt++, at: Date.now() + wait, reason: failure.reason });
      await sleep(wait, undefined, { signal }).catch(() => 'stopped');
    }
    return new Draft();
  }

  /** One try. `complaint` is what the server had against the request's form. */
  private async stream(
    body: MessageCreateParamsStreaming,
    draft: Draft,
    call: Call,
  ): Promise<{ failure: Failure; complaint?: string } | undefined> {
    const circumstances: Circumstances = {
      host: this.host,
      model: body.model,
      reached: this.reached,
      redact: (text) =>
        this.#apiKey.length < MIN_SECRET_LENGTH ? text : text.replaceAll(this.#apiKey, '[API key]'),
    };
    let began = false;
    try {
      const { data, response } = await this.#client.messages
        .create(body, { signal: call.signal })
        .withResponse();
      began = this.reached = true;
      call.rateLimits = readRateLimits(response.headers);
      for await (const event of data) {
        const shown = draft.add(event);
        if (call.signal.aborted) break;
        if (shown) call.onEvent(shown);
      }
      if (draft.stopReason) return undefined;
      const isStream =
        draft.model !== undefined || response.headers.get('content-type')?.includes('event-stream');
      return {
        failure: isStream ? connectionFailure(new Error(), true, circumstances) : notAnApi(circumstances),
      };
    } catch (error) {
      // The stop reason comes after all content, so nothing is missing.
      if (draft.stopReason) return undefined;
      if (error instanceof APIConnectionError || error instanceof SyntaxError) {
        return { failure: connectionFailure(error, began, circumstances) };
      }
      if (!(error instanceof APIError)) throw error;
      const malformed = error.status === 400 || error.status === 422;
      return {
        failure: serverFailure(error, circumstances),
        complaint: malformed ? detailOf(error, circumstances.redact) : undefined,
      };
    }
  }
}

/** A reply that was stopped never got its final count, but is billed for what it wrote. */
function usageOf(draft: Draft, model: string): Usage {
  if (draft.stopReason) return priceUsage(draft.model ?? model, draft.usage);
  if (draft.model === undefined) return NO_USAGE;
  const written = draft.pieces.map(({ block, json }) =>
    block.type === 'text' ? block.text : block.type === 'thinking' ? block.thinking : json,
  );
  return priceUsage(draft.model, { ...draft.usage, output_tokens: estimateTokens(written.join('')) });
}
