import path from 'node:path';
import type { Position } from './api.ts';
import type { Database } from './database.ts';
import type { Row } from './journal.ts';
import { StoreProblem } from './problems.ts';

type CarriedRow = Pick<Row, 'position' | 'time' | 'state' | 'author' | 'found'>;

/** One path's rows from another store. `path` is relative to a root, with forward slashes. */
export interface CarriedFile {
  root: number;
  path: string;
  rows: CarriedRow[];
}

export interface Import {
  /** Where this store's journal stood when it came. */
  position: Position;
  rows: Map<string, Omit<Row, 'path'>[]>;
}

export function loadImport(db: Database, id: string): Import {
  const sql = 'SELECT position, files FROM imports WHERE id = ? ORDER BY position';
  const stored = db.get<{ position: Position; files: string }>(sql, id);
  if (!stored) throw new StoreProblem({ code: 'pruned' });
  const { roots } = db.meta;
  const rows: Import['rows'] = new Map();
  for (const file of JSON.parse(stored.files) as CarriedFile[]) {
    const root = roots[file.root];
    const dated = file.rows.map((row) => ({ ...row, dated: row.time }));
    if (root !== undefined) rows.set(path.join(root, file.path), dated);
  }
  return { position: stored.position, rows };
}

export function hashesOf(files: CarriedFile[]): string[] {
  return files.flatMap((file) => file.rows.flatMap(({ state }) => (state.type === 'file' ? state.hash : [])));
}

export function importedHashes(db: Database): Set<string> {
  const lists = db.column<string>('SELECT files FROM imports');
  return new Set(lists.flatMap((files) => hashesOf(JSON.parse(files) as CarriedFile[])));
}
