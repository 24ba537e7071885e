import { realpathSync } from 'node:fs';
import path from 'node:path';
import { hasCode } from './errors.ts';

/** Whether `file` is `folder` or lies below it. */
export function isInside(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative !== '..' && !relative.startsWith(`..${path.sep}`) && !path.isAbsolute(relative);
}

/** A path as people read it: relative to its workspace folder, led by that folder's name when there are several. */
export function displayPath(roots: readonly string[], file: string): string {
  const root = roots.find((candidate) => isInside(candidate, file));
  if (root === undefined) return file;
  const relative = path.relative(roots.length > 1 ? path.dirname(root) : root, file);
  return relative.split(path.sep).join('/') || '.';
}

/** `file` with the links in its folders resolved. The last part is kept, and need not exist. */
export function withRealParent(file: string): string {
  const parent = path.dirname(file);
  if (parent === file) return file;
  try {
    return path.join(realpathSync.native(parent), path.basename(file));
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
    return path.join(withRealParent(parent), path.basename(file));
  }
}
