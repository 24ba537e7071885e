// An image that the API refuses would fail every later request of the session, so each is checked first.
import type { Base64ImageSource, ImageBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { measureImage } from '../../model/media.ts';
import { messageOf } from '../../platform/errors.ts';
import { ToolError } from '../tool.ts';

/** The API takes larger ones only while a conversation holds 20 images or fewer. */
const MAX_SIDE = 2000;
/** 5 MB as base64, the lowest limit among the API's hosts. */
const MAX_BYTES = 3_700_000;
const MAX_PIXELS_TO_DECODE = 40_000_000;

export function isImagePath(path: string): boolean {
  return /\.(?:png|jpe?g|gif|webp)$/i.test(path);
}

function block(
  mediaType: Base64ImageSource['media_type'],
  bytes: Buffer,
): ImageBlockParam & { source: Base64ImageSource } {
  return { type: 'image', source: { type: 'base64', media_type: mediaType, data: bytes.toString('base64') } };
}

async function checkedImage(bytes: Buffer): Promise<ImageBlockParam> {
  const picture = measureImage(block('image/png', bytes).source);
  if (!picture) throw new Error('it is damaged, or not PNG, JPEG, GIF or WebP');
  const { mediaType, width, height } = picture;
  if (width * height === 0 || width * height > MAX_PIXELS_TO_DECODE)
    throw new Error(`it is ${width}x${height}`);
  const fits = Math.max(width, height) <= MAX_SIDE && bytes.length <= MAX_BYTES;

  // There is no decoder for WebP here, so its container is checked and it is never scaled.
  if (mediaType === 'image/webp') {
    if (bytes.readUInt32LE(4) + 8 > bytes.length) throw new Error('it is cut short');
    if (!fits) throw new Error('it is too large a WebP');
    return block(mediaType, bytes);
  }

  const { Jimp } = await import('jimp');
  const image = await Jimp.fromBuffer(bytes);
  if (fits) return block(mediaType, bytes);
  const scale = Math.min(1, MAX_SIDE / Math.max(width, height));
  const scaled = (side: number) => Math.max(1, Math.round(side * scale));
  image.resize({ w: scaled(image.width), h: scaled(image.height) });
  if (mediaType !== 'image/jpeg') {
    const png = await image.getBuffer('image/png');
    if (png.length <= MAX_BYTES) return block('image/png', png);
  }
  const jpeg = await image.getBuffer('image/jpeg', { quality: 70 });
  if (jpeg.length > MAX_BYTES) throw new Error('it is too large even when scaled down');
  return block('image/jpeg', jpeg);
}

/** The image as the API takes it, scaled down if need be. Its type comes from its bytes, not from a name. */
export async function imageBlock(bytes: Uint8Array): Promise<ImageBlockParam> {
  try {
    return await checkedImage(Buffer.from(bytes));
  } catch (error) {
    throw new ToolError(
      'badParameters',
      `The image cannot be shown (${messageOf(error)}). A PNG or JPEG copy of at most ${MAX_SIDE} pixels a side can.`,
    );
  }
}
