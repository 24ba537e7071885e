import type {
  MessageCreateParamsStreaming,
  TextBlockParam,
  ThinkingConfigParam,
} from '@anthropic-ai/sdk/resources/messages';
import { Effort } from '../protocol/interaction.ts';
import { markForCache } from './cache-marks.ts';
import type { Traits } from './catalog.ts';
import { fitMedia } from './media.ts';
import type { ModelRequest } from './model.ts';

const MAX_TOKENS = 64_000;
const MIN_THINKING_BUDGET = 1024;
const MAX_THINKING_BUDGET = 16_000;

/** What a request can do without, and how a server that refuses it names it. */
const EXTRAS = {
  hourCache: /\bttl\b/i,
  cache: /cache_control/i,
  effort: /output_config|effort/i,
  summaries: /\bdisplay\b/i,
  thinking: /thinking/i,
};
export type Extra = keyof typeof EXTRAS;

/** The next thing to leave out, given the server's complaint about a request. */
export function refusedExtra(
  complaint: string,
  sent: MessageCreateParamsStreaming,
  without: ReadonlySet<Extra>,
) {
  const wasSent: Record<Extra, unknown> = {
    hourCache: true,
    cache: true,
    effort: sent.output_config,
    summaries: sent.thinking,
    // A complaint about a message is about a thinking block, not the setting.
    thinking: sent.thinking && !/messages\.\d/.test(complaint),
  };
  return (Object.keys(EXTRAS) as Extra[]).find(
    (extra) => wasSent[extra] && !without.has(extra) && EXTRAS[extra].test(complaint),
  );
}

function thinkingFor(
  small: boolean,
  traits: Traits,
  maxTokens: number,
  summaries: boolean,
): ThinkingConfigParam | undefined {
  if (small) return traits.canDisableThinking ? { type: 'disabled' } : undefined;
  const display = summaries && { display: 'summarized' as const };
  if (traits.thinking === 'adaptive') return { type: 'adaptive', ...display };
  const budget = Math.min(MAX_THINKING_BUDGET, Math.floor(maxTokens / 2));
  if (traits.thinking === 'none' || budget < MIN_THINKING_BUDGET) return undefined;
  return { type: 'enabled', budget_tokens: budget, ...display };
}

/** The highest level that the model has, up to the one asked for. */
function effortFor(wanted: Effort | undefined, { efforts }: Traits): Effort | undefined {
  if (!wanted) return undefined;
  return Effort.options
    .slice(0, Effort.options.indexOf(wanted) + 1)
    .findLast((level) => efforts.includes(level));
}

export function buildRequest(
  request: ModelRequest,
  traits: Traits,
  without: ReadonlySet<Extra>,
): MessageCreateParamsStreaming {
  const { small = false } = request;
  const maxTokens = Math.min(MAX_TOKENS, traits.maxOutput);
  const thinking = thinkingFor(small, traits, maxTokens, !without.has('summaries'));
  const effort = effortFor(small ? 'low' : request.effort, traits);
  const tools = request.tools.filter(
    (tool) => !(traits.lacks?.webSearch && tool.type?.startsWith('web_search')),
  );

  const plain = {
    system: request.system
      .filter((text) => text.trim())
      .map((text): TextBlockParam => ({ type: 'text', text })),
    messages: fitMedia(request.messages, traits),
  };
  const { system, messages } =
    small || without.has('cache')
      ? plain
      : markForCache(plain.system, plain.messages, !without.has('hourCache'));

  return {
    model: traits.id,
    max_tokens: maxTokens,
    stream: true,
    ...(thinking && !without.has('thinking') && { thinking }),
    ...(effort && !without.has('effort') && { output_config: { effort } }),
    ...(tools.length > 0 && { tools }),
    ...(system.length > 0 && { system }),
    messages,
  };
}

/** Replaces half characters, which the API refuses. `JSON.stringify` escapes those and no other surrogate. */
export function wellFormedJson(json: string): string {
  if (!json.includes('\\ud')) return json;
  return json.replace(/\\(?:\\|ud[89a-f][\da-f]{2})/g, (escape) => (escape === '\\\\' ? escape : '\uFFFD'));
}
