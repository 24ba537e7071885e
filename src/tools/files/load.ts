import type { Stats } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import prettyBytes from 'pretty-bytes';
import { hasCode } from '../../platform/errors.ts';
import { contentHash } from '../../platform/hash.ts';
import { ToolError, type Buffers } from '../tool.ts';
import { unsavedFile, type UnsavedFile } from '../unsaved.ts';

const MAX_FILE_BYTES = 64_000_000;

/** A file as the user sees it: with the editor's unsaved text, if there is some. */
export interface LoadedFile {
  bytes: Uint8Array;
  hash: string;
  unsaved?: UnsavedFile;
}

export async function statIfPresent(path: string): Promise<Stats | undefined> {
  try {
    return await stat(path);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

/** Resolves to nothing if there is no such file. */
export async function loadFile(path: string, buffers: Buffers | undefined): Promise<LoadedFile | undefined> {
  const stats = await statIfPresent(path);
  if (stats?.isDirectory()) {
    throw new ToolError('badParameters', `${path} is a folder. List its files with Glob.`);
  }
  if (stats && !stats.isFile()) {
    throw new ToolError('badParameters', `${path} is a device, pipe or socket, not a regular file.`);
  }
  if (stats && stats.size > MAX_FILE_BYTES) {
    throw new ToolError(
      'badParameters',
      `${path} is ${prettyBytes(stats.size)}, and file tools stop at ${prettyBytes(MAX_FILE_BYTES)}. ` +
        'Search it with Grep, or take a part of it with Bash (head, tail, sed -n).',
    );
  }
  const unsaved = await unsavedFile(buffers, path);
  const bytes = unsaved?.bytes ?? (stats && (await readFile(path)));
  return bytes && { bytes, hash: contentHash(bytes), unsaved };
}
