// Questions about the past. Each costs what changed in its range.
import type { ChangeQuery, FileChange, Position, Side } from './api.ts';
import { tryLstat } from './disk.ts';
import { loadImport } from './imports.ts';
import { trailOf, type Row } from './journal.ts';
import type { Parts } from './parts.ts';
import { StoreProblem } from './problems.ts';
import { observe, scan } from './scan/scan.ts';
import { distinctAuthors, isWithin, mayOwn, owns } from './states.ts';
import { worthShowing, type Difference } from './stats.ts';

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
  const { from, to, paths, importId } = query;
  if (importId === undefined) return counted(parts, await journalChanges(parts, query));
  if (to === 'now') return changesAcross(parts, { position: from, importId }, to, paths);
  const touched = importedChanges(parts, importId, from, to);
  return counted(
    parts,
    touched.filter(({ path }) => !paths || isWithin(paths, path)),
  );
}

export async function changesAcross(
  parts: Parts,
  from: Side,
  to: Side | 'now',
  within?: string[],
): Promise<FileChange[]> {
  const { db, journal } = parts;
  const carriedBy = (side: Side | 'now') =>
    side === 'now' || side.importId === undefined ? undefined : loadImport(db, side.importId).rows;
  const [early, late] = [carriedBy(from), carriedBy(to)];
  const carried = [...(early?.keys() ?? []), ...(late?.keys() ?? [])];
  if (to === 'now') await (from.base === undefined ? observe(parts, carried) : refresh(parts, within));
  const end: Side = to === 'now' ? { position: journal.tip } : to;
  const local = [from, end].flatMap((side) =>
    side.importId === undefined ? side.position : (side.base ?? []),
  );
  const [low, high] = [Math.min(...local), Math.max(...local)];
  requireKept(parts, low);
  const touches = local.length === 2 ? journal.between(low, high, within) : undefined;
  const stateAt = (path: string, side: Side, own: typeof early, other: typeof early) => {
    if (!own) return journal.stateAt(path, side.position);
    const [rows, theirs] = [own.get(path), other?.get(path)];
    if (rows) return trailOf(rows, side.position).start;
    // What only the other import has touched was as that one first found it.
    return theirs ? trailOf(theirs, 0).start : journal.stateAt(path, side.base ?? low);
  };
  const touched = [...new Set([...carried, ...(touches?.keys() ?? [])])]
    .filter((path) => !within || isWithin(within, path))
    .map((path) => ({
      path,
      before: stateAt(path, from, early, late),
      after: stateAt(path, end, late, early),
      rows: [
        ...(early?.get(path) ?? []).filter((row) => !row.found && row.position > from.position),
        ...(late?.get(path) ?? []).filter((row) => !row.found && row.position > end.position),
        ...(touches?.get(path) ?? []),
      ],
    }));
  return counted(parts, touched);
}

async function counted(parts: Parts, touched: Touched[]): Promise<FileChange[]> {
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

async function journalChanges(parts: Parts, query: ChangeQuery): Promise<Touched[]> {
  const { journal } = parts;
  const { from, own, paths } = query;
  requireKept(parts, Math.min(from, query.to === 'now' ? from : query.to));
  if (query.to === 'now') await refresh(parts, paths);
  const to = query.to === 'now' ? journal.tip : query.to;
  return [...journal.between(Math.min(from, to), Math.max(from, to), paths)]
    .filter(([, rows]) => !own || rows.some((row) => owns(own, row) || mayOwn(own, row)))
    .map(([path, rows]) => ({
      path,
      rows,
      before: journal.stateAt(path, from),
      after: journal.stateAt(path, to),
    }));
}

function importedChanges({ db }: Parts, importId: string, from: Position, to: Position): Touched[] {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  return [...loadImport(db, importId).rows].map(([path, rows]) => ({
    path,
    before: trailOf(rows, from).start,
    after: trailOf(rows, to).start,
    rows: rows.filter(({ position, found }) => !found && position > low && position <= high),
  }));
}
