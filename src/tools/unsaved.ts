import { readFile } from 'node:fs/promises';
import { hasCode, UserError } from '../platform/errors.ts';
import { decodeText, encodeText, PLAIN_UTF8 } from '../text/encoding.ts';
import type { Buffers } from './tool.ts';

/** An editor's unsaved text, encoded as its file is. Text that the encoding cannot hold is kept as UTF-8. */
export async function unsavedBytes(
  buffers: Buffers | undefined,
  path: string,
): Promise<Uint8Array | undefined> {
  const text = buffers?.unsavedText(path)?.toWellFormed();
  if (text === undefined) return undefined;
  try {
    return encodeText(text, decodeText(await readFile(path)) ?? PLAIN_UTF8);
  } catch (error) {
    if (!(error instanceof UserError) && !hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) throw error;
    return encodeText(text, PLAIN_UTF8);
  }
}
