import type { ContentBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { estimateTokens } from '../model/estimate.ts';
import { clipMiddle } from '../text/clip.ts';
import { textBlock } from './context.ts';

/** The start and end of `text`, within about `maxTokens`. */
export function clipText(text: string, maxTokens: number): string {
  const tokens = estimateTokens(text);
  return tokens <= maxTokens
    ? text
    : clipMiddle(text, Math.max(2, Math.floor((text.length * maxTokens) / tokens)));
}

/** Keeps one result from filling the window by itself. */
export function clipBlocks(blocks: readonly ContentBlockParam[], maxTokens: number): ContentBlockParam[] {
  let left = maxTokens;
  return blocks.map((block) => {
    const tokens = estimateTokens([block]);
    const room = Math.max(left, 100);
    left -= tokens;
    if (tokens <= room) return block;
    if (block.type === 'text') return textBlock(clipText(block.text, room));
    return textBlock(
      `[This ${block.type} is too large for the context window. Ask for a smaller part of it.]`,
    );
  });
}
