import type { FileState, Position, UncoveredReason } from './api.ts';
import type { Database } from './database.ts';
import { ABSENT, isWithin, OUTSIDE, prefixOf, sameState, uncovered, type RowAuthor } from './states.ts';

export interface NewRow {
  path: string;
  state: FileState;
  author: RowAuthor;
  /** The state was found when the path became covered, so it counts for earlier positions too. */
  found: boolean;
  /** When the change was made, as far as the file system tells. */
  dated: number;
  /** For what is not covered, enough to notice that it changed. For a directory, whether it is `UNLISTED`. */
  detail?: string;
}

export interface Row extends NewRow {
  position: Position;
  time: number;
}

/** A directory that was covered and now is ignored. Keeping its state lets a restore reach the files in it. */
export const UNLISTED = 'unlisted';

export interface Change extends Pick<Row, 'position' | 'time' | 'dated' | 'author'> {
  before: FileState;
  after: FileState;
}

/** A path's state at some position, and what has happened to it since. */
export interface Trail {
  start: FileState;
  changes: Change[];
}

/** `rows` are one path's, in order, from the last at or before `from` if there is one. */
export function trailOf(rows: Omit<Row, 'path'>[], from: Position): Trail {
  const changes: Change[] = [];
  let start = rows[0]?.found ? rows[0].state : ABSENT;
  let before = start;
  for (const [index, { state, position, time, dated, author }] of rows.entries()) {
    const next = rows[index + 1];
    const after = state.type === 'uncovered' && next?.found ? next.state : state;
    if (position <= from) start = after;
    else if (!sameState(before, after) || after.type === 'uncovered') {
      if (!rows[index]?.found) changes.push({ position, time, dated, author, before, after });
    }
    before = after;
  }
  return { start, changes: withoutRoundTrips(changes) };
}

/** A step that left a path as it found it, as a bisect does, has not changed it. */
function withoutRoundTrips(changes: Change[]): Change[] {
  const stepOf = (change?: Change) =>
    change && 'stepId' in change.author ? change.author.stepId : undefined;
  const kept: Change[] = [];
  let run: Change[] = [];
  for (const [index, change] of changes.entries()) {
    run.push(change);
    if (stepOf(change) !== undefined && stepOf(change) === stepOf(changes[index + 1])) continue;
    const returned = change.after.type !== 'uncovered' && sameState((run[0] ?? change).before, change.after);
    if (!returned) kept.push(...run);
    run = [];
  }
  return kept;
}

export function endOf(trail: Trail): FileState {
  return trail.changes.at(-1)?.after ?? trail.start;
}

type StoredState = [type: FileState['type'], value: string, size: number, mode: number];
type Stored = [
  position: number,
  time: number,
  dated: number,
  author: string | null,
  found: number,
  detail: string | null,
  ...StoredState,
];

const SELECT = 'SELECT position, time, dated, author, found, detail, type, value, size, mode FROM journal';
const SINCE = `path = ? AND position >= coalesce((SELECT max(position) FROM journal WHERE path = ? AND position <= ?), 0)`;
const FROM_POSITION = `${SELECT} WHERE ${SINCE} ORDER BY position`;

function stateOf([type, value, size, mode]: StoredState): FileState {
  switch (type) {
    case 'absent':
      return ABSENT;
    case 'file':
      return { type, hash: value, size, mode };
    case 'link':
      return { type, target: value };
    case 'directory':
      return { type, mode };
    case 'uncovered':
      return uncovered(value as UncoveredReason);
  }
}

function valueOf(state: FileState): string {
  if (state.type === 'file') return state.hash;
  if (state.type === 'link') return state.target;
  return state.type === 'uncovered' ? state.reason : '';
}

function authorOf(text: string | null): RowAuthor {
  return text === null ? OUTSIDE : (JSON.parse(text) as RowAuthor);
}

function rowOf(path: string, [position, time, dated, author, found, detail, ...state]: Stored): Row {
  return {
    path,
    position,
    time,
    dated,
    detail: detail ?? undefined,
    author: authorOf(author),
    found: found === 1,
    state: stateOf(state),
  };
}

