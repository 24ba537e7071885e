import fs from 'node:fs';
import { contentHash } from '../../platform/hash.ts';
import type { FileState } from '../api.ts';
import { isGone } from '../disk.ts';
import { pack, unpack, type Chain, type Packed } from '../packing.ts';
import { ABSENT, MODE_BITS, uncovered } from '../states.ts';
import { asText, countChanges, NO_BYTES, type Counts } from '../text.ts';

/** A file that became a link or a pipe since it was seen must neither be followed nor block. */
const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;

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

/** A regular file's bytes, or else the state that stands in for them. */
export function readFile(file: string, maxBytes: number): { bytes: Buffer; mode: number } | FileState {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, READ_FLAGS);
    const stats = fs.fstatSync(descriptor);
    if (!stats.isFile()) return uncovered('special');
    if (stats.size > maxBytes) return uncovered('tooLarge');
    const bytes = Buffer.allocUnsafeSlow(stats.size);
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
export async function readForStore(job: ReadJob): Promise<ReadResult> {
  const file = readFile(job.path, job.maxBytes);
  if (!('bytes' in file)) return { state: file };
  const { bytes, mode } = file;
  if (job.textOnly && !(await asText(bytes))) return { state: uncovered('ignored') };
  const hash = contentHash(bytes);
  const state: FileState = { type: 'file', hash, size: bytes.length, mode };
  if (job.previous.at(-1)?.hash === hash) return { state };
  const previous = unpack(job.previous);
  const before = job.previous.length === 0 ? NO_BYTES : previous?.bytes;
  const counts = job.counted && before ? await countChanges(before, bytes) : undefined;
  return { state, counts, packed: pack(bytes, hash, previous) };
}

export async function readBatch(jobs: ReadJob[]): Promise<ReadResult[]> {
  const results: ReadResult[] = [];
  for (const job of jobs) {
    const result = await readForStore(job);
    // A view keeps its whole buffer alive, and sending it to another thread would copy all of that.
    if (result.packed?.compressed) result.packed.data = new Uint8Array(result.packed.data);
    results.push(result);
  }
  return results;
}
