import os from 'node:os';
import path from 'node:path';
import { tryLstat, tryRealPath } from '../disk.ts';
import { MB } from '../limits.ts';
import { prefixOf } from '../states.ts';
import { fileCount, type Listing, type Size } from './listings.ts';
import { readIgnoreFile, rootOf } from './rules.ts';

const MAX_FILES = 500_000;
const MAX_BYTES = 5 * 1024 * MB;
/** A home directory is refused whatever its size, so it is only sampled, to have folders to name. */
const SAMPLED_FILES = 20_000;
const NAMED_FOLDERS = 5;
const RECHECK_MS = 60 * 60 * 1000;

/** Why the workspace is not scanned. */
export interface Overflow {
  reason: 'home' | 'root' | 'files' | 'bytes';
  largest: string[];
  time: number;
  /** What the verdict rests on. Finding it out again is slow, so it stands for an hour unless this changes. */
  basis: string;
}

/** Excluding something is how the user says that they do mean to cover such a folder. */
function unsuitable(roots: string[], exclude: string[]): 'home' | 'root' | undefined {
  if (exclude.length > 0) return undefined;
  if (roots.some((root) => path.dirname(root) === root)) return 'root';
  return roots.includes(tryRealPath(os.homedir()) ?? '') ? 'home' : undefined;
}

export function sizeLimit(roots: string[], exclude: string[]) {
  const place = unsuitable(roots, exclude);
  return {
    shouldStop: ({ files, bytes }: Size) => files > (place ? SAMPLED_FILES : MAX_FILES) || bytes > MAX_BYTES,
    reason: ({ files, bytes }: Size): Overflow['reason'] | undefined => {
      if (place) return place;
      if (files > MAX_FILES) return 'files';
      return bytes > MAX_BYTES ? 'bytes' : undefined;
    },
  };
}

function basisOf(roots: string[], settings: string, largest: string[]): string {
  return JSON.stringify([
    settings,
    roots.map(readIgnoreFile),
    largest.map((folder) => tryLstat(folder)?.mtimeMs),
  ]);
}

export function stillOverflows(overflow: Overflow, roots: string[], settings: string): boolean {
  return (
    Date.now() - overflow.time < RECHECK_MS && overflow.basis === basisOf(roots, settings, overflow.largest)
  );
}

export function overflowOf(
  reason: Overflow['reason'],
  listings: Iterable<Listing>,
  roots: string[],
  settings: string,
): Overflow {
  const shares = new Map<string, number>();
  for (const listing of listings) {
    const root = rootOf(listing.path, roots);
    if (root === undefined || root === listing.path) continue;
    const [name = ''] = listing.path.slice(prefixOf(root).length).split(path.sep);
    const folder = prefixOf(root) + name;
    shares.set(
      folder,
      (shares.get(folder) ?? 0) + fileCount(listing) / MAX_FILES + listing.bytes / MAX_BYTES,
    );
  }
  const ranked = [...shares].toSorted((a, b) => b[1] - a[1]);
  const largest = ranked.slice(0, NAMED_FOLDERS).map(([folder]) => folder);
  return { reason, largest, time: Date.now(), basis: basisOf(roots, settings, largest) };
}
