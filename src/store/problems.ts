import { hasCode, messageOf } from '../platform/errors.ts';

/** Failures that the user can act on. Workers have no translations, so they send these and the caller words them. */
export type Problem =
  | { code: 'newer' | 'damaged' | 'missing' | 'diskFull' | 'holdsWorkspace'; directory: string }
  | { code: 'unusable'; directory: string; cause: string }
  | { code: 'pruned' | 'planExpired' | 'staleContent' | 'newerBundle' | 'fewerRoots' }
  | { code: 'contentGone' | 'contentDamaged'; path: string }
  | { code: 'unsettled'; paths: string[] }
  | { code: 'badBundle'; cause: string }
  | { code: 'restoreFailed'; cause: string; changed: string[] };

export class StoreProblem extends Error {
  readonly problem: Problem;

  constructor(problem: Problem) {
    super(JSON.stringify(problem));
    this.problem = problem;
  }
}

const SQLITE_CODES = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, notDatabase: 26 };

export function isSqliteError(error: unknown, ...names: (keyof typeof SQLITE_CODES)[]): boolean {
  if (!(error instanceof Error && 'errcode' in error)) return false;
  return names.some((name) => SQLITE_CODES[name] === (Number(error.errcode) & 0xff));
}

const SHARED_MEMORY_CANNOT_GROW = 4874;

export function isDiskFull(error: unknown): boolean {
  const atOpen = error instanceof Error && 'errcode' in error && error.errcode === SHARED_MEMORY_CANNOT_GROW;
  return atOpen || isSqliteError(error, 'full') || hasCode(error, 'ENOSPC', 'EDQUOT');
}

/** What an error of the store in `directory` means to the user, unless it is a defect. */
export function problemOf(error: unknown, directory: string): Problem | undefined {
  if (error instanceof StoreProblem) return error.problem;
  if (isSqliteError(error, 'corrupt', 'notDatabase')) return { code: 'damaged', directory };
  if (isDiskFull(error)) return { code: 'diskFull', directory };
  const unusable =
    isSqliteError(error, 'busy', 'readOnly', 'io', 'cannotOpen') ||
    hasCode(error, 'EACCES', 'EPERM', 'EROFS', 'ENOTDIR', 'EEXIST');
  return unusable ? { code: 'unusable', directory, cause: messageOf(error) } : undefined;
}
