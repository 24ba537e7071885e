import { readFile } from 'node:fs/promises';
import { realTarget } from '../customize/real-target.ts';
import { hasCode, UserError } from '../platform/errors.ts';
import { decodeText, encodeText, PLAIN_UTF8, type DecodedText } from '../text/encoding.ts';
import type { Buffers } from './tool.ts';

export interface UnsavedFile {
  /** The path that the editor has open, which may be a link to the file. */
  editorPath: string;
  bytes: Uint8Array;
  decoded: DecodedText;
  /** The file's encoding cannot hold the text, so the bytes are UTF-8. */
  reencoded: boolean;
}

/** The editor that holds unsaved text for this file, by whatever path it was opened. */
export function dirtyEditor(buffers: Buffers | undefined, path: string): string | undefined {
  if (buffers?.unsavedText(path) !== undefined) return path;
  return buffers?.dirtyPaths().find((dirty) => realTarget(dirty) === realTarget(path));
}

export async function unsavedFile(
  buffers: Buffers | undefined,
  path: string,
): Promise<UnsavedFile | undefined> {
  const editorPath = dirtyEditor(buffers, path);
  const text = editorPath && buffers?.unsavedText(editorPath)?.toWellFormed();
  if (editorPath === undefined || text === undefined) return undefined;
  const encodedAs = ({ encoding, bom } = PLAIN_UTF8, reencoded = false): UnsavedFile => {
    const decoded = { text, encoding, bom };
    return { editorPath, bytes: encodeText(text, decoded), decoded, reencoded };
  };
  try {
    return encodedAs(decodeText(await readFile(path)));
  } catch (error) {
    if (error instanceof UserError) return encodedAs(PLAIN_UTF8, true);
    if (hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR')) return encodedAs(PLAIN_UTF8);
    throw error;
  }
}

/** An editor's unsaved text, encoded as its file is. Text that the encoding cannot hold is kept as UTF-8. */
export async function unsavedBytes(
  buffers: Buffers | undefined,
  path: string,
): Promise<Uint8Array | undefined> {
  return (await unsavedFile(buffers, path))?.bytes;
}
