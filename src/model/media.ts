import type {
  Base64ImageSource,
  Base64PDFSource,
  ContentBlockParam,
  DocumentBlockParam,
  ImageBlockParam,
  MessageParam,
  TextBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import { imageSize } from 'image-size';
import { blocksOf, isThinking } from './blocks.ts';
import type { Traits } from './catalog.ts';

type Media = ImageBlockParam | DocumentBlockParam;

interface Picture {
  width: number;
  height: number;
  mediaType: Base64ImageSource['media_type'];
}

const MEDIA_TYPES: Record<string, Picture['mediaType']> = {
  jpg: 'image/jpeg',
  png: 'image/png',
  gif: 'image/gif',
  webp: 'image/webp',
};
const MAX_SIDE = 8000;
const MAX_IMAGE_BYTES = 10 * 1024 * 1024;
/** More images than this, and none may be larger than `MAX_SIDE_OF_MANY`. */
const MANY = 20;
const MAX_SIDE_OF_MANY = 2000;
/** Well below the API's limit: gateways allow less, and every step uploads it all again. */
const MAX_TOTAL_BYTES = 24 * 1024 * 1024;

const BYTES_PER_PAGE = 40_000;

const pictures = new WeakMap<Base64ImageSource, Picture | undefined>();

function decode(data: string): Picture | undefined {
  try {
    const { width, height, type = '' } = imageSize(Buffer.from(data, 'base64'));
    const mediaType = MEDIA_TYPES[type];
    return mediaType && { width, height, mediaType };
  } catch {
    return undefined;
  }
}

/** Nothing for data that is not an image that the API takes. */
export function measureImage(source: Base64ImageSource): Picture | undefined {
  if (!pictures.has(source)) pictures.set(source, decode(source.data));
  return pictures.get(source);
}

const pageCounts = new WeakMap<Base64PDFSource, number>();

/** Page objects may be compressed out of sight; then the size has to tell. */
export function countPages(source: Base64PDFSource): number {
  let pages = pageCounts.get(source);
  if (pages === undefined) {
    const bytes = Buffer.from(source.data, 'base64').toString('latin1');
    pages = bytes.match(/\/Type\s*\/Page\b/g)?.length ?? Math.ceil(bytes.length / BYTES_PER_PAGE);
    pageCounts.set(source, pages);
  }
  return pages;
}

const leftOut = ({ type }: Media, why: string): TextBlockParam => ({
  type: 'text',
  text: `[This ${type} is left out: ${why}.]`,
});

function mapMedia(
  messages: MessageParam[],
  change: (block: Media, messageIndex: number) => Media | TextBlockParam,
): MessageParam[] {
  const isMedia = (block: { type: string }): block is Media =>
    block.type === 'image' || block.type === 'document';
  const visit = (block: ContentBlockParam, at: number): ContentBlockParam => {
    if (isMedia(block)) return change(block, at);
    if (block.type !== 'tool_result' || !Array.isArray(block.content)) return block;
    return { ...block, content: block.content.map((inner) => (isMedia(inner) ? change(inner, at) : inner)) };
  };
  return messages.map((message, at) =>
    message.role === 'user' && Array.isArray(message.content)
      ? { ...message, content: message.content.map((block) => visit(block, at)) }
      : message,
  );
}

/**
 * Replaces the images and documents that the API would refuse with a note. At a limit the older half goes at
 * once, and the choice depends only on what came before, so the cached prefix changes as seldom as it can.
 * Thinking from before the change was signed over the old prefix, so it goes too.
 */
export function fitMedia(messages: MessageParam[], { maxImages, lacks }: Traits): MessageParam[] {
  const all: { bytes: number; images: number; pages: number; large: number }[] = [];
  const kept = { from: 0, bytes: 0, images: 0, pages: 0, large: 0 };
  const exceeds = (share: number) =>
    kept.bytes > MAX_TOTAL_BYTES * share ||
    kept.images > (kept.large > 0 ? MANY : maxImages) * share ||
    kept.images + kept.pages > maxImages * share;
  const count = (index: number, sign: 1 | -1) => {
    for (const key of ['bytes', 'images', 'pages', 'large'] as const)
      kept[key] += sign * (all[index]?.[key] ?? 0);
  };

  let changedAt = 0;
  const usable = mapMedia(messages, (block, at) => {
    if (lacks?.[block.type]) return leftOut(block, 'this model cannot see it');
    const bytes = block.source.type === 'base64' ? block.source.data.length : 0;
    let side = 0;
    let fitted = block;
    if (block.type === 'image' && block.source.type === 'base64') {
      const picture = measureImage(block.source);
      if (!picture) return leftOut(block, 'it is damaged, or not a JPEG, PNG, GIF or WebP');
      side = Math.max(picture.width, picture.height);
      if (side > MAX_SIDE || bytes > MAX_IMAGE_BYTES) return leftOut(block, 'it is too large');
      fitted = { ...block, source: { ...block.source, media_type: picture.mediaType } };
    }
    const pages = block.type === 'document' && block.source.type === 'base64' ? countPages(block.source) : 0;
    all.push({
      bytes,
      images: Number(block.type === 'image'),
      pages,
      large: Number(side > MAX_SIDE_OF_MANY),
    });
    count(all.length - 1, 1);
    if (!exceeds(1)) return fitted;
    changedAt = at;
    while (exceeds(0.5) && kept.from < all.length - 1) count(kept.from++, -1);
    return fitted;
  });

  if (kept.from === 0) return usable;
  let index = 0;
  return mapMedia(usable, (block) =>
    index++ < kept.from ? leftOut(block, 'newer ones needed the room. Read it again if you need it') : block,
  ).map((message, at) =>
    message.role === 'assistant' && at < changedAt
      ? { ...message, content: blocksOf(message).filter((block) => !isThinking(block)) }
      : message,
  );
}
