// A stamp is what `lstat` says of a path. While it stays the same, so does the path.
import fs from 'node:fs';
import { prefixOf } from '../states.ts';

export const STAMP_LENGTH = 5;

const QUIET = { throwIfNoEntry: false } as const;
/** Timestamps come from a clock that ticks this slowly, at worst, where they have fractions of a second. */
const FINE_TICK_MS = 25;
const COARSE_TICK_MS = 2100;

export function stampMatches(stamps: Float64Array, slot: number, stats: fs.Stats | undefined): boolean {
  const at = slot * STAMP_LENGTH;
  return (
    stats !== undefined &&
    stamps[at] === stats.ctimeMs &&
    stamps[at + 1] === stats.mtimeMs &&
    stamps[at + 2] === stats.size &&
    stamps[at + 3] === stats.ino &&
    stamps[at + 4] === stats.mode
  );
}

/** A path that changed within a tick of `lookedAt` can change again and keep its times, so they prove nothing. */
export function isTooRecent(ctime: number, mtime: number, lookedAt: number): boolean {
  const tick = ctime % 10 === 0 ? COARSE_TICK_MS : FINE_TICK_MS;
  return ctime > lookedAt - tick || Math.abs(mtime - lookedAt) < tick;
}

export function writeStamp(stamps: Float64Array, slot: number, stats: fs.Stats, lookedAt: number): void {
  const at = slot * STAMP_LENGTH;
  stamps[at] = isTooRecent(stats.ctimeMs, stats.mtimeMs, lookedAt) ? NaN : stats.ctimeMs;
  stamps[at + 1] = stats.mtimeMs;
  stamps[at + 2] = stats.size;
  stamps[at + 3] = stats.ino;
  stamps[at + 4] = stats.mode;
}

export function distrust(stamps: Float64Array, slot: number): void {
  stamps[slot * STAMP_LENGTH] = NaN;
}

/** A folder and its files. Slot 0 of the stamps is the folder's own. */
export interface Watched {
  id: number;
  path: string;
  /** Joined by slashes: one string is far cheaper to load and to send than thousands. */
  files: string;
  stamps: Float64Array;
  /** The path of each slot, made on first use. */
  paths?: string[];
}

export function namesOf(joined: string): string[] {
  return joined === '' ? [] : joined.split('/');
}

export function pathsOf(folder: Watched): string[] {
  const prefix = prefixOf(folder.path);
  return (folder.paths ??= [folder.path, ...namesOf(folder.files).map((name) => prefix + name)]);
}

function isUnchanged(folder: Watched): boolean {
  const { stamps } = folder;
  try {
    return pathsOf(folder).every((file, slot) => stampMatches(stamps, slot, fs.lstatSync(file, QUIET)));
  } catch {
    return false;
  }
}

const FOUND = { nothing: 0, taken: 1, unchanged: 2, changed: 3 };

/** What the threads of one sweep share: what was found for each id. */
export function newBoard(largestId: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer((largestId + 1) * Int32Array.BYTES_PER_ELEMENT));
}

/**
 * Checks folders until the board has none left. Each thread starts at its own `share` of the way through, so it
 * meets much the same folders every time and has their paths ready.
 */
export function sweep(board: Int32Array, folders: ReadonlyMap<number, Watched>, share: number): void {
  const start = Math.floor(board.length * share);
  for (let step = 0; step < board.length; step++) {
    const id = (start + step) % board.length;
    if (Atomics.compareExchange(board, id, FOUND.nothing, FOUND.taken) !== FOUND.nothing) continue;
    const folder = folders.get(id);
    if (folder) Atomics.store(board, id, isUnchanged(folder) ? FOUND.unchanged : FOUND.changed);
  }
}

/** A folder that another thread has taken but not finished is checked again, so nobody ever waits for a helper. */
export function changedOn<Folder extends Watched>(
  board: Int32Array,
  folders: ReadonlyMap<number, Folder>,
): Folder[] {
  const changed: Folder[] = [];
  for (let id = 0; id < board.length; id++) {
    const found = Atomics.load(board, id);
    const folder = found === FOUND.unchanged ? undefined : folders.get(id);
    if (folder && (found === FOUND.changed || !isUnchanged(folder))) changed.push(folder);
  }
  return changed;
}
