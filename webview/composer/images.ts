// Turns a pasted or dropped picture into an attachment that the API accepts.
import { t } from '@vscode/l10n';
import type { Attachment } from '../../src/protocol/chat.ts';

const MAX_SIDE = 2000;
/** In base64 this is the protocol's limit. */
const MAX_BYTES = 3_750_000;

export async function imageAttachment(file: File): Promise<Attachment> {
  const bitmap = await createImageBitmap(file).catch((cause: unknown) => {
    throw new Error(
      t('{0} cannot be read as an image. Use PNG, JPEG, GIF or WebP, or mention the file with @.', file.name),
      { cause },
    );
  });
  const scale = Math.min(1, MAX_SIDE / Math.max(bitmap.width, bitmap.height));
  const canvas = new OffscreenCanvas(
    Math.ceil(bitmap.width * scale - 0.01),
    Math.ceil(bitmap.height * scale - 0.01),
  );
  const context = canvas.getContext('2d');
  if (context) context.imageSmoothingQuality = 'high';
  context?.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
  bitmap.close();

  // Always encoded afresh: a file's name can be wrong about its format, which the API refuses.
  for (const mediaType of ['image/png', 'image/webp', 'image/jpeg'] as const) {
    const blob = await canvas.convertToBlob({ type: mediaType, quality: 0.85 });
    if (blob.type === mediaType && blob.size <= MAX_BYTES) {
      return { kind: 'image', label: file.name, mediaType, data: await base64(blob) };
    }
  }
  throw new Error(t('{0} is too large to attach. Crop it and try again.', file.name));
}

async function base64(blob: Blob): Promise<string> {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return bytes.toBase64();
}
