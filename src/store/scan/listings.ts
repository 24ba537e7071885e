import type { Database } from '../database.ts';
import type { Helpers } from '../helpers/helpers.ts';
import { hasChanged, newBoard, STAMP_LENGTH, sweep, type Watched } from './stamps.ts';

/** Below this many paths, a sweep ends before another thread could be woken. */
const SHARED_SWEEP_PATHS = 1500;
/** And below this many, before one could be started. */
const SHARED_FIRST_SWEEP_PATHS = 30_000;

/** What the last scan saw in one covered folder. */
export interface Listing extends Watched {
  /** The first letter of each file's verdict. */
  verdicts: string;
  /** Covered and ignored subfolders, joined like `files`. */
  folders: string;
  ignoredFolders: string;
  /** The text of its `.gitignore`. */
  rules: string;
  repository: boolean;
  /** Of the files that are copied. */
  bytes: number;
}

export function fileCount(listing: Listing): number {
  return listing.stamps.length / STAMP_LENGTH - 1;
}

/**
 * The cache that lets a scan skip what has not changed, shared by all processes through the database. It holds as
 * of the last scan; paths that have later rows are looked at again whatever their stamps say.
 */
export class Listings {
  readonly byPath = new Map<string, Listing>();
  readonly #byId = new Map<number, Listing>();
  readonly #db: Database;
  readonly #helpers: Helpers;
  /** Ids that have changed since the helpers were last told. */
  readonly #untold = new Set<number>();
  #generation = -1;
  #sharedFrom = SHARED_FIRST_SWEEP_PATHS;

  constructor(db: Database, helpers: Helpers) {
    this.#db = db;
    this.#helpers = helpers;
  }

  /** Catches up with other processes' scans. */
  load(): void {
    const { generation, scan } = this.#db.meta;
    if (generation === this.#generation) return;
    // After a restart, they get ready while the listings load.
    if (scan && scan.files >= this.#sharedFrom) this.#helpers.start();
    if (this.#byId.size > 0) {
      const kept = new Set(
        this.#db.column('SELECT id FROM listings WHERE generation <= ?', this.#generation),
      );
      for (const listing of this.#byId.values()) if (!kept.has(listing.id)) this.#drop(listing);
    }
    const sql = 'SELECT id, listing, stamps FROM listings WHERE generation > ?';
    for (const row of this.#db.all<{ id: number; listing: string; stamps: Uint8Array }>(
      sql,
      this.#generation,
    )) {
      this.#set({
        ...(JSON.parse(row.listing) as Listing),
        id: row.id,
        stamps: new Float64Array(row.stamps.buffer),
      });
    }
    this.#generation = generation;
  }

  #set(listing: Listing): void {
    this.byPath.set(listing.path, listing);
    this.#byId.set(listing.id, listing);
    this.#untold.add(listing.id);
  }

  #drop({ id, path }: Listing): void {
    this.byPath.delete(path);
    this.#byId.delete(id);
    this.#untold.add(id);
  }

  /** The folders in which any stamp differs. */
  changed(): Listing[] {
    let largestId = 0;
    let paths = 0;
    for (const listing of this.#byId.values()) {
      largestId = Math.max(largestId, listing.id);
      paths += fileCount(listing) + 1;
    }
    const board = newBoard(largestId);
    if (paths >= this.#sharedFrom) {
      const updates = [...this.#untold].map((id) => {
        const listing = this.#byId.get(id);
        return listing ? { id, path: listing.path, files: listing.files, stamps: listing.stamps } : id;
      });
      this.#untold.clear();
      this.#helpers.sweep(board, updates);
    }
    this.#sharedFrom = SHARED_SWEEP_PATHS;
    sweep(board, this.#byId, 0);
    return [...this.#byId.values()].filter((listing) => hasChanged(board, listing));
  }

  /** Call within a transaction, and call what it gives once that has been committed. */
  save(updated: Listing[], dropped: Listing[]): () => void {
    if (updated.length === 0 && dropped.length === 0) return () => undefined;
    const generation = this.#generation + 1;
    for (const { id } of dropped) this.#db.run('DELETE FROM listings WHERE id = ?', id);
    for (const listing of updated) {
      const { id, stamps, paths: _paths, ...rest } = listing;
      const sql = 'INSERT OR REPLACE INTO listings VALUES (?, ?, ?, ?)';
      listing.id = this.#db.run(
        sql,
        id || null,
        generation,
        JSON.stringify(rest),
        new Uint8Array(stamps.buffer),
      );
    }
    this.#db.updateMeta({ generation });
    return () => {
      for (const listing of dropped) this.#drop(listing);
      for (const listing of updated) this.#set(listing);
      this.#generation = generation;
    };
  }
}
