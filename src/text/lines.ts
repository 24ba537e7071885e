import { diffArrays } from 'diff';

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
/** Past this many edits the exact diff turns quadratic, and lines are matched whatever their order. */
const MAX_EDITS = 300;
const MAX_DIFFED_BYTES = 1 << 20;

export interface LineCounts {
  added: number;
  removed: number;
}

/** Lines with their endings, so that joining them gives the text back. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}

/** How many bytes two buffers share at their start and, apart from those, at their end. */
export function commonEnds(a: Buffer, b: Buffer): { prefix: number; suffix: number } {
  const shortest = Math.min(a.length, b.length);
  const prefix = longestMatch(shortest, (from, to) => a.compare(b, from, to, from, to) === 0);
  const suffix = longestMatch(
    shortest - prefix,
    (from, to) => a.compare(b, b.length - to, b.length - from, a.length - to, a.length - from) === 0,
  );
  return { prefix, suffix };
}

function longestMatch(limit: number, matches: (from: number, to: number) => boolean): number {
  let low = 0;
  let high = limit;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (matches(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Lines added and removed between two texts in an encoding that extends ASCII. */
export function countLineChanges(before: Buffer, after: Buffer): LineCounts {
  const ending = before.includes(LINE_FEED) || after.includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
  const { prefix, suffix } = commonEnds(before, after);
  const start = prefix === 0 ? 0 : before.lastIndexOf(ending, prefix - 1) + 1;
  const lineEnd = before.indexOf(ending, before.length - suffix);
  const tail = lineEnd < 0 ? 0 : before.length - lineEnd - 1;
  const old = before.subarray(start, before.length - tail);
  const fresh = after.subarray(start, after.length - tail);
  if (old.length === 0 || fresh.length === 0)
    return { added: countLines(fresh, ending), removed: countLines(old, ending) };
  const oldLines = hashLines(old, ending);
  const freshLines = hashLines(fresh, ending);
  const inOrder =
    old.length + fresh.length <= MAX_DIFFED_BYTES ? keptInOrder(oldLines, freshLines) : undefined;
  const kept = inOrder ?? keptInAnyOrder(oldLines, freshLines);
  return { added: freshLines.length - kept, removed: oldLines.length - kept };
}

function countLines(bytes: Buffer, ending: number): number {
  let lines = Number(bytes.length > 0);
  for (let index = bytes.length - 2; index >= 0; index--) if (bytes[index] === ending) lines++;
  return lines;
}

/** FNV-1a of each line: numbers compare faster than strings, and a huge file makes no garbage. */
function hashLines(bytes: Buffer, ending: number): Int32Array {
  const seed = 0x811c9dc5 | 0;
  const hashes = new Int32Array(countLines(bytes, ending));
  let line = 0;
  let hash = seed;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index] ?? 0;
    hash = Math.imul(hash ^ byte, 0x01000193);
    if (byte === ending || index === bytes.length - 1) {
      hashes[line++] = hash;
      hash = seed;
    }
  }
  return hashes;
}

function keptInOrder(before: Int32Array, after: Int32Array): number | undefined {
  const inBefore = new Set(before);
  const inAfter = new Set(after);
  const parts = diffArrays(
    [...before].filter((line) => inAfter.has(line)),
    [...after].filter((line) => inBefore.has(line)),
    { maxEditLength: MAX_EDITS },
  );
  return parts?.reduce((kept, part) => (part.added || part.removed ? kept : kept + part.count), 0);
}

/** Sorts both in place. */
function keptInAnyOrder(before: Int32Array, after: Int32Array): number {
  const sorted = after.sort();
  let kept = 0;
  let index = 0;
  for (const line of before.sort()) {
    while ((sorted[index] ?? Infinity) < line) index++;
    if (sorted[index] === line) {
      kept++;
      index++;
    }
  }
  return kept;
}
