import type { Failure } from './failures.ts';

export interface RetryPolicy {
  /** Tries after the first, for each model. */
  retries: number;
  /** The first wait. It doubles each time, up to `maxDelayMs`. */
  baseDelayMs: number;
  maxDelayMs: number;
  /** A server that asks for a longer wait than this is given up on at once. */
  maxRetryAfterMs: number;
}

export const DEFAULT_RETRY: RetryPolicy = {
  retries: 8,
  baseDelayMs: 500,
  maxDelayMs: 30_000,
  maxRetryAfterMs: 300_000,
};

const BRIEF_RETRIES = 2;
const BRIEF_MS = 3000;

/** How long to wait after the try numbered `attempt` has failed, or nothing if it is time to give up. */
export function nextWait(
  policy: RetryPolicy,
  failure: Failure,
  attempt: number,
  tookMs: number,
): number | undefined {
  const { retry, waitMs = 0 } = failure;
  if (retry === 'never' || attempt > policy.retries || waitMs > policy.maxRetryAfterMs) return undefined;
  if (retry === 'briefly' && (attempt > BRIEF_RETRIES || tookMs > BRIEF_MS)) return undefined;
  const backoff = Math.min(policy.baseDelayMs * 2 ** (attempt - 1), policy.maxDelayMs);
  return Math.ceil(Math.max(waitMs, backoff / 2) + (Math.random() * backoff) / 2);
}
