import { readlinkSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { hasCode } from '../../platform/errors.ts';
import { displayPath, isInside, withRealParent } from '../../platform/paths.ts';

export const PathInput = z
  .string()
  .min(1)
  .refine((value) => !value.includes('\0'), 'A path cannot hold a NUL character');

export function resolvePath(cwd: string, given: string): string {
  return path.resolve(cwd, given.replace(/^~(?=$|[/\\])/, homedir));
}

/** The file that a write to `file` would reach. It need not exist, and neither need a link's target. */
export function realTarget(file: string): string {
  try {
    return realpathSync.native(file);
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
  }
  const last = withRealParent(file);
  try {
    return realTarget(path.resolve(path.dirname(last), readlinkSync(last)));
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
    return last;
  }
}

/** A path as the user reads it on a card. */
export function pathLabel(given: string, roots: readonly string[]): string {
  return path.isAbsolute(given) ? displayPath(roots, given) : given;
}

/** A path that the model can hand back as it is. */
export function pathForModel(cwd: string, file: string): string {
  return isInside(cwd, file) ? path.relative(cwd, file) || '.' : file;
}
