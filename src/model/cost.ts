import type { Usage as ApiUsage } from '@anthropic-ai/sdk/resources/messages';
import { RateLimit, type Usage } from '../protocol/usage.ts';
import { parseModelId } from './catalog.ts';

interface Price {
  input: number;
  output: number;
  cacheRead: number;
  /** Past this much input, the whole request costs `factor` times as much. */
  long?: { above: number; factor: number };
}

/** US dollars for a million tokens. */
const PRICES: Record<string, Price> = {
  'fable 5.2': { input: 8, output: 40, cacheRead: 0.2 },
  'opus 5.6': { input: 4, output: 20, cacheRead: 0.2 },
  'opus 5.5': { input: 4, output: 20, cacheRead: 0.2 },
  // The cache read price is unconfirmed. A tenth of input is the most that any model here charges.
  'sonnet 5.6': { input: 2, output: 10, cacheRead: 0.2 },
  'sonnet 5.5': { input: 2, output: 10, cacheRead: 0.1 },
  'haiku 5.5': { input: 0.1, output: 0.5, cacheRead: 0.01, long: { above: 100_000, factor: 5 } },
  'haiku 4.5': { input: 1, output: 5, cacheRead: 0.1 },
};
const SHORT_WRITE = 1.25;
const LONG_WRITE = 2;
const SEARCH_PRICE = 0.01;

export function priceUsage(model: string, reported: Partial<ApiUsage>): Usage {
  const tokens = {
    input: reported.input_tokens ?? 0,
    cacheRead: reported.cache_read_input_tokens ?? 0,
    cacheWrite: reported.cache_creation_input_tokens ?? 0,
    output: reported.output_tokens ?? 0,
  };
  const parsed = parseModelId(model);
  const price = parsed && PRICES[`${parsed.line} ${parsed.version}`];
  if (!price) return { ...tokens, cost: null };

  const { input, cacheRead, cacheWrite, output } = tokens;
  const longWrite = reported.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  const weightedInput = input + (cacheWrite - longWrite) * SHORT_WRITE + longWrite * LONG_WRITE;
  const factor = price.long && input + cacheRead + cacheWrite > price.long.above ? price.long.factor : 1;
  const micros = weightedInput * price.input + cacheRead * price.cacheRead + output * price.output;
  const searches = reported.server_tool_use?.web_search_requests ?? 0;
  return { ...tokens, cost: (micros * factor) / 1e6 + searches * SEARCH_PRICE };
}

export function readRateLimits(headers: Headers): RateLimit[] {
  return RateLimit.shape.name.options.flatMap((name) => {
    const header = (part: string) => headers.get(`anthropic-ratelimit-${name}-${part}`) ?? '';
    const limit = Number.parseInt(header('limit'), 10);
    const remaining = Number.parseInt(header('remaining'), 10);
    if (Number.isNaN(limit + remaining)) return [];
    return [{ name, limit, remaining }];
  });
}
