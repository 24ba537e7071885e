import path from 'node:path';
import type { FileState, ScanProgress, UncoveredReason } from '../api.ts';
import { UNLISTED, type NewRow, type Row } from '../journal.ts';
import { fileCap, IGNORED_TEXT_CAP, MB } from '../limits.ts';
import { free, type Packed } from '../packing.ts';
import type { Parts } from '../parts.ts';
import { ABSENT, hashOf, isSaved, isWithin, OUTSIDE, sameState, uncovered } from '../states.ts';
import type { Authorship } from '../steps.ts';
import { readLink, type ReadJob, type ReadResult } from './read.ts';
import type { Sighting } from './sighting.ts';
import { distrust } from './stamps.ts';

const COMMIT = { rows: 4000, bytes: 8 * MB };
/** The `detail` of a directory that is not covered. */
const FOLDER = 'folder';

export interface RecordOptions {
  authorship: Authorship;
  /** A file tool is writing these paths, so one that has no row did not exist. */
  watched?: boolean;
  /** A file tool is about to write these paths, so it counts as news that one does not exist. */
  pinning?: boolean;
  /** Changes to scanned paths were made after this time, whatever their ctime. */
  notBefore?: number;
  onProgress?: (progress: ScanProgress) => void;
  signal?: AbortSignal;
}

interface Pending {
  sighting: Sighting;
  last: Row | undefined;
}

/** Turns sightings into contents and rows, for one capture. */
export class Recorder {
  readonly skipped: { path: string; reason: UncoveredReason }[] = [];
  readonly #parts: Parts;
  readonly #options: RecordOptions;
  readonly #meta;
  readonly #isFirst: boolean;
  readonly #started = Date.now();
  readonly #wasListed = new Map<string, boolean>();
  readonly #progress = { files: 0, totalFiles: 0, bytes: 0 };
  #rows: NewRow[] = [];
  #packed: Packed[] = [];
  #packedBytes = 0;
  #changed = false;

  constructor(parts: Parts, options: RecordOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#meta = parts.db.meta;
    this.#isFirst = !this.#meta.scan && parts.journal.isEmpty;
  }

