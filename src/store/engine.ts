import fs from 'node:fs';
import type { Limits, RecoveredRestore } from './api.ts';
import { Database } from './database.ts';
import { tryRealPath } from './disk.ts';
import { PRIVATE_FOLDER } from './layout.ts';
import { withLimits } from './limits.ts';
import { assemble, disassemble, type Parts } from './parts.ts';
import { isDiskFull, StoreProblem } from './problems.ts';
import { keepReserve } from './reserve.ts';
import { Restores } from './restore/apply.ts';
import { pendingIntent, recover } from './restore/intent.ts';
import { hold, isPruningDue, prune, release } from './retention.ts';
import { isWithin } from './states.ts';

const IDLE_MS = 5000;
const USED_AT_PRECISION_MS = 60_000;

export interface StoreOptions {
  directory: string;
  roots: readonly string[];
  /** Remembered in the store, for whoever opens it without any. */
  limits?: Partial<Limits>;
}

/** One open store, inside its worker: the order of calls, the lock between processes, and upkeep. */
export class Engine {
  parts: Parts;
  restores: Restores;
  readonly #options: StoreOptions;
  readonly #held = new Set<string>();
  #queue: Promise<unknown> = Promise.resolve();
  #configured = false;
  #upkeep?: NodeJS.Timeout;
  #upkeepFailed = false;

  private constructor(db: Database, options: StoreOptions) {
    this.parts = assemble(db);
    this.restores = new Restores(this.parts);
    this.#options = options;
  }

  static async open(options: StoreOptions): Promise<Engine> {
    fs.mkdirSync(options.directory, PRIVATE_FOLDER);
    const directory = fs.realpathSync.native(options.directory);
    if (options.roots.some((root) => isWithin([directory], tryRealPath(root) ?? root))) {
      throw new StoreProblem({ code: 'holdsWorkspace', directory });
    }
    const engine = new Engine(await Database.open(directory, { create: true }), options);
    try {
      // Opening never waits for another window's first snapshot; if that is busy, the first call does this instead.
      if (pendingIntent(engine.parts) || engine.parts.db.lock.isFree()) await engine.#locked(() => undefined);
      return engine;
    } catch (error) {
      await disassemble(engine.parts);
      throw error;
    }
  }

  /** Runs after every call that was made before it. */
  inTurn<T>(work: (parts: Parts) => T | Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      if (this.parts.db.isStale) await this.#reopen();
      return work(this.parts);
    });
    // The caller hears of a failure through `result`.
    this.#queue = result.catch(() => undefined);
    return result;
  }

  /** In turn, and alone among all processes. */
  exclusively<T>(work: (parts: Parts) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.inTurn(() => {
      this.#upkeep ??= setTimeout(() => void this.#tidy(), IDLE_MS);
      return this.#locked(work, signal).finally(() => this.#upkeep?.refresh());
    });
  }

  #locked<T>(work: (parts: Parts) => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    const { parts } = this;
    return parts.db.lock.during(async () => {
      signal?.throwIfAborted();
      await recover(parts);
      if (!this.#configured) this.#configure();
      if (Date.now() - parts.db.meta.usedAt > USED_AT_PRECISION_MS) this.#touch();
      return work(parts);
    }, signal);
  }

  #configure(): void {
    const { db } = this.parts;
    const { meta } = db;
    const roots = [...new Set(this.#options.roots.map((root) => tryRealPath(root) ?? root))];
    const formerRoots = [...new Set([...meta.formerRoots, ...meta.roots])].filter(
      (root) => !roots.includes(root),
    );
    const settings = { roots, formerRoots, limits: withLimits(meta.limits, this.#options.limits) };
    if (JSON.stringify({ ...meta, ...settings }) !== JSON.stringify(meta)) db.updateMeta(settings);
    keepReserve(db.directory);
    this.#configured = true;
  }

  /** A full disk must not stop a call that would write nothing else. */
  #touch(): void {
    try {
      this.parts.db.updateMeta({ usedAt: Date.now() });
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }

  /** `store clear` has replaced a damaged database. If it has simply gone, that is reported instead. */
  async #reopen(): Promise<void> {
    const old = this.parts;
    this.parts = assemble(await Database.open(old.db.directory, { create: false }));
    this.restores = new Restores(this.parts);
    this.#configured = false;
    await disassemble(old);
    for (const sessionId of this.#held) hold(this.parts, sessionId);
  }

  /** Prunes when it is due. After a failure it is left to the user, who meets the cause at the next checkpoint. */
  async #tidy(): Promise<void> {
    if (this.#upkeepFailed) return;
    try {
      await this.inTurn(
        (parts) => isPruningDue(parts) && this.#locked(() => isPruningDue(parts) && prune(parts)),
      );
    } catch {
      this.#upkeepFailed = true;
    }
  }

  hold(sessionId: string): void {
    hold(this.parts, sessionId);
    this.#held.add(sessionId);
  }

  release(sessionId: string): void {
    if (this.#held.delete(sessionId)) release(this.parts, sessionId);
  }

  async takeRecovered(sessionId: string): Promise<RecoveredRestore[]> {
    if (pendingIntent(this.parts)) await this.exclusively(() => undefined);
    const { db } = this.parts;
    if (!db.get('SELECT 1 FROM recovered WHERE session = ?', sessionId)) return [];
    const sql = 'DELETE FROM recovered WHERE session = ? RETURNING restore';
    return db
      .transaction('lazy', () => db.column<string>(sql, sessionId))
      .map((text) => JSON.parse(text) as RecoveredRestore);
  }

  async close(): Promise<void> {
    await this.#queue;
    // A command-line run is never idle for long enough.
    if (this.#upkeep) await this.#tidy();
    clearTimeout(this.#upkeep);
    await disassemble(this.parts);
  }
}
