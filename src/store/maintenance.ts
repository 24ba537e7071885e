// Housekeeping on a store that other processes may have open. Runs in a worker.
import fs from 'node:fs';
import type { ClearResult, Limits, PruneResult, StoreStatus } from './api.ts';
import { Database } from './database.ts';
import { tryLstat } from './disk.ts';
import { importedHashes } from './imports.ts';
import { storeFiles } from './layout.ts';
import { DAY } from './limits.ts';
import { FileLock } from './locks.ts';
import { assemble, disassemble, type Parts } from './parts.ts';
import { problemOf } from './problems.ts';
import { pendingIntent, recover } from './restore/intent.ts';
import { historyBytes, isPruningDue, keptCheckpoints, prune } from './retention.ts';
import { freshMeta, TABLES } from './schema.ts';
import { prefixOf } from './states.ts';

/** The database, and the files that SQLite keeps beside it. */
const DATABASE_SUFFIXES = ['-wal', '-shm', ''];

/** What verifying found. The caller words it. */
export interface Findings {
  contents: number;
  structure: string[];
  /** Files of which a version is damaged, or missing though a checkpoint needs it. */
  damaged: string[];
  missing: string[];
}

async function withStore<T>(directory: string, work: (parts: Parts) => T | Promise<T>): Promise<T> {
  const parts = assemble(await Database.open(directory, { create: false }));
  try {
    return await work(parts);
  } finally {
    await disassemble(parts);
  }
}

function exclusively<T>(directory: string, work: (parts: Parts) => T): Promise<T> {
  return withStore(directory, (parts) =>
    parts.db.lock.during(async () => {
      await recover(parts);
      return work(parts);
    }),
  );
}

function bytesOnDisk(directory: string): number {
  const file = storeFiles(directory).database;
  return DATABASE_SUFFIXES.reduce((bytes, suffix) => bytes + (tryLstat(file + suffix)?.size ?? 0), 0);
}

function isOrphaned({ db }: Parts): boolean {
  const { roots } = db.meta;
  return roots.length > 0 && !roots.some((root) => fs.existsSync(root));
}

export async function status(directory: string): Promise<StoreStatus> {
  const empty = { directory, roots: [], bytes: bytesOnDisk(directory), historyBytes: 0, checkpoints: 0 };
  try {
    return await withStore(directory, (parts): StoreStatus => {
      const { roots, usedAt, overflow } = parts.db.meta;
      const checkpoints = keptCheckpoints(parts);
      const state = isOrphaned(parts) ? 'orphaned' : overflow ? 'limited' : 'ok';
      return { ...empty, roots, state, checkpoints, historyBytes: historyBytes(parts), lastUsed: usedAt };
    });
  } catch (error) {
    const code = problemOf(error, directory)?.code;
    if (code === 'missing' || code === 'newer' || code === 'damaged') return { ...empty, state: code };
    throw error;
  }
}

export function pruneNow(directory: string, overrides?: Partial<Limits>): Promise<PruneResult> {
  return exclusively(directory, (parts) => prune(parts, overrides));
}

/** A folder that has gone may only have moved, so its store is left as it is until the age limit. */
export function pruneWhenDue(directory: string): Promise<void> {
  return withStore(directory, (parts) =>
    parts.db.lock.during(() => {
      const { usedAt, limits } = parts.db.meta;
      // An interrupted restore waits for its own workspace: upkeep writes no project's files.
      if (!isPruningDue(parts) || pendingIntent(parts)) return;
      if (isOrphaned(parts)) {
        if (Date.now() - usedAt < limits.retentionDays * DAY) return;
        const wanted =
          parts.db.get('SELECT 1 FROM checkpoints WHERE named AND NOT pruned') ?? parts.owners.living()[0];
        if (!wanted) return empty(parts);
      }
      prune(parts);
    }),
  );
}

function structureFaults({ db }: Parts): string[] {
  return db.column<string>('PRAGMA integrity_check(20)').filter((line) => line !== 'ok');
}

