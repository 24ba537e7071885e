import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { displayPath, isInside } from '../../platform/paths.ts';

export const PathInput = z
  .string()
  .min(1)
  .refine((value) => !value.includes('\0'), 'A path cannot hold a NUL character');

export function resolvePath(cwd: string, given: string): string {
  return path.resolve(cwd, given.replace(/^~(?=$|[/\\])/, homedir));
}

/** A path as the user reads it on a card. */
export function pathLabel(given: string, roots: readonly string[]): string {
  return path.isAbsolute(given) ? displayPath(roots, given) : given;
}

/** A path that the model can hand back as it is. */
export function pathForModel(cwd: string, file: string): string {
  return isInside(cwd, file) ? path.relative(cwd, file) || '.' : file;
}
