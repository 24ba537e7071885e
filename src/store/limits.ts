import type { Limits } from './api.ts';

export const MB = 1024 * 1024;
/** An ignored file is covered if it is text and no larger than this. */
export const IGNORED_TEXT_CAP = MB;
export const DAY = 24 * 60 * 60 * 1000;

/** SQLite holds no larger value than a billion bytes. */
export const LARGEST_FILE = 900 * MB;

export const DEFAULT_LIMITS: Limits = {
  maxFileMb: 64,
  maxHistoryMb: 1024,
  retentionDays: 30,
  maxCheckpoints: 0,
  exclude: [],
};

export function withLimits(limits: Limits, overrides: Partial<Limits> = {}): Limits {
  return {
    maxFileMb: overrides.maxFileMb ?? limits.maxFileMb,
    maxHistoryMb: overrides.maxHistoryMb ?? limits.maxHistoryMb,
    retentionDays: overrides.retentionDays ?? limits.retentionDays,
    maxCheckpoints: overrides.maxCheckpoints ?? limits.maxCheckpoints,
    exclude: overrides.exclude ?? limits.exclude,
  };
}

export function fileCap(limits: Limits): number {
  return Math.min(limits.maxFileMb * MB, LARGEST_FILE);
}