export function verify(directory: string): Promise<Findings> {
  return exclusively(directory, (parts) => {
    const { db, contents, journal } = parts;
    const structure = structureFaults(parts);
    if (structure.length > 0) return { contents: 0, structure, damaged: [], missing: [] };
    const hashes = db.column<string>('SELECT hash FROM contents ORDER BY id');
    const bad = hashes.filter((hash) => !contents.find(hash));
    const sql =
      "SELECT DISTINCT path FROM journal WHERE type = 'file' AND value IN (SELECT value FROM json_each(?))";
    const damaged = db.column<string>(sql, JSON.stringify(bad));

    // Versions that only pruned checkpoints needed are rightly gone.
    const kept = db.all<{ start: number; end: number }>(
      `SELECT start, end FROM checkpoints WHERE named AND NOT pruned
       UNION ALL SELECT coalesce(min(start), ?), ? FROM checkpoints WHERE NOT named AND NOT pruned`,
      journal.tip,
      journal.tip,
    );
    const absent = db.all<{ path: string; position: number; until: number | null }>(
      `SELECT path, position,
         (SELECT min(position) FROM journal AS later WHERE later.path = journal.path AND later.position > journal.position) AS until
       FROM journal WHERE type = 'file' AND value NOT IN (SELECT hash FROM contents)`,
    );
    const missing = absent
      .filter(({ position, until }) =>
        kept.some(({ start, end }) => position <= end && (until ?? Infinity) > start),
      )
      .map((row) => row.path);
    const lostImports = [...importedHashes(db)].filter((hash) => !contents.find(hash));
    return {
      contents: hashes.length,
      structure,
      damaged,
      missing: [...new Set([...missing, ...lostImports])],
    };
  });
}

/** Positions go on from where they were, so that every earlier checkpoint reads as pruned. */
function empty({ db, journal }: Parts): void {
  db.transaction('durable', () => {
    const { roots, formerRoots, limits, epoch, generation } = db.meta;
    const fresh = freshMeta();
    const floor = Math.max(fresh.floor, journal.tip + 1);
    for (const table of Object.keys(TABLES)) {
      if (table !== 'checkpoints' && table !== 'holds') db.run(`DELETE FROM ${table}`);
    }
    db.run('UPDATE checkpoints SET pruned = 1');
    db.updateMeta({
      ...fresh,
      roots,
      formerRoots,
      limits,
      floor,
      scan: undefined,
      overflow: undefined,
      epoch: epoch + 1,
      generation: generation + 1,
    });
  });
  db.shrink();
}

export async function clear(directory: string): Promise<ClearResult> {
  const before = bytesOnDisk(directory);
  try {
    const cleared = await exclusively(directory, (parts) => {
      const sound = structureFaults(parts).length === 0;
      if (sound) empty(parts);
      return sound;
    });
    if (cleared) return { freedBytes: Math.max(0, before - bytesOnDisk(directory)) };
  } catch (error) {
    const code = problemOf(error, directory)?.code;
    if (code === 'missing') return { freedBytes: 0 };
    if (code === 'diskFull') {
      await startOver(directory, (file) => fs.rmSync(file));
      return { freedBytes: Math.max(0, before - bytesOnDisk(directory)) };
    }
    if (code !== 'damaged') throw error;
  }
  const keptDamaged = storeFiles(directory).database.replace(/\.sqlite$/, `.damaged-${Date.now()}.sqlite`);
  await startOver(directory, (file, suffix) => fs.renameSync(file, keptDamaged + suffix));
  return { freedBytes: 0, keptDamaged };
}

async function startOver(directory: string, dispose: (file: string, suffix: string) => void): Promise<void> {
  const files = storeFiles(directory);
  const lock = new FileLock(files.lock);
  try {
    await lock.during(() => {
      for (const suffix of DATABASE_SUFFIXES) {
        if (fs.existsSync(files.database + suffix)) dispose(files.database + suffix, suffix);
      }
    });
  } finally {
    lock.close();
  }
  (await Database.open(directory, { create: true })).close();
}

/** Points the history of each old root at its new place. */
export function relink(
  directory: string,
  moves: [from: string, to: string][],
  roots: string[],
): Promise<void> {
  return withStore(directory, ({ db }) =>
    db.lock.during(() =>
      db.transaction('durable', () => {
        const { meta } = db;
        // In two steps, by way of a mark that no path starts with, since one root may move to where another was.
        const steps = [
          ...moves
            .map(([from], index) => [from, `?${index}`] as const)
            .sort((a, b) => b[0].length - a[0].length),
          ...moves.map(([, to], index) => [`?${index}`, to] as const),
        ];
        for (const [from, to] of steps) {
          for (const table of ['journal', 'pins']) {
            db.run(
              `UPDATE OR REPLACE ${table} SET path = ? || substr(path, length(?) + 1) WHERE path = ? OR instr(path, ?) = 1`,
              to,
              from,
              from,
              prefixOf(from),
            );
          }
          const rewrite = (text: string) => JSON.stringify(prefixOf(text)).slice(0, -1);
          db.run(
            'UPDATE intents SET intent = replace(intent, ?, ?)',
            `"path":${rewrite(from)}`,
            `"path":${rewrite(to)}`,
          );
        }
        db.run('DELETE FROM listings');
        const left = meta.roots.filter((root) => !moves.some(([from]) => from === root));
        db.updateMeta({
          roots,
          formerRoots: [...new Set([...meta.formerRoots, ...left])].filter((root) => !roots.includes(root)),
          nestedRepositories: [],
          overflow: undefined,
          epoch: meta.epoch + 1,
          generation: meta.generation + 1,
        });
      }),
    ),
  );
}
