import fs from 'node:fs';
import { contentHash } from '../../platform/hash.ts';
import type { FileState } from '../api.ts';
import { isGone } from '../disk.ts';
import { MB } from '../limits.ts';
import { free, pack, unpack, type Chain, type Packed } from '../packing.ts';
import { ABSENT, MODE_BITS, uncovered } from '../states.ts';
import { asText, countChanges, NO_BYTES, type Counts } from '../text.ts';

/** A file that became a link or a pipe since it was seen must neither be followed nor block. */
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

const ROOM_BYTES = 2 * MB;
/** Buffers to read into, so that a snapshot does not make a tree's worth of garbage. */
const spareRooms: Buffer[] = [];

export interface ReadJob {
  path: string;
  maxBytes: number;
  /** It is ignored, and covered only if it is text. */
  textOnly: boolean;
  /** Its last recorded version. */
  previous: Chain;
  counted: boolean;
}

export interface ReadResult {
  state: FileState;
  packed?: Packed;
  counts?: Counts;
}

/** A resizable buffer goes back to the system when it is freed. The allocator would keep an ordinary one. */
function ownPages(size: number): Buffer {
  return Buffer.from(new ArrayBuffer(size, { maxByteLength: size }), 0, size);
}

/** A regular file's bytes, or else the state that stands in for them. They go into `room` if they fit. */
export function readFile(
  file: string,
  maxBytes: number,
  room?: Buffer,
): { bytes: Buffer; mode: number } | FileState {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, READ_FLAGS);
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) return uncovered('special');
    if (stats.size > maxBytes) return uncovered('tooLarge');
    const bytes = room && stats.size <= room.length ? room.subarray(0, stats.size) : ownPages(stats.size);
    let length = 0;
    for (let read = -1; read !== 0 && length < bytes.length; length += read) {
      read = fs.readSync(descriptor, bytes, length, bytes.length - length, length);
    }
    return { bytes: bytes.subarray(0, length), mode: stats.mode & MODE_BITS };
  } catch (error) {
    return isGone(error) ? ABSENT : uncovered('unreadable');
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

export function readLink(file: string): FileState {
  try {
    const target = fs.readlinkSync(file);
    return target.includes('\uFFFD') ? uncovered('special') : { type: 'link', target };
  } catch (error) {
    return isGone(error) ? ABSENT : uncovered('unreadable');
  }
}

/** Reads, hashes, compresses and counts: all the work on one file that needs no database. */
async function readForStore(job: ReadJob, room: Buffer): Promise<ReadResult> {
  const file = readFile(job.path, job.maxBytes, room);
  if (!('bytes' in file)) return { state: file };
  const result = await prepare(job, file);
  const spent = [file.bytes, ...job.previous.map((link) => link.data)];
  if (result.packed) {
    spent.push(result.packed.data);
    // It may be a view of the room, or of a larger buffer that it would keep alive.
    result.packed.data = new Uint8Array(result.packed.data);
  }
  for (const bytes of spent) if (bytes.buffer !== room.buffer) free(bytes);
  return result;
}

async function prepare(job: ReadJob, { bytes, mode }: { bytes: Buffer; mode: number }): Promise<ReadResult> {
  if (job.textOnly && !(await asText(bytes))) return { state: uncovered('ignored') };
  const hash = contentHash(bytes);
  const state: FileState = { type: 'file', hash, size: bytes.length, mode };
  if (job.previous.at(-1)?.hash === hash) return { state };
  const links = new Map<number, Buffer>();
  const previous = unpack(job.previous, links);
  const before = job.previous.length === 0 ? NO_BYTES : previous?.bytes;
  const counts = job.counted && before ? await countChanges(before, bytes) : undefined;
  const packed = pack(bytes, hash, previous);
  for (const version of links.values()) free(version);
  return { state, counts, packed };
}

export async function readBatch(jobs: ReadJob[]): Promise<ReadResult[]> {
  const results: ReadResult[] = [];
  const room = spareRooms.pop() ?? Buffer.allocUnsafeSlow(ROOM_BYTES);
  for (const job of jobs) results.push(await readForStore(job, room));
  spareRooms.push(room);
  return results;
}
