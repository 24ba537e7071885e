import { digest, isThinking, withNested, type Body, type Item } from './prompt.ts';

const LOOKBACK = 20;
const LIFETIME = { '5m': 5 * 60_000, '1h': 60 * 60_000 };

interface Prefix {
  key: string;
  tokens: number;
  position: number;
  ttl?: keyof typeof LIFETIME;
}

/** The prefix that ends at each block. */
function prefixesOf(body: Body, prompt: Item[]): Prefix[] {
  const hasImages = prompt.some(({ block }) => withNested(block).some((each) => each.type === 'image'));
  const settings = digest(body.thinking, body.output_config?.effort, body.tool_choice, hasImages);
  const automatic = body.cache_control && prompt.findLastIndex(({ block }) => !isThinking(block));
  let last: Prefix = { key: body.model, tokens: 0, position: 0 };
  return prompt.map((item, index) => {
    const { type } = item.block;
    const sameRun = (type === 'tool_use' || type === 'tool_result') && type === prompt[index - 1]?.block.type;
    const mark = item.block.cache_control ?? (index === automatic ? body.cache_control : undefined);
    last = {
      key: digest(last.key, item.digest, item.path.startsWith('messages') && settings),
      tokens: last.tokens + item.tokens,
      position: last.position + (sameRun ? 0 : 1),
      ttl: mark ? (mark.ttl ?? '5m') : undefined,
    };
    return last;
  });
}

/** Where the documentation is silent, this takes the reading that caches less. */
export class PromptCache {
  private now = 0;
  private readonly entries = new Map<string, { usedAt: number; lifetime: number }>();

  advance(milliseconds: number) {
    this.now += milliseconds;
  }

  use(body: Body, prompt: Item[], minimum: number) {
    const prefixes = prefixesOf(body, prompt);
    const breakpoints = prefixes.filter((prefix) => prefix.ttl && prefix.tokens >= minimum);

    let read = 0;
    for (const { position, tokens } of breakpoints) {
      const hit = prefixes.findLast(
        (each) => each.tokens <= tokens && each.position > position - LOOKBACK && this.isLive(each.key),
      );
      if (!hit) continue;
      this.entries.get(hit.key).usedAt = this.now;
      read = Math.max(read, hit.tokens);
    }

    const written = { '5m': 0, '1h': 0 };
    let cached = read;
    for (const { key, tokens, ttl } of breakpoints.filter((each) => each.tokens > read)) {
      this.entries.set(key, { usedAt: this.now, lifetime: LIFETIME[ttl] });
      written[ttl] += tokens - cached;
      cached = tokens;
    }
    return {
      input_tokens: prefixes.at(-1).tokens - cached,
      cache_read_input_tokens: read,
      cache_creation_input_tokens: cached - read,
      cache_creation: { ephemeral_5m_input_tokens: written['5m'], ephemeral_1h_input_tokens: written['1h'] },
    };
  }

  private isLive(key: string) {
    const entry = this.entries.get(key);
    return entry !== undefined && this.now - entry.usedAt < entry.lifetime;
  }
}
