import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import { hasCode } from '../platform/errors.ts';
import { PRIVATE_FILE, PRIVATE_FOLDER, storeFiles } from './layout.ts';
import { isSqliteError } from './problems.ts';

const LONGEST_PAUSE_MS = 20;

export function createPrivateFile(file: string): void {
  try {
    // Never open a file that exists: closing any descriptor of it would drop this process's locks on it.
    fs.writeFileSync(file, '', { flag: 'wx', mode: PRIVATE_FILE });
  } catch (error) {
    if (!hasCode(error, 'EEXIST')) throw error;
  }
}

/** A lock that the system releases when its process dies. It is an empty database, as Node has no other file locks. */
export class FileLock {
  /** Identifies the present holding of the lock, if it is held. */
  holding?: symbol;
  readonly #database: DatabaseSync;
  #prepared = false;

  constructor(file: string) {
    createPrivateFile(file);
    this.#database = new DatabaseSync(file);
  }

  tryAcquire(): boolean {
    try {
      if (!this.#prepared) this.#database.exec('PRAGMA journal_mode = MEMORY');
      this.#prepared = true;
      this.#database.exec('BEGIN IMMEDIATE');
      return true;
    } catch (error) {
      if (isSqliteError(error, 'busy')) return false;
      throw error;
    }
  }

  isFree(): boolean {
    const free = this.tryAcquire();
    if (free) this.#database.exec('ROLLBACK');
    return free;
  }

  async during<T>(work: () => T | Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let pause = 1; !this.tryAcquire(); pause = Math.min(pause + 1, LONGEST_PAUSE_MS)) {
      await setTimeout(pause, undefined, { signal });
    }
    this.holding = Symbol();
    try {
      return await work();
    } finally {
      this.holding = undefined;
      this.#database.exec('ROLLBACK');
    }
  }

  close(): void {
    this.#database.close();
  }
}

/** Tells which open stores still live. Each keeps a file locked; a process id could have been reused. */
export class Owners {
  readonly #folder: string;
  #mine?: { id: string; lock: FileLock };

  constructor(directory: string) {
    this.#folder = storeFiles(directory).owners;
  }

  /** This store's id, under which it registers steps and holds. */
  claim(): string {
    while (!this.#mine) {
      fs.mkdirSync(this.#folder, PRIVATE_FOLDER);
      const id = randomUUID();
      const file = path.join(this.#folder, id);
      const lock = new FileLock(file);
      // Another process's sweep may take the file before it is locked.
      if (lock.tryAcquire() && fs.existsSync(file)) this.#mine = { id, lock };
      else lock.close();
    }
    return this.#mine.id;
  }

  isMine(id: string): boolean {
    return id === this.#mine?.id;
  }

  /** Also removes what a dead owner left. */
  isAlive(id: string): boolean {
    if (this.isMine(id)) return true;
    const file = path.join(this.#folder, id);
    if (!fs.existsSync(file)) return false;
    const lock = new FileLock(file);
    const dead = lock.tryAcquire();
    // Windows cannot remove an open file; elsewhere it goes while still locked, so that `claim` notices.
    if (dead && process.platform !== 'win32') fs.rmSync(file, { force: true });
    lock.close();
    if (dead) fs.rmSync(file, { force: true });
    return !dead;
  }

  living(): string[] {
    return fs.existsSync(this.#folder) ? fs.readdirSync(this.#folder).filter((id) => this.isAlive(id)) : [];
  }

  close(): void {
    if (!this.#mine) return;
    this.#mine.lock.close();
    fs.rmSync(path.join(this.#folder, this.#mine.id), { force: true });
  }
}
