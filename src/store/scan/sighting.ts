import type fs from 'node:fs';
import path from 'node:path';
import { lstat, tryLstat, tryRealPath } from '../disk.ts';
import { ancestorsOf, MODE_BITS } from '../states.ts';
import { FOLDS_CASE, type Verdict } from './rules.ts';

/** What `lstat` says of a path, before its content is read. */
export interface Sighting {
  path: string;
  kind: 'absent' | 'file' | 'link' | 'directory' | 'special' | 'unreadable';
  /** `hidden` lies in a folder that is not covered. A directory may be `unreadable`, or as covered as it was. */
  verdict: Verdict | 'hidden' | 'unreadable' | 'unchanged';
  mode: number;
  size: number;
  mtime: number;
  inode: number;
  /** For a path that is gone, that of the nearest folder above it. */
  ctime: number;
  /** Where its stamp is kept, so that it can be withdrawn if the file then cannot be read. */
  stamps?: Float64Array;
  slot?: number;
}

function kindOf(stats: fs.Stats): Sighting['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'directory';
  return stats.isSymbolicLink() ? 'link' : 'special';
}

export function sightingOf(file: string, stats: fs.Stats, verdict: Sighting['verdict']): Sighting {
  const { size, mtimeMs: mtime, ctimeMs: ctime, ino: inode } = stats;
  return {
    path: file,
    kind: kindOf(stats),
    verdict,
    mode: stats.mode & MODE_BITS,
    size,
    mtime,
    ctime,
    inode,
    stamps: undefined,
    slot: undefined,
  };
}

export function blankSighting(file: string, kind: 'absent' | 'unreadable' | 'special', ctime = 0): Sighting {
  return { path: file, kind, verdict: 'covered', mode: 0, size: 0, mtime: 0, inode: 0, ctime };
}

function isReal(file: string, realFolders: Set<string>): boolean {
  if (realFolders.has(file)) return true;
  // Resolving a path looks at every folder in it, which is wasted where the parent is known.
  const real =
    !FOLDS_CASE && realFolders.has(path.dirname(file))
      ? !tryLstat(file)?.isSymbolicLink()
      : (tryRealPath(file) ?? file) === file;
  if (real)
    for (let known = file; !realFolders.has(known); known = path.dirname(known)) realFolders.add(known);
  return real;
}

/**
 * Looks at one path. What can only be reached through a link, or under another spelling, is not at that path.
 * Looks that follow one another at once can share `realFolders`.
 */
export function look(file: string, realFolders = new Set<string>()): Sighting {
  let stats;
  try {
    stats = lstat(file);
  } catch {
    return blankSighting(file, 'unreadable');
  }
  const real = FOLDS_CASE && !stats?.isSymbolicLink() ? file : path.dirname(file);
  if (stats && isReal(real, realFolders)) return sightingOf(file, stats, 'covered');
  for (const folder of ancestorsOf(file)) {
    const ctime = tryLstat(folder)?.ctimeMs;
    if (ctime !== undefined) return blankSighting(file, 'absent', ctime);
  }
  return blankSighting(file, 'absent');
}
