import fs from 'node:fs';
import { hasCode } from '../platform/errors.ts';

const QUIET = { throwIfNoEntry: false } as const;

export function isGone(error: unknown): boolean {
  return hasCode(error, 'ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG');
}

/** Nothing if the path does not exist. */
export function lstat(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, QUIET);
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

/** Like `lstat`, where a path that cannot be reached is as good as none. */
export function tryLstat(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, QUIET);
  } catch {
    return undefined;
  }
}

/** Gives whether it was there, and could be removed. */
export function tryUnlink(file: string): boolean {
  try {
    fs.unlinkSync(file);
    return true;
  } catch {
    return false;
  }
}

/** With links resolved and, where the file system folds case, spelled as it is on disk. */
export function tryRealPath(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

/** The text of a small settings file; empty unless it is a regular file that can be read. */
export function readSettingsFile(file: string): string {
  try {
    return fs.statSync(file, QUIET)?.isFile() ? fs.readFileSync(file, 'utf8') : '';
  } catch {
    return '';
  }
}