  /** `finish` runs in the last transaction, which is durable if anything was recorded. */
  async record<T>(sightings: Sighting[], finish: () => T): Promise<T> {
    const isRead = (sighting: Sighting) => sighting.kind === 'file' && sighting.size <= this.#capOf(sighting);
    await this.#readAll(sightings.filter(isRead));
    // Directories come last: until one's row says that it is covered, an interrupted capture that is taken up
    // again still finds the files in it, rather than taking them for new.
    for (const sighting of sightings) {
      if (isRead(sighting)) continue;
      const pending = this.#pendingOf(sighting);
      this.#note(pending, this.#stateOf(sighting, pending.last));
    }
    return this.#parts.db.transaction(this.#changed ? 'durable' : 'lazy', () => {
      this.#flush();
      return finish();
    });
  }

  #pendingOf(sighting: Sighting): Pending {
    return { sighting, last: this.#isFirst ? undefined : this.#parts.journal.last(sighting.path) };
  }

  #capOf({ verdict }: Sighting): number {
    const cap = fileCap(this.#meta.limits);
    if (verdict === 'covered') return cap;
    return verdict === 'ignored' ? Math.min(cap, IGNORED_TEXT_CAP) : -1;
  }

  #readAll(files: Sighting[]): Promise<void> {
    const { helpers, recentReads } = this.#parts;
    this.#progress.totalFiles = files.length;
    return helpers.share('read', files, (sightings) => {
      this.#options.signal?.throwIfAborted();
      const batch = sightings
        .map((sighting) => this.#pendingOf(sighting))
        .filter(({ sighting, last }) => !recentReads.confirms(sighting, last?.state));
      this.#progress.files += sightings.length - batch.length;
      return {
        jobs: batch.map((pending) => this.#jobFor(pending)),
        absorb: (results) => this.#absorb(batch, results),
      };
    });
  }

  #jobFor({ sighting, last }: Pending): ReadJob {
    return {
      path: sighting.path,
      maxBytes: this.#capOf(sighting),
      textOnly: sighting.verdict === 'ignored',
      previous: this.#parts.contents.chain(hashOf(last?.state)),
      counted: last ? last.state.type !== 'uncovered' : this.#wasAbsent(sighting.path),
    };
  }

  #absorb(batch: Pending[], results: ReadResult[]): void {
    if (this.#rows.length >= COMMIT.rows || this.#packedBytes >= COMMIT.bytes) {
      this.#parts.db.transaction('lazy', () => this.#flush());
    }
    for (const [index, pending] of batch.entries()) {
      const { state, packed, counts } = results[index] ?? { state: uncovered('unreadable') };
      const { stamps, slot, size } = pending.sighting;
      const failed = state.type === 'uncovered' ? state.reason !== 'ignored' : state.type !== 'file';
      if (failed && stamps && slot) distrust(stamps, slot);
      if (pending.last || counts) this.#parts.recentReads.add(pending.sighting, state, this.#started);
      if (counts) this.#parts.contents.rememberCounts(hashOf(pending.last?.state), hashOf(state), counts);
      if (packed) {
        this.#packed.push(packed);
        this.#packedBytes += packed.data.length;
        this.#changed = true;
      }
      this.#note(pending, state);
      this.#progress.files++;
      this.#progress.bytes += size;
    }
    this.#options.onProgress?.(this.#progress);
  }

  #flush(): void {
    for (const packed of this.#packed) {
      this.#parts.contents.insert(packed);
      free(packed.data);
    }
    this.#parts.journal.append(this.#rows);
    this.#packed = [];
    this.#packedBytes = 0;
    this.#rows = [];
  }

  #stateOf({ path: file, kind, verdict, mode }: Sighting, last: Row | undefined): FileState {
    if (kind === 'absent') return ABSENT;
    if (kind === 'special' || kind === 'unreadable') return uncovered(kind);
    if (kind === 'directory') {
      if (verdict === 'unreadable') return uncovered(verdict);
      if (verdict === 'unchanged' && last?.state.type === 'uncovered' && last.detail === FOLDER)
        return last.state;
      const keeps = verdict === 'covered' || verdict === 'unchanged' || last?.state.type === 'directory';
      return keeps ? { type: 'directory', mode } : uncovered('ignored');
    }
    if (verdict === 'hidden' || verdict === 'excluded') return uncovered('ignored');
    if (kind === 'link') return readLink(file);
    return uncovered(verdict === 'covered' ? 'tooLarge' : 'ignored');
  }

  #note({ sighting, last }: Pending, state: FileState): void {
    const file = sighting.path;
    const detail = detailOf(sighting, state, last);
    if (last && sameState(last.state, state) && last.detail === detail) return;
    const found = this.#isFound(sighting, state, last);
    if (!last && state.type === 'absent' && !(found && this.#options.pinning)) return;
    const dated = Math.max(sighting.ctime, this.#options.notBefore ?? 0);
    let author = found ? OUTSIDE : this.#options.authorship(file, state, sighting.ctime);
    // Out of sight, anyone may change it, so the step that hid it does not answer for how it is found again.
    if (state.type === 'uncovered' && detail === undefined && 'stepId' in author) {
      author = { kind: 'unknown', suspects: [{ sessionId: author.sessionId, stepId: author.stepId }] };
    }
    if (state.type === 'uncovered' && state.reason !== 'ignored')
      this.skipped.push({ path: file, reason: state.reason });
    this.#rows.push({ path: file, state, author, found, dated, detail });
    this.#changed = true;
  }

  /** Whether the path has come into view, rather than changed. */
  #isFound(sighting: Sighting, state: FileState, last: Row | undefined): boolean {
    if (!last) return !this.#wasAbsent(sighting.path);
    if (last.state.type === 'directory') return sameState(last.state, state);
    if (last.state.type !== 'uncovered' || !isSaved(state)) return false;
    return last.detail === undefined || last.detail === fingerprint(sighting);
  }

  #wasAbsent(file: string): boolean {
    return this.#options.watched === true || (!this.#meta.overflow && this.#isListed(path.dirname(file)));
  }

  /** Whether a file in this folder would have had a row before this capture. */
  #isListed(folder: string): boolean {
    let listed = this.#wasListed.get(folder);
    if (listed === undefined) {
      const { roots, scan } = this.#meta;
      const last = isWithin(roots, folder) ? this.#parts.journal.last(folder) : undefined;
      if (
        !scan ||
        !isWithin(roots, folder) ||
        last?.state.type === 'uncovered' ||
        last?.detail === UNLISTED
      ) {
        listed = false;
      } else listed = roots.includes(folder) ? last !== undefined : this.#isListed(path.dirname(folder));
      this.#wasListed.set(folder, listed);
    }
    return listed;
  }
}

function fingerprint({ kind, size, mtime }: Sighting): string {
  if (kind === 'directory') return FOLDER;
  return kind === 'file' ? `${size} ${mtime}` : kind;
}

function detailOf(sighting: Sighting, state: FileState, last: Row | undefined): string | undefined {
  const { verdict, kind } = sighting;
  if (state.type === 'directory') {
    if (verdict === 'unchanged') return last?.state.type === 'directory' ? last.detail : undefined;
    return verdict === 'covered' ? undefined : UNLISTED;
  }
  if (state.type !== 'uncovered') return undefined;
  if (kind === 'directory') return FOLDER;
  return verdict === 'hidden' || kind === 'unreadable' ? undefined : fingerprint(sighting);
}
