import { z } from 'zod';

export const Usage = z.object({
  /** Input tokens that were neither read from the cache nor written to it. */
  input: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  output: z.number(),
  /** US dollars; null when any part has an unknown price. */
  cost: z.number().nullable(),
});
export type Usage = z.infer<typeof Usage>;

export const NO_USAGE: Usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0, cost: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    output: a.output + b.output,
    cost: a.cost === null || b.cost === null ? null : a.cost + b.cost,
  };
}

export const RateLimit = z.object({
  name: z.enum(['requests', 'tokens', 'input-tokens', 'output-tokens']),
  limit: z.number(),
  remaining: z.number(),
});
export type RateLimit = z.infer<typeof RateLimit>;
