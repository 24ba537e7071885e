import { PDFDocument } from 'pdf-lib';
import { describe, expect, test } from 'vitest';
import { priceUsage } from '../../src/model/cost.ts';
import { estimateTokens } from '../../src/model/estimate.ts';
import { DEFAULT_RETRY, nextWait } from '../../src/model/retry.ts';
import { image } from './conversation.ts';

describe('cost', () => {
  test('prices each kind of token, and searches', () => {
    const usage = priceUsage('claude-opus-5-6', {
      input_tokens: 1e6,
      output_tokens: 1e6,
      cache_read_input_tokens: 1e6,
      cache_creation_input_tokens: 2e6,
      cache_creation: { ephemeral_1h_input_tokens: 1e6, ephemeral_5m_input_tokens: 1e6 },
      server_tool_use: { web_search_requests: 100 },
    });
    expect(usage.cost).toBeCloseTo(4 + 20 + 0.2 + 8 + 5 + 1);
  });

  test.each([
    ['claude-haiku-5-5', 100_000, 0.01],
    ['claude-haiku-5-5', 200_000, 0.1],
    ['us.anthropic.claude-haiku-4-5-20251001-v1:0', 1e6, 1],
  ])('of %s for %i tokens is $%d', (model, input_tokens, cost) => {
    expect(priceUsage(model, { input_tokens, cache_read_input_tokens: null }).cost).toBeCloseTo(cost);
  });

  test.each(['deepseek-chat', 'claude-sonnet-7', 'claude-opus-4-20250514'])('of %s is unknown', (model) => {
    expect(priceUsage(model, { input_tokens: 5 })).toMatchObject({ input: 5, cost: null });
  });
});

describe('the estimate', () => {
  test('counts a CJK character as a token or more, and code at three to four characters', () => {
    expect(estimateTokens('巻き戻し'.repeat(250))).toBeGreaterThanOrEqual(1000);
    expect(estimateTokens('x = y + 1;'.repeat(120))).toBeGreaterThan(300);
    expect(estimateTokens('x = y + 1;'.repeat(120))).toBeLessThan(400);
  });

  test('counts an image by its area and not its bytes, also in a result', () => {
    const tokens = estimateTokens([
      { type: 'tool_result', tool_use_id: 'a', content: [image(1000, 750, 2e6)] },
    ]);
    expect(tokens).toBeGreaterThanOrEqual(1000);
    expect(tokens).toBeLessThan(1100);
  });

  test('counts a PDF by its pages', async () => {
    const pdf = await PDFDocument.create();
    for (let page = 0; page < 10; page++) pdf.addPage();
    const data = await pdf.saveAsBase64({ useObjectStreams: false });
    expect(Math.round(estimateTokens([{ type: 'document', source: { type: 'base64', data } }]) / 1000)).toBe(
      30,
    );
  });
});

test('waits double, vary and have a ceiling', () => {
  const waits = (attempt) =>
    Array.from({ length: 50 }, () => nextWait(DEFAULT_RETRY, { retry: 'patiently' }, attempt, 0));
  for (const [attempt, most] of [
    [1, 500],
    [3, 2000],
    [8, 30_000],
  ]) {
    expect(Math.min(...waits(attempt))).toBeGreaterThanOrEqual(most / 2);
    expect(Math.max(...waits(attempt))).toBeLessThanOrEqual(most);
    expect(new Set(waits(attempt)).size).toBeGreaterThan(5);
  }
});
