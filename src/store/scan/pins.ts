import type { Database } from '../database.ts';

/** Files that a file tool has written. They stay covered wherever they are, and whatever ignores them. */
export class Pins {
  readonly #db: Database;
  /** Each with the stamp that it had when a scan last recorded it apart from any listing. */
  #pins = new Map<string, Float64Array | undefined>();
  #lastId = 0;
  #epoch = -1;

  constructor(db: Database) {
    this.#db = db;
  }

  load(): Map<string, Float64Array | undefined> {
    const { epoch } = this.#db.meta;
    if (epoch !== this.#epoch) {
      this.#pins = new Map();
      this.#lastId = 0;
      this.#epoch = epoch;
    }
    const sql = 'SELECT id, path FROM pins WHERE id > ? ORDER BY id';
    for (const { id, path } of this.#db.all<{ id: number; path: string }>(sql, this.#lastId)) {
      this.#pins.set(path, undefined);
      this.#lastId = id;
    }
    return this.#pins;
  }

  has(file: string): boolean {
    return this.#db.get('SELECT 1 FROM pins WHERE path = ?', file) !== undefined;
  }

  add(files: string[]): void {
    for (const file of files) this.#db.run('INSERT OR IGNORE INTO pins (path) VALUES (?)', file);
  }
}
