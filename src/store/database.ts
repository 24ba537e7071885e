import fs from 'node:fs';
import { DatabaseSync, type SQLInputValue, type StatementSync } from 'node:sqlite';
import { storeFiles } from './layout.ts';
import { MB } from './limits.ts';
import { createPrivateFile, FileLock } from './locks.ts';
import { isDiskFull, StoreProblem } from './problems.ts';
import { spendReserve } from './reserve.ts';
import { FORMAT, freshMeta, SCHEMA, type Meta } from './schema.ts';

const BUSY_TIMEOUT_MS = 30_000;
const VACUUM_PAGES = 1000;

/** `durable` survives a power cut. `lazy` survives a kill, and becomes durable with the next durable commit. */
export type Durability = 'durable' | 'lazy';

export class Database {
  readonly directory: string;
  /** Held through every operation that looks at the workspace or changes the journal, across its transactions. */
  readonly lock: FileLock;
  readonly #connection: DatabaseSync;
  readonly #inode: number;
  readonly #statements = new Map<string, StatementSync>();
  #durability?: Durability;
  #meta?: { holding?: symbol; value: Meta };

  private constructor(directory: string) {
    const files = storeFiles(directory);
    this.directory = directory;
    this.#inode = fs.statSync(files.database).ino;
    this.#connection = new DatabaseSync(files.database);
    this.lock = new FileLock(files.lock);
  }

  static async open(directory: string, { create }: { create: boolean }): Promise<Database> {
    const file = storeFiles(directory).database;
    if (create) createPrivateFile(file);
    else if (!fs.existsSync(file)) throw new StoreProblem({ code: 'missing', directory });
    const database = new Database(directory);
    try {
      await database.#prepare();
      return database;
    } catch (error) {
      database.close();
      if (isDiskFull(error) && spendReserve(directory)) return Database.open(directory, { create });
      throw error;
    }
  }

  async #prepare(): Promise<void> {
    this.#connection.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    if (this.#pragma('user_version') === 0) await this.lock.during(() => this.#create());
    if (this.#pragma('user_version') > FORMAT)
      throw new StoreProblem({ code: 'newer', directory: this.directory });
    this.#connection.exec(`PRAGMA journal_size_limit = ${16 * MB}; PRAGMA cache_size = -12000`);
    // A plain sync on macOS leaves the drive free to reorder writes, which a power cut could turn into damage.
    this.#connection.exec('PRAGMA checkpoint_fullfsync = ON');
    if (!this.get('SELECT 1 FROM meta WHERE json_valid(value)')) throw this.#damaged();
  }

  #create(): void {
    if (this.#pragma('user_version') !== 0) return;
    if (this.get('SELECT 1 FROM sqlite_schema')) throw this.#damaged();
    this.#connection.exec(
      'PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL',
    );
    this.transaction('lazy', () => {
      this.#connection.exec(SCHEMA);
      this.run('INSERT INTO meta VALUES (?)', JSON.stringify(freshMeta()));
    });
  }

  #damaged(): StoreProblem {
    return new StoreProblem({ code: 'damaged', directory: this.directory });
  }

  #pragma(name: string): number {
    return this.get<Record<string, number>>(`PRAGMA ${name}`)?.[name] ?? 0;
  }

  #statement(sql: string, asTuples = false): StatementSync {
    let statement = this.#statements.get(sql);
    if (!statement) this.#statements.set(sql, (statement = this.#connection.prepare(sql)));
    statement.setReturnArrays(asTuples);
    return statement;
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.#statement(sql).get(...values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#statement(sql).all(...values) as Row[];
  }

  iterate<Row>(sql: string, ...values: SQLInputValue[]): Iterable<Row> {
    return this.#statement(sql).iterate(...values) as Iterable<Row>;
  }

  /** Rows as arrays, which cost a third of what objects do. */
  tuples<Row extends unknown[]>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#statement(sql, true).all(...values) as unknown as Row[];
  }

  /** The first column of every row. */
  column<Value>(sql: string, ...values: SQLInputValue[]): Value[] {
    return this.tuples<[Value]>(sql, ...values).map(([value]) => value);
  }

  /** Gives the id of the row that was inserted, if one was. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return Number(this.#statement(sql).run(...values).lastInsertRowid);
  }

  /** `work` must not be asynchronous: calls that do not wait their turn share this connection. */
  transaction<T>(durability: Durability, work: () => T): T {
    if (this.#connection.isTransaction) return work();
    if (durability !== this.#durability) {
      this.#connection.exec(`PRAGMA synchronous = ${durability === 'durable' ? 'FULL' : 'NORMAL'}`);
      this.#durability = durability;
    }
    this.run('BEGIN IMMEDIATE');
    try {
      const result = work();
      this.run('COMMIT');
      return result;
    } catch (error) {
      this.#meta = undefined;
      // After a full disk or an I/O error, SQLite may have rolled back already.
      if (this.#connection.isTransaction) this.run('ROLLBACK');
      if (isDiskFull(error)) this.#makeRoom();
      throw error;
    }
  }

  /** The log keeps the size that a failed transaction gave it, which would leave the disk full for everyone. */
  #makeRoom(): void {
    spendReserve(this.directory);
    try {
      this.get('PRAGMA wal_checkpoint(TRUNCATE)');
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }

  /** Commits `work` and empties the log, so that a run of such steps needs only the space of one. */
  smallStep(work: () => void): void {
    this.transaction('lazy', work);
    this.get('PRAGMA wal_checkpoint(PASSIVE)');
  }

  /** Only the holder of the lock changes it, so it is read once per holding. */
  get meta(): Meta {
    const { holding } = this.lock;
    if (holding && holding === this.#meta?.holding) return this.#meta.value;
    const text = this.get<{ value: string }>('SELECT value FROM meta')?.value;
    if (text === undefined) throw this.#damaged();
    this.#meta = { holding, value: JSON.parse(text) as Meta };
    return this.#meta.value;
  }

  updateMeta(changes: Partial<Meta>): void {
    this.transaction('lazy', () => {
      this.run('UPDATE meta SET value = ?', JSON.stringify({ ...this.meta, ...changes }));
      this.#meta = undefined;
    });
  }

  get bytes(): number {
    return this.#pragma('page_count') * this.#pragma('page_size');
  }

  /** Gives free pages back to the file system, so many at a time. */
  shrink(pages = VACUUM_PAGES): void {
    while (this.#pragma('freelist_count') > 0) {
      this.smallStep(() => this.#connection.exec(`PRAGMA incremental_vacuum(${pages})`));
    }
    this.get('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  /** Whether the file that was opened has been removed or replaced. */
  get isStale(): boolean {
    return fs.statSync(storeFiles(this.directory).database, { throwIfNoEntry: false })?.ino !== this.#inode;
  }

  close(): void {
    this.#connection.close();
    this.lock.close();
  }
}
