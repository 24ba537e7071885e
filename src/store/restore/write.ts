// The only code that writes to the workspace.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { hasCode } from '../../platform/errors.ts';
import type { FileState } from '../api.ts';
import { tryLstat, tryUnlink } from '../disk.ts';
import { temporaryName } from '../scan/rules.ts';
import { look, type Sighting } from '../scan/sighting.ts';
import { ancestorsOf, isSaved } from '../states.ts';
import type { Difference } from '../stats.ts';

const OWNER_ALL = 0o700;
const OWNER_WRITE = 0o200;
/** As many as Node has threads for file work. */
const LANES = 4;
/** Windows refuses to replace a file while a scanner or indexer has it open, which is rarely for long. */
const LOCKED_RETRIES = process.platform === 'win32' ? 8 : 0;

export interface Write extends Difference {
  /** Names its temporary file. */
  index: number;
}

export interface Writing {
  token: string;
  /** Hands over the new bytes of each file, and fails unless both those and the bytes they replace are in the store. */
  readVersions(writes: Write[], deliver: (write: Write, bytes: Uint8Array) => void): Promise<void>;
  /** Each path as it was when its present bytes were saved. */
  saved: Map<string, Sighting>;
}

/**
 * Prepares every new file beside its place, and only then moves them in: a damaged version, a full disk or a folder
 * that refuses stops it before anything has changed. Renaming also leaves other hard links to a file as they are.
 */
export async function perform(writes: Write[], writing: Writing): Promise<void> {
  const outerFirst = writes.toSorted((a, b) => a.path.length - b.path.length);
  const innerFirst = outerFirst.toReversed();
  const newFolders = new Set(
    writes.filter(({ before }) => before.type !== 'directory').map((write) => write.path),
  );
  const staged = new Map<Write, string>();

  for (const { path: folder, before } of outerFirst) {
    if (before.type === 'directory' && ~before.mode & OWNER_ALL)
      fs.chmodSync(folder, before.mode | OWNER_ALL);
  }
  const placeFor = (write: Write) => {
    const folder = [...ancestorsOf(write.path)].find((ancestor) => !newFolders.has(ancestor)) ?? '';
    const temporary = path.join(folder, temporaryName(writing.token, write.index));
    staged.set(write, temporary);
    return temporary;
  };
  for (const write of writes)
    if (write.after.type === 'link') fs.symlinkSync(write.after.target, placeFor(write));
  await writing.readVersions(writes, (write, bytes) => stageFile(write, placeFor(write), bytes));
  const cleared = innerFirst.filter(needsClearing);
  await inParallel(
    cleared.filter(({ before }) => before.type !== 'directory'),
    (write) => {
      requireUnchanged(write.path, writing.saved.get(write.path));
      return fs.promises.unlink(write.path);
    },
  );
  for (const write of cleared)
    if (write.before.type === 'directory') await patiently(() => removeFolder(write));
  for (const { path: folder, before, after } of outerFirst) {
    if (after.type === 'directory' && before.type !== 'directory') fs.mkdirSync(folder, OWNER_ALL);
  }
  await inParallel([...staged], ([write, temporary]) => {
    requireUnchanged(write.path, needsClearing(write) ? undefined : writing.saved.get(write.path));
    return fs.promises.rename(temporary, write.path);
  });
  for (const { path: folder, after } of innerFirst)
    if (after.type === 'directory') fs.chmodSync(folder, after.mode);
}

/** Whether what is there must go first, rather than being renamed over. */
export function needsClearing({ before, after }: { before: FileState; after: FileState }): boolean {
  // Windows does not rename over a read-only file.
  if (process.platform === 'win32' && before.type === 'file' && !(before.mode & OWNER_WRITE)) return true;
  return (
    isSaved(before) &&
    (after.type === 'absent' || (before.type === 'directory') !== (after.type === 'directory'))
  );
}

function stageFile({ path: file, before, after }: Write, temporary: string, bytes: Uint8Array): void {
  const descriptor = fs.openSync(temporary, 'wx', 0o600);
  try {
    fs.writeFileSync(descriptor, bytes);
    keepOwner(
      descriptor,
      tryLstat(before.type === 'file' ? file : path.dirname(temporary)),
      before.type === 'file',
    );
    if ('mode' in after) fs.fchmodSync(descriptor, after.mode);
  } catch (error) {
    // Some file systems, such as FAT and network shares, have no modes to set.
    if (!(hasCode(error, 'EPERM', 'ENOTSUP') && (error as NodeJS.ErrnoException).syscall === 'fchmod'))
      throw error;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Matters to root in a container, whose files would otherwise be locked against the workspace's owner. */
function keepOwner(descriptor: number, model: fs.Stats | undefined, replacing: boolean): void {
  const uid = process.getuid?.();
  if (!model || uid === undefined || (model.uid === uid && model.gid === process.getgid?.())) return;
  if (uid !== 0 && !replacing) return;
  try {
    fs.fchownSync(descriptor, uid === 0 ? model.uid : uid, model.gid);
  } catch (error) {
    if (!hasCode(error, 'EPERM', 'EINVAL', 'ENOTSUP')) throw error;
  }
}

function removeFolder({ path: file, before, after }: Write): void {
  try {
    fs.rmdirSync(file);
  } catch (error) {
    if (after.type !== 'absent' || !hasCode(error, 'ENOTEMPTY', 'EEXIST')) throw error;
    if ('mode' in before) fs.chmodSync(file, before.mode);
  }
}

/** The last look before bytes are replaced. Not by ctime, which replacing another hard link to the file moves. */
function requireUnchanged(file: string, saved: Sighting | undefined): void {
  const now = tryLstat(file);
  const unchanged =
    !saved || saved.kind === 'absent'
      ? !now && look(path.dirname(file)).kind === 'directory'
      : now?.ino === saved.inode && now.size === saved.size && now.mtimeMs === saved.mtime;
  if (!unchanged) throw new Error(`${file} changed during the restore`);
}

/** Replacing a file waits for the disk, and those waits can overlap. After a failure, it ends when all is still. */
async function inParallel<T>(items: T[], action: (item: T) => Promise<void>): Promise<void> {
  const waiting = items.toReversed();
  const lane = async () => {
    try {
      for (let item = waiting.pop(); item; item = waiting.pop())
        await patiently(action.bind(undefined, item));
    } finally {
      waiting.length = 0;
    }
  };
  for (const result of await Promise.allSettled(Array.from({ length: LANES }, lane))) {
    if (result.status === 'rejected') throw result.reason;
  }
}

async function patiently(action: () => void | Promise<void>): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (attempt >= LOCKED_RETRIES || !hasCode(error, 'EPERM', 'EBUSY', 'EACCES')) throw error;
      await setTimeout(10 * 2 ** attempt);
    }
  }
}

/** Removes what an interrupted `perform` of these writes, in either direction, may have left. */
export function sweepTemporaries(writes: Write[], token: string): void {
  const planned = new Set(writes.map((write) => write.path));
  for (const write of writes) {
    for (const folder of ancestorsOf(write.path)) {
      const temporary = path.join(folder, temporaryName(token, write.index));
      if (tryUnlink(temporary) || !planned.has(folder)) break;
    }
  }
}
