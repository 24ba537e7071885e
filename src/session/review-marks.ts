import type { RecordOf } from './records.ts';

/** How far the user has reviewed the session's changes. */
export class ReviewMarks {
  /** Every file is reviewed up to here. Absent until the first "Keep all". */
  all?: number;
  /** Files that are reviewed further than that. */
  readonly files = new Map<string, number>();
  readonly #hunks = new Map<string, Set<string>>();

  keptHunks(path: string): ReadonlySet<string> {
    return this.#hunks.get(path) ?? new Set();
  }

  apply(note: RecordOf<'reviewed' | 'keptHunk'>): void {
    if (note.type === 'keptHunk') {
      this.#hunks.set(note.path, new Set(this.#hunks.get(note.path)).add(note.hunk));
    } else if (note.paths) {
      for (const path of note.paths) {
        this.files.set(path, note.position);
        this.#hunks.delete(path);
      }
    } else {
      this.all = note.position;
      this.files.clear();
      this.#hunks.clear();
    }
  }
}
