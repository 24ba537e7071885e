import type { Database } from '../database.ts';
import type { Helpers } from '../helpers/helpers.ts';
import { changedOn, newBoard, STAMP_LENGTH, sweep, type Watched } from './stamps.ts';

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

export interface Size {
  files: number;
  bytes: number;
}

export function addTo(size: Size, listing: Listing, sign: 1 | -1): void {
  size.files += sign * fileCount(listing);
  size.bytes += sign * listing.bytes;
}

/**
 * The cache that lets a scan skip what has not changed, shared by all processes through the database. It holds as
 * of the last scan; paths that have later rows are looked at again whatever their stamps say.
 */
export class Listings {
  readonly byPath = new Map<string, Listing>();
  readonly size: Size = { files: 0, bytes: 0 };
  readonly #byId = new Map<number, Listing>();
  readonly #db: Database;
  readonly #helpers: Helpers;
  /** Ids that have changed since the helpers were last told. */
  readonly #untold = new Set<number>();
  #generation = -1;
  #largestId = 0;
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
    for (const [id, text, stamps] of this.#db.tuples<[number, string, Uint8Array]>(sql, this.#generation)) {
      this.#set(Object.assign(JSON.parse(text) as Listing, { id, stamps: new Float64Array(stamps.buffer) }));
    }
    this.#generation = generation;
  }

  #set(listing: Listing): void {
    const old = this.#byId.get(listing.id);
    if (old) this.#drop(old);
    this.byPath.set(listing.path, listing);
    this.#byId.set(listing.id, listing);
    this.#untold.add(listing.id);
    this.#largestId = Math.max(this.#largestId, listing.id);
    addTo(this.size, listing, 1);
  }

  #drop(listing: Listing): void {
    this.byPath.delete(listing.path);
    if (this.#byId.delete(listing.id)) addTo(this.size, listing, -1);
    this.#untold.add(listing.id);
  }

  /** The folders in which any stamp differs. */
  changed(): Listing[] {
    const board = newBoard(this.#largestId);
    if (this.size.files + this.#byId.size >= this.#sharedFrom) {
      const updates = [...this.#untold].map((id) => {
        const listing = this.#byId.get(id);
        return listing ? { id, path: listing.path, files: listing.files, stamps: listing.stamps } : id;
      });
      this.#untold.clear();
      this.#helpers.sweep(board, updates);
    }
    this.#sharedFrom = SHARED_SWEEP_PATHS;
    sweep(board, this.#byId, 0);
    return changedOn(board, this.#byId);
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
