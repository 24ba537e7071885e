import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export const root = resolve(import.meta.dirname, '..', '..');

/** Holds the programs that the scripts fetch. All clones share it. */
export function cacheFolder() {
  return (
    process.env.MULLIGAN_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'mulligan')
  );
}
