// Questions about the past. Each costs what changed in its range.
import { diffIndices } from 'node-diff3';
import { contentHash } from '../platform/hash.ts';
import { splitLines } from '../text/lines.ts';
import type { ChangeQuery, FileChange, JournalRow, Position } from './api.ts';
import { addDraft, type Drafts } from './contents.ts';
import { tryLstat } from './disk.ts';
import { loadImport } from './imports.ts';
import { endOf, trailOf, type Change, type Row } from './journal.ts';
import type { Parts } from './parts.ts';
import { StoreProblem } from './problems.ts';
import { observe, scan } from './scan/scan.ts';
import {
  distinctAuthors,
  hashOf,
  isWithin,
  mayOwn,
  OUTSIDE,
  owns,
  publicAuthor,
  sameState,
} from './states.ts';
import { worthShowing, type Difference } from './stats.ts';
import { asText } from './text.ts';

type Touched = Difference & { rows: Pick<Row, 'position' | 'author'>[] };

export function requireKept({ db }: Parts, position: Position): void {
  if (position < db.meta.floor) throw new StoreProblem({ code: 'pruned' });
}

/** Looks at these files as they are now; a folder among them takes a scan. */
export async function refresh(parts: Parts, paths: string[] | undefined): Promise<void> {
  const isFolder = (file: string) =>
    tryLstat(file)?.isDirectory() === true || parts.journal.last(file)?.state.type === 'directory';
  if (!paths || paths.some(isFolder)) await scan(parts);
  else await observe(parts, paths);
}

export async function changes(parts: Parts, query: ChangeQuery): Promise<FileChange[]> {
  const { own, paths, importId } = query;
  const wanted = ({ path, rows }: Pick<Touched, 'path' | 'rows'>) =>
    (!paths || isWithin(paths, path)) && (!own || rows.some((row) => owns(own, row) || mayOwn(own, row)));
  const touched =
    importId === undefined
      ? await journalChanges(parts, query, wanted)
      : (await importedChanges(parts, query, importId)).filter(({ path }) => !paths || isWithin(paths, path));
  const result: FileChange[] = [];
  for (const { path, before, after, rows } of worthShowing(touched)) {
    result.push({
      path,
      before,
      after,
      ...(await parts.contents.count(before, after)),
      authors: distinctAuthors(rows),
    });
  }
  return result;
}

async function journalChanges(
  parts: Parts,
  query: ChangeQuery,
  wanted: (touched: Pick<Touched, 'path' | 'rows'>) => boolean,
): Promise<Touched[]> {
  const { journal } = parts;
  const { from } = query;
  requireKept(parts, Math.min(from, query.to === 'now' ? from : query.to));
  if (query.to === 'now') await refresh(parts, query.paths);
  const to = query.to === 'now' ? journal.tip : query.to;
  return [...journal.between(Math.min(from, to), Math.max(from, to))]
    .map(([path, rows]) => ({ path, rows }))
    .filter(wanted)
    .map(({ path, rows }) => ({
      path,
      rows,
      before: journal.stateAt(path, from),
      after: journal.stateAt(path, to),
    }));
}

async function importedChanges(
  parts: Parts,
  { from, to }: ChangeQuery,
  importId: string,
): Promise<Touched[]> {
  const carried = loadImport(parts.db, importId).rows;
  if (to === 'now') await observe(parts, carried.keys());
  const { tip } = parts.journal;
  const [low, high] = to === 'now' ? [from, Infinity] : [Math.min(from, to), Math.max(from, to)];
  return [...carried].map(([path, rows]) => ({
    path,
    before: trailOf(rows, from).start,
    after: to === 'now' ? parts.journal.stateAt(path, tip) : trailOf(rows, to).start,
    rows: rows.filter(({ position, found }) => !found && position > low && position <= high),
  }));
}

function publicRow({ position, time, author, before, after }: Change): JournalRow {
  return { position, time, author: publicAuthor(author), before, after };
}

export function history({ journal, db }: Parts, file: string): JournalRow[] {
  return journal.trail(file, db.meta.floor).changes.map(publicRow);
}

export async function blame(
  parts: Parts,
  file: string,
  unsaved?: Uint8Array,
): Promise<(JournalRow | undefined)[]> {
  const { journal, contents, db } = parts;
  await observe(parts, [file]);
  const trail = journal.trail(file, db.meta.floor);
  const versions = trail.changes.map(publicRow);
  const drafts: Drafts = new Map();
  let present = endOf(trail);
  if (unsaved && contentHash(unsaved) !== hashOf(present)) {
    const after = addDraft(drafts, unsaved, 0);
    versions.push({ position: journal.tip, time: Date.now(), author: OUTSIDE, before: present, after });
    present = after;
  }
  const linesOf = async (hash: string | undefined) => {
    const bytes = hash === undefined ? undefined : contents.find(hash, drafts);
    const text = bytes && (await asText(bytes));
    return (
      text &&
      splitLines(text.bytes.toString('latin1')).map((line) => line.replace(/^\xEF\xBB\xBF|\r?\n?$/g, ''))
    );
  };

  let lines = (await linesOf(hashOf(present))) ?? [];
  const authors: (JournalRow | undefined)[] = lines.map(() => undefined);
  // For each line of the version in hand, which line of the present file it became, if it is still unexplained.
  let open: (number | undefined)[] = lines.map((_, index) => index);
  for (let row = versions.pop(); row && open.some((line) => line !== undefined); row = versions.pop()) {
    const { after, before } = row;
    // A restore that brings an old version back did not write its lines.
    const origin =
      row.author.kind === 'restore'
        ? [...versions, row].findLastIndex((v) => sameState(v.before, after))
        : -1;
    if (origin >= 0) {
      versions.length = origin;
      continue;
    }
    const older = before.type === 'file' || before.type === 'uncovered' ? await linesOf(hashOf(before)) : [];
    if (!older) break;
    for (const { buffer1, buffer2 } of diffIndices(older, lines).toReversed()) {
      const [start, length] = buffer2;
      for (const line of open.slice(start, start + length)) if (line !== undefined) authors[line] = row;
      open = open
        .slice(0, start)
        .concat(Array.from<undefined>({ length: buffer1[1] }), open.slice(start + length));
    }
    lines = older;
  }
  return authors;
}
