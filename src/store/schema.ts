import type { Limits, Position } from './api.ts';
import { DEFAULT_LIMITS } from './limits.ts';
import type { Overflow } from './scan/overflow.ts';

export const FORMAT = 1;

/** Every table but `meta`. docs/storage.md says what each holds. */
export const TABLES = {
  journal: `position INTEGER PRIMARY KEY, path TEXT NOT NULL, time INTEGER NOT NULL, dated INTEGER NOT NULL,
    author TEXT, found INTEGER NOT NULL, type TEXT NOT NULL, value TEXT NOT NULL, size INTEGER NOT NULL,
    mode INTEGER NOT NULL, detail TEXT`,
  contents: `id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, base INTEGER, serial INTEGER NOT NULL,
    compressed INTEGER NOT NULL, data BLOB NOT NULL`,
  listings: `id INTEGER PRIMARY KEY, generation INTEGER NOT NULL, listing TEXT NOT NULL, stamps BLOB NOT NULL`,
  pins: `id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE`,
  steps: `id INTEGER PRIMARY KEY, step TEXT NOT NULL`,
  switches: `id INTEGER PRIMARY KEY, root TEXT NOT NULL, previous TEXT, position INTEGER NOT NULL, author TEXT NOT NULL`,
  intents: `id INTEGER PRIMARY KEY, intent TEXT NOT NULL`,
  recovered: `session TEXT NOT NULL, restore TEXT NOT NULL`,
  checkpoints: `session TEXT NOT NULL, number INTEGER NOT NULL, start INTEGER NOT NULL, end INTEGER NOT NULL,
    time INTEGER NOT NULL, named INTEGER NOT NULL, pruned INTEGER NOT NULL, PRIMARY KEY (session, number)`,
  holds: `owner TEXT NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL, PRIMARY KEY (owner, session)`,
  imports: `id TEXT NOT NULL, session TEXT NOT NULL, position INTEGER NOT NULL, files TEXT NOT NULL,
    PRIMARY KEY (id, session)`,
};

export const SCHEMA = `
  CREATE TABLE meta (value TEXT NOT NULL);
  ${Object.entries(TABLES)
    .map(([name, columns]) => `CREATE TABLE ${name} (${columns});`)
    .join('\n')}
  CREATE INDEX journal_by_path ON journal (path);
  PRAGMA user_version = ${FORMAT};
`;

export interface Meta {
  roots: string[];
  /** Folders that were roots once. Whatever is there now may be another project, so no restore writes to it. */
  formerRoots: string[];
  limits: Limits;
  /** Nothing before this position is kept. */
  floor: Position;
  /** Moves when pins are removed or rewritten, so that other processes drop what they remember. */
  epoch: number;
  /** Moves when `listings` changes. */
  generation: number;
  /** The last scan that finished, and the settings that its listings hold for. */
  scan?: { position: Position; time: number; settings: string; files: number };
  overflow?: Overflow;
  nestedRepositories: string[];
  /** The branch last seen in each repository. */
  branches: Record<string, string | null>;
  usedAt: number;
  /** The last pruning, with the size of the database and of the history in it just after. */
  pruning: { time: number; bytes: number; historyBytes: number };
}

export function freshMeta(): Meta {
  const now = Date.now();
  return {
    roots: [],
    formerRoots: [],
    limits: DEFAULT_LIMITS,
    // Starting from the clock, a new database never reuses the positions of one that was lost.
    floor: now * 1000,
    epoch: 0,
    generation: 0,
    nestedRepositories: [],
    branches: {},
    usedAt: now,
    pruning: { time: now, bytes: 0, historyBytes: 0 },
  };
}
