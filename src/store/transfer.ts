// A session's file history as one run of bytes: a checksum, a manifest, then each version as a delta from the last.
import { createHash } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { messageOf } from '../platform/errors.ts';
import { contentHash } from '../platform/hash.ts';
import type { FileState, Ownership, Position } from './api.ts';
import { hashesOf, type CarriedFile } from './imports.ts';
import { LARGEST_FILE } from './limits.ts';
import { asBuffer, compress, expand, fromDelta, makeDelta, unshared } from './packing.ts';
import type { Parts } from './parts.ts';
import { beginningOf, ignoredAtAnyTime, sessionsOf } from './privacy.ts';
import { problemOf, StoreProblem } from './problems.ts';
import { isNeverCovered, isNeverCoveredName, rootOf } from './scan/rules.ts';
import { isWithin, mayOwn, owns, publicAuthor, uncovered } from './states.ts';
import { NO_BYTES } from './text.ts';

const BUNDLE_FORMAT = 1;
const CHECKSUM_BYTES = 32;
const FRAME_HEADER = 5;
const PERMISSION_BITS = 0o777;
const UNSAFE_ON_WINDOWS = /[\\:*?"<>|]|[. ]$|~\d|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i;

const count = z.int().nonnegative();
const hash = z.string().regex(/^[0-9a-f]{64}$/);
// An import cannot hand out setuid bits.
const mode = count.transform((bits) => bits & PERMISSION_BITS);
const step = { sessionId: z.string(), stepId: z.string() };
const carriedFile = z.object({
  root: count,
  path: z.string().refine(isPlainPath, 'not a plain path inside the workspace'),
  rows: z.array(
    z.object({
      position: count,
      time: count,
      found: z.boolean(),
      author: z.discriminatedUnion('kind', [
        z.object({ kind: z.enum(['step', 'restore']), ...step }),
        z.object({ kind: z.literal('outside') }),
        z.object({ kind: z.literal('unknown'), suspects: z.array(z.object(step)) }),
      ]),
      state: z.discriminatedUnion('type', [
        z.object({ type: z.literal('absent') }),
        z.object({ type: z.literal('file'), hash, size: count.max(LARGEST_FILE), mode }),
        z.object({ type: z.literal('link'), target: z.string().regex(/^[^\0]+$/) }),
        z.object({ type: z.literal('directory'), mode }),
        z.object({
          type: z.literal('uncovered'),
          reason: z.enum(['tooLarge', 'ignored', 'unreadable', 'special', 'notScanned']),
        }),
      ]),
    }),
  ),
});
const manifestSchema = z.object({
  files: z.array(carriedFile),
  /** Imports that the session itself came with. */
  earlier: z.array(z.object({ id: z.string(), files: z.array(carriedFile) })),
});
type Manifest = { files: CarriedFile[]; earlier: { id: string; files: CarriedFile[] }[] };

function isPlainPath(relative: string): boolean {
  return relative.split('/').every((name) => {
    // macOS skips these characters in names, so they could disguise a version-control folder.
    const visible = name.replaceAll(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, '');
    const unsafe = name.includes('\0') || (process.platform === 'win32' && UNSAFE_ON_WINDOWS.test(name));
    return !unsafe && !['', '.', '..'].includes(visible) && !isNeverCoveredName(visible);
  });
}

function allHashes({ files, earlier }: Manifest): string[] {
  return [...new Set([files, ...earlier.map((older) => older.files)].flatMap(hashesOf))];
}

function frame(bytes: Uint8Array): Uint8Array[] {
  const { compressed, data } = compress(bytes);
  const header = Buffer.alloc(FRAME_HEADER);
  header.writeUInt32LE(data.length);
  header.writeUInt8(compressed, 4);
  return [header, Buffer.from(data)];
}

function* frames(bytes: Buffer): Generator<Buffer, undefined> {
  for (let at = 0; at < bytes.length;) {
    const end = at + FRAME_HEADER + bytes.readUInt32LE(at);
    yield expand({ compressed: bytes.readUInt8(at + 4), data: bytes.subarray(at + FRAME_HEADER, end) });
    at = end;
  }
}

function checksum(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

export function exportHistory(parts: Parts, own: Ownership): Uint8Array {
  const { db, contents } = parts;
  const imports = db.all<{ id: string; files: string }>(
    'SELECT id, files FROM imports WHERE session IN (SELECT value FROM json_each(?)) GROUP BY id',
    sessionsOf(own),
  );
  const manifest: Manifest = {
    files: touchedFiles(parts, own, beginningOf(parts, own)),
    earlier: imports.map(({ id, files }) => ({ id, files: JSON.parse(files) as CarriedFile[] })),
  };
  const chunks = frame(Buffer.from(JSON.stringify({ format: BUNDLE_FORMAT, ...manifest })));
  let previous: Buffer = NO_BYTES;
  for (const wanted of allHashes(manifest)) {
    const bytes = contents.read(wanted, wanted);
    chunks.push(...frame(makeDelta(previous, bytes)));
    previous = bytes;
  }
  const body = Buffer.concat(chunks);
  return unshared(Buffer.concat([checksum(body), body]));
}

function touchedFiles(parts: Parts, own: Ownership, from: Position): CarriedFile[] {
  const { db, journal, contents } = parts;
  const { roots } = db.meta;
  const wasIgnored = ignoredAtAnyTime(parts, from);
  return [...journal.between(from, journal.tip)].flatMap(([file, touches]) => {
    const root = rootOf(file, roots);
    if (root === undefined || root === file || !touches.some((row) => owns(own, row) || mayOwn(own, row)))
      return [];
    const stored = journal.rows(file, from);
    const ignored = wasIgnored(
      file,
      stored.every(({ state }) => state.type !== 'file' && state.type !== 'link'),
    );
    const carry = (state: FileState): FileState => {
      if (ignored && state.type !== 'absent') return uncovered('ignored');
      return state.type === 'file' && !contents.has(state.hash) ? uncovered('notScanned') : state;
    };
    const rows = stored.map(({ position, time, state, author, found }, index) => ({
      position,
      time,
      state: carry(state),
      author: publicAuthor(author),
      found: found || (index === 0 && position <= from),
    }));
    return { root: roots.indexOf(root), path: path.relative(root, file).split(path.sep).join('/'), rows };
  });
}

export function importHistory(parts: Parts, importId: string, sessionId: string, bundle: Uint8Array): void {
  const { db, journal, contents } = parts;
  try {
    const body = asBuffer(bundle).subarray(CHECKSUM_BYTES);
    if (!checksum(body).equals(bundle.subarray(0, CHECKSUM_BYTES))) throw new Error('wrong checksum');
    const pieces = frames(body);
    const manifest = readManifest(pieces.next().value ?? NO_BYTES);
    const imports = [{ id: importId, files: manifest.files }, ...manifest.earlier];
    db.transaction('durable', () => {
      let previous: { bytes: Buffer; hash?: string } = { bytes: NO_BYTES };
      for (const expected of allHashes(manifest)) {
        const bytes = fromDelta(previous.bytes, pieces.next().value ?? NO_BYTES);
        if (contentHash(bytes) !== expected) throw new Error('a file does not match its hash');
        previous = { bytes, hash: contents.put(bytes, previous.hash) };
      }
      for (const { id, files } of imports) {
        const confined = JSON.stringify(files.map((file) => confine(parts, file)));
        db.run('INSERT OR IGNORE INTO imports VALUES (?, ?, ?, ?)', id, sessionId, journal.tip, confined);
      }
    });
  } catch (error) {
    if (problemOf(error, db.directory)) throw error;
    throw new StoreProblem({
      code: 'badBundle',
      cause: error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error),
    });
  }
}

function readManifest(bytes: Buffer): Manifest {
  const json: unknown = JSON.parse(bytes.toString());
  if (z.object({ format: count }).parse(json).format > BUNDLE_FORMAT)
    throw new StoreProblem({ code: 'newerBundle' });
  return manifestSchema.parse(json);
}

/** A link that leads out of the workspace is not brought in. */
function confine({ db }: Parts, file: CarriedFile): CarriedFile {
  const { roots } = db.meta;
  const root = roots[file.root];
  if (root === undefined) throw new StoreProblem({ code: 'fewerRoots' });
  const absolute = path.join(root, file.path);
  if (isNeverCovered(absolute, roots, db.directory)) throw new Error(`${file.path} is not a workspace file`);
  const escapes = (target: string) => {
    const resolved = path.resolve(path.dirname(absolute), target);
    // Past a name, which may itself be a link, `..` can lead anywhere.
    const climbsLate = /(^|[\\/])(?!\.\.[\\/])[^\\/]+[\\/]+\.\.([\\/]|$)/.test(
      target.replace(/^\.[\\/]/, ''),
    );
    return climbsLate || !isWithin(roots, resolved) || isNeverCovered(resolved, roots, db.directory);
  };
  const rows = file.rows
    .toSorted((a, b) => a.position - b.position)
    .map((row) =>
      row.state.type === 'link' && escapes(row.state.target) ? { ...row, state: uncovered('special') } : row,
    );
  return { ...file, rows };
}
