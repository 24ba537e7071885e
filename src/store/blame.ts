// One file's past: its changes, and which of them wrote each line.
import { diffIndices } from 'node-diff3';
import { contentHash } from '../platform/hash.ts';
import { splitLines } from '../text/lines.ts';
import type { FileState, JournalRow } from './api.ts';
import { addDraft, type Drafts } from './contents.ts';
import { endOf, type Trail } from './journal.ts';
import type { Parts } from './parts.ts';
import { observe } from './scan/scan.ts';
import { hashOf, OUTSIDE, publicAuthor, sameState } from './states.ts';
import { asText } from './text.ts';

/** Neither a byte order mark nor a change of line endings makes a line someone else's. */
const LINE_TRIMMINGS = /^\xEF\xBB\xBF|\r?\n?$/g;

function rowsOf({ changes }: Trail): JournalRow[] {
  return changes.map(({ position, time, author, before, after }) => ({
    position,
    time,
    author: publicAuthor(author),
    before,
    after,
  }));
}

export function history({ journal, db }: Parts, file: string): JournalRow[] {
  return rowsOf(journal.trail(file, db.meta.floor));
}

/** Follows the lines of the present file back through its versions. */
class Attribution {
  readonly authors: (JournalRow | undefined)[];
  #lines: string[];
  /** For each line of the version in hand, which present line it became, unless that is explained already. */
  #open: (number | undefined)[];
  /** Present lines that a restore brought back, by their text. Whoever had written them before keeps them. */
  readonly #revived = new Map<string, number[]>();

  constructor(lines: string[]) {
    this.#lines = lines;
    this.#open = lines.map((_, index) => index);
    this.authors = lines.map(() => undefined);
  }

  get isComplete(): boolean {
    return this.#revived.size === 0 && this.#open.every((line) => line === undefined);
  }

  stepBack(row: JournalRow, older: string[]): void {
    for (const { buffer1Content: removed, buffer2, buffer2Content: added } of diffIndices(
      older,
      this.#lines,
    ).toReversed()) {
      const [start, length] = buffer2;
      const reopened = removed.toReversed().map((text) => this.#reopen(text));
      for (const [offset, text] of [...added.entries()].toReversed()) {
        const line = this.#open[start + offset];
        if (line === undefined) continue;
        this.authors[line] = row;
        if (row.author.kind === 'restore')
          this.#revived.set(text, [line, ...(this.#revived.get(text) ?? [])]);
      }
      this.#open = this.#open.slice(0, start).concat(reopened.toReversed(), this.#open.slice(start + length));
    }
    this.#lines = older;
  }

  #reopen(text: string): number | undefined {
    const waiting = this.#revived.get(text);
    const line = waiting?.pop();
    if (waiting?.length === 0) this.#revived.delete(text);
    if (line !== undefined) this.authors[line] = undefined;
    return line;
  }
}

export async function blame(
  parts: Parts,
  file: string,
  unsaved?: Uint8Array,
): Promise<(JournalRow | undefined)[]> {
  const { journal, contents, db } = parts;
  await observe(parts, [file]);
  const trail = journal.trail(file, db.meta.floor);
  const rows = rowsOf(trail);
  const drafts: Drafts = new Map();
  let present = endOf(trail);
  if (unsaved && contentHash(unsaved) !== hashOf(present)) {
    const after = addDraft(drafts, unsaved, 0);
    rows.push({ position: journal.tip, time: Date.now(), author: OUTSIDE, before: present, after });
    present = after;
  }
  /** Nothing for a version that is binary, not covered or no longer kept. */
  const linesOf = async (state: FileState) => {
    if (state.type !== 'file') return state.type === 'uncovered' ? undefined : [];
    const bytes = contents.find(state.hash, drafts);
    const text = bytes && (await asText(bytes));
    return text && splitLines(text.bytes.toString('latin1')).map((line) => line.replace(LINE_TRIMMINGS, ''));
  };

  const attribution = new Attribution((await linesOf(present)) ?? []);
  for (let row = rows.pop(); row && !attribution.isComplete; row = rows.pop()) {
    const { after, before, author } = row;
    // A restore that brings a whole version back leads straight to that version.
    const origin =
      author.kind === 'restore' ? rows.findLastIndex((earlier) => sameState(earlier.before, after)) : -1;
    if (origin >= 0) {
      rows.length = origin;
      continue;
    }
    const older = await linesOf(before);
    if (!older) break;
    attribution.stepBack(row, older);
  }
  return attribution.authors;
}
