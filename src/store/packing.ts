// How one version of a file is turned into the bytes that are stored. Pure, so that any thread can do it.
import { isMarkedAsUntransferable } from 'node:worker_threads';
import zlib from 'node:zlib';
import { applyDelta, createDelta, getDeltaTargetSize } from 'fossil-delta';
import { contentHash } from '../platform/hash.ts';
import { commonEnds } from '../text/lines.ts';
import { LARGEST_FILE, MB } from './limits.ts';

/** A whole version, or with a `base` a delta from that one. `serial` counts the versions since the whole one. */
export interface Packed {
  hash: string;
  base: number | null;
  serial: number;
  compressed: number;
  data: Uint8Array;
}

/** A stored version with those that it is built on, the whole one first. */
export type Chain = (Packed & { id: number })[];

/** A version's bases are found by clearing the low bits of its serial, so no chain has more than ten deltas. */
const MAX_SERIAL = 1023;
const SMALLEST_COMPRESSED = 96;
const LARGEST_MATCHED = MB;
const SMALLEST_MATCHED = 64;
const DELTA_HEADER = 9;
const LIKELY_EXPANSION = 6;
const LARGEST_CHUNK = 65 * MB;

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** Frees bytes that nothing else shares. Left to the collector, a snapshot's buffers cost time and much memory. */
export function free(bytes: Uint8Array): void {
  const buffer = bytes.buffer as ArrayBuffer;
  if (!buffer.detached && !isPooled(bytes)) buffer.transfer(0);
}

/** The same bytes, in a buffer that can be moved to another thread and freed there. */
export function unshared(bytes: Uint8Array): Uint8Array {
  return isPooled(bytes) ? new Uint8Array(bytes) : bytes;
}

/** Node cuts small buffers from a pool, which it marks. A copy of the pool in another thread has no mark. */
function isPooled({ buffer }: Uint8Array): boolean {
  return isMarkedAsUntransferable(buffer);
}

export function compress(bytes: Uint8Array): Pick<Packed, 'compressed' | 'data'> {
  if (bytes.length >= SMALLEST_COMPRESSED) {
    const data = zlib.brotliCompressSync(bytes, {
      chunkSize: Math.min((bytes.length >> 1) + 64, MB),
      params: { [zlib.constants.BROTLI_PARAM_QUALITY]: 1 },
    });
    if (data.length < bytes.length) return { compressed: 1, data };
  }
  return { compressed: 0, data: bytes };
}

export function expand({ compressed, data }: Pick<Packed, 'compressed' | 'data'>): Buffer {
  if (!compressed) return asBuffer(data);
  // Output that fits in one chunk is not copied, and the part of a chunk that is never written costs no memory.
  const chunkSize = Math.min(data.length * LIKELY_EXPANSION + zlib.constants.Z_DEFAULT_CHUNK, LARGEST_CHUNK);
  return zlib.brotliDecompressSync(data, { chunkSize, maxOutputLength: LARGEST_FILE });
}

/** The ends that both share are only counted, which makes the delta of a small edit to a large file cheap. */
export function makeDelta(base: Buffer, bytes: Buffer): Buffer {
  const { prefix, suffix } = commonEnds(base, bytes);
  const old = base.subarray(prefix, base.length - suffix);
  const fresh = bytes.subarray(prefix, bytes.length - suffix);
  const matched =
    Math.min(old.length, fresh.length) >= SMALLEST_MATCHED &&
    Math.max(old.length, fresh.length) <= LARGEST_MATCHED;
  const header = Buffer.alloc(DELTA_HEADER);
  header.writeUInt32LE(prefix, 0);
  header.writeUInt32LE(suffix, 4);
  header.writeUInt8(Number(matched), 8);
  return Buffer.concat([header, matched ? createDelta<Uint8Array>(old, fresh) : fresh]);
}

export function fromDelta(base: Buffer, delta: Buffer): Buffer {
  const prefix = delta.readUInt32LE(0);
  const end = base.length - delta.readUInt32LE(4);
  const body = delta.subarray(DELTA_HEADER);
  const matched = delta.readUInt8(8) === 1;
  if (matched && getDeltaTargetSize(body) > LARGEST_MATCHED) throw new Error('a delta is too large');
  const middle = matched
    ? applyDelta<Uint8Array>(base.subarray(prefix, end), body, { verifyChecksum: false })
    : body;
  return Buffer.concat([base.subarray(0, prefix), middle, base.subarray(end)]);
}

export interface Unpacked {
  bytes: Buffer;
  /** What the version after this one is to be a delta from, and the serial that it gets. */
  next: { serial: number; base: number; baseBytes: Buffer };
}

/** The last version of a chain, or nothing if any link is missing or damaged. `links` keeps each by its id. */
export function unpack(chain: Chain, links = new Map<number, Buffer>()): Unpacked | undefined {
  const [whole, ...deltas] = chain;
  const last = chain.at(-1);
  if (!whole || !last || whole.base !== null) return undefined;
  const serial = last.serial + 1;
  try {
    let bytes = links.get(whole.id) ?? expand(whole);
    links.set(whole.id, bytes);
    let next = { serial, base: whole.id, baseBytes: bytes };
    for (const delta of deltas) {
      bytes = links.get(delta.id) ?? fromDelta(bytes, expand(delta));
      links.set(delta.id, bytes);
      if (delta.serial <= (serial & last.serial)) next = { serial, base: delta.id, baseBytes: bytes };
    }
    return contentHash(bytes) === last.hash ? { bytes, next } : undefined;
  } catch {
    return undefined;
  }
}

export interface UnpackedPair {
  hasBefore: boolean;
  after?: Uint8Array;
}

/** Checks two versions of one file, for the price of one where they share their bases, and keeps only the second. */
export function unpackPair(before: Chain, after: Chain): UnpackedPair {
  const links = new Map<number, Buffer>();
  const hasBefore = unpack(before, links) !== undefined;
  const wanted = unpack(after, links)?.bytes;
  for (const bytes of links.values()) if (bytes !== wanted) free(bytes);
  return { hasBefore, after: wanted && unshared(wanted) };
}

export function pack(bytes: Buffer, hash: string, previous?: Unpacked): Packed {
  const next = previous?.next;
  // A file that shrank a lot is stored whole, or it would keep its large base from being pruned.
  if (next && next.serial <= MAX_SERIAL && bytes.length * 2 >= next.baseBytes.length) {
    const delta = makeDelta(next.baseBytes, bytes);
    if (delta.length * 2 < bytes.length)
      return { hash, base: next.base, serial: next.serial, ...compress(delta) };
    free(delta);
  }
  return { hash, base: null, serial: 0, ...compress(bytes) };
}
