import type {
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  ToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import { countPages, measureImage } from './media.ts';

type Block = ContentBlockParam | Exclude<ToolResultBlockParam['content'], string | undefined>[number];

const CHARACTERS_PER_TOKEN = 3.2;
/** For each UTF-8 byte past a character's first, which brings a CJK character to about 1.2 tokens. */
const TOKENS_PER_EXTRA_BYTE = 0.45;
const BLOCK_TOKENS = 4;
const CALL_TOKENS = 20;
const PIXELS_PER_TOKEN = 750;
/** The server scales larger images down. */
const MAX_IMAGE_TOKENS = 4800;
/** A page is read both as text and as an image. */
const PAGE_TOKENS = 3000;

/** A quick guess that errs on the high side. */
export function estimateTokens(content: string | readonly Block[]): number {
  if (typeof content !== 'string') {
    return content.reduce((sum, block) => sum + BLOCK_TOKENS + blockTokens(block), 0);
  }
  const extraBytes = Buffer.byteLength(content) - content.length;
  return Math.ceil(content.length / CHARACTERS_PER_TOKEN + extraBytes * TOKENS_PER_EXTRA_BYTE);
}

function blockTokens(block: Block): number {
  switch (block.type) {
    case 'text':
      return estimateTokens(block.text);
    case 'thinking':
      // The text is a summary; the signature carries the whole of the thinking, in base64.
      return Math.max(estimateTokens(block.thinking), Math.ceil(block.signature.length / 4));
    case 'tool_use':
      return CALL_TOKENS + estimateTokens(block.name + JSON.stringify(block.input));
    case 'tool_result':
      return CALL_TOKENS + estimateTokens(block.content ?? '');
    case 'image':
      return imageTokens(block);
    case 'document':
      return documentTokens(block);
    default:
      return estimateTokens(JSON.stringify(block));
  }
}

function imageTokens({ source }: ImageBlockParam): number {
  const picture = source.type === 'base64' ? measureImage(source) : undefined;
  if (!picture) return MAX_IMAGE_TOKENS;
  return Math.min(MAX_IMAGE_TOKENS, Math.ceil((picture.width * picture.height) / PIXELS_PER_TOKEN));
}

function documentTokens({ source }: DocumentBlockParam): number {
  if (source.type === 'text') return estimateTokens(source.data);
  if (source.type === 'content') return estimateTokens(source.content);
  return PAGE_TOKENS * (source.type === 'base64' ? countPages(source) : 1);
}
