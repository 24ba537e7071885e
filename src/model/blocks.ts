import type { ContentBlockParam, MessageParam } from '@anthropic-ai/sdk/resources/messages';

export function blocksOf({ content }: MessageParam): ContentBlockParam[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

export function isThinking(block: ContentBlockParam) {
  return block.type === 'thinking' || block.type === 'redacted_thinking';
}