/** Up to this many rows are sooner read through than looked up by path. */
const SHORT_RANGE = 200;

/** Every path below `folder` sorts between these two. */
function rangeBelow(folder: string): [string, string] {
  const prefix = prefixOf(folder);
  return [prefix, prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1)];
}

/** The one linear record of every observed change. */
export class Journal {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  get tip(): Position {
    const [last] = this.#db.column<number | null>('SELECT max(position) FROM journal');
    return Math.max(last ?? 0, this.#db.meta.floor);
  }

  /** Call within a transaction. */
  append(rows: NewRow[]): void {
    if (rows.length === 0) return;
    let position = this.tip;
    const time = Date.now();
    for (const { path, state, author, found, dated, detail } of rows) {
      this.#db.run(
        'INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)',
        ++position,
        path,
        time,
        Math.floor(dated),
        author === OUTSIDE ? null : JSON.stringify(author),
        Number(found),
        state.type,
        valueOf(state),
        'size' in state ? state.size : 0,
        'mode' in state ? state.mode : 0,
        detail ?? null,
      );
    }
  }

  last(path: string): Row | undefined {
    const [stored] = this.#db.tuples<Stored>(`${SELECT} WHERE path = ? ORDER BY position DESC LIMIT 1`, path);
    return stored && rowOf(path, stored);
  }

  get isEmpty(): boolean {
    return !this.#db.get('SELECT 1 FROM journal');
  }

  /** The last row at or before `from`, and all later ones. */
  rows(path: string, from: Position): Row[] {
    return this.#db.tuples<Stored>(FROM_POSITION, path, path, from).map((stored) => rowOf(path, stored));
  }

  /** Whether any of those rows is a state that could be put on disk. */
  hasVersion(path: string, from: Position): boolean {
    const sql = `SELECT 1 FROM journal WHERE ${SINCE} AND type NOT IN ('absent', 'uncovered') LIMIT 1`;
    return this.#db.tuples(sql, path, path, from).length > 0;
  }

  trail(path: string, from: Position): Trail {
    return trailOf(this.rows(path, from), from);
  }

  stateAt(path: string, position: Position): FileState {
    const rows = this.#db.tuples<Stored>(`${FROM_POSITION} LIMIT 2`, path, path, position);
    return trailOf(
      rows.map((stored) => rowOf(path, stored)),
      position,
    ).start;
  }

  /** Who changed which path after `from`, up to and including `to`; with `within`, only at or below those paths. */
  between(from: Position, to: Position, within?: string[]): Map<string, Pick<Row, 'position' | 'author'>[]> {
    type Touch = { path: string; position: number; author: string | null };
    const inRange = 'position > ? AND position <= ? AND NOT found';
    const indexed = `SELECT path, position, author FROM journal INDEXED BY journal_by_path WHERE ${inRange}`;
    const rows =
      within && to - from > SHORT_RANGE
        ? [...new Set(within)].flatMap((path) => [
            ...this.#db.all<Touch>(`${indexed} AND path = ?`, from, to, path),
            ...this.#db.all<Touch>(`${indexed} AND path > ? AND path < ?`, from, to, ...rangeBelow(path)),
          ])
        : this.#db
            .all<Touch>(`SELECT path, position, author FROM journal WHERE ${inRange}`, from, to)
            .filter(({ path }) => !within || isWithin(within, path));
    const authored = rows.map((row) => ({ ...row, author: authorOf(row.author) }));
    return Map.groupBy(authored, (row) => row.path);
  }

  pathsSince(position: Position): string[] {
    return this.#db.column('SELECT path FROM journal WHERE position > ?', position);
  }

  /** Paths below `folder` that exist, as far as the journal knows. */
  below(folder: string): string[] {
    return this.#db.column(
      `SELECT path FROM (SELECT path, type, max(position) FROM journal WHERE path > ? AND path < ? GROUP BY path)
       WHERE type != 'absent'`,
      ...rangeBelow(folder),
    );
  }
}
