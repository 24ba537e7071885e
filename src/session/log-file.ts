// A session's log on disk, which is only ever appended to.
import {
  appendFileSync,
  closeSync,
  fdatasync,
  fstatSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  statSync,
} from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { t } from '@vscode/l10n';
import { messageOf, UserError } from '../platform/errors.ts';
import { formatLines, NEWLINE, parseLines, PIECE_BYTES, readFrom } from './lines.ts';
import { Outline } from './outline.ts';
import type { LogRecord } from './records.ts';

export function logNotWritten(cause: unknown): UserError {
  return new UserError(
    t('The session log could not be written ({0}). Check the disk, then send again.', messageOf(cause)),
    { cause },
  );
}

export class LogFile {
  readonly path: string;
  damagedLines = 0;
  /** The file ends in the middle of a line. */
  torn = false;
  readonly #outline: Outline;
  #offset = 0;
  #descriptor?: number;
  #lastSync: Promise<void> = Promise.resolve();
  #syncQueued = false;

  constructor(file: string, outlineFile: string) {
    this.path = file;
    this.#outline = new Outline(outlineFile, file);
  }

  get isEmpty(): boolean {
    return this.#offset === 0 && !this.torn;
  }

  /** Something else has deleted the file or cut it short, so what is appended would follow nothing. */
  get hasShrunk(): boolean {
    return (statSync(this.path, { throwIfNoEntry: false })?.size ?? 0) < this.#offset;
  }

  /** What has been added since the last read or write, a piece at a time. */
  *unread(): Generator<LogRecord[]> {
    const pieces =
      this.#offset === 0 ? this.#outline.read() : [parseLines(readFrom(this.path, this.#offset), this.path)];
    this.torn = false;
    for (const { records, damaged, length, torn } of pieces) {
      this.#offset += length;
      this.damagedLines += damaged;
      this.torn = torn;
      yield records;
    }
  }

  /** Every sound record, read afresh. */
  records(): LogRecord[] {
    return parseLines(readFrom(this.path, 0), this.path).records;
  }

  /** Once this returns the records survive a kill; they reach the disk itself a moment later. */
  append(records: readonly LogRecord[]): void {
    try {
      const descriptor = this.#open();
      this.#appendWhole(descriptor, Buffer.from(formatLines(records)));
      this.#syncSoon(descriptor);
    } catch (error) {
      throw logNotWritten(error);
    }
    if (this.#offset > this.#outline.covered + PIECE_BYTES) this.#outline.extend();
  }

  /** Waits until everything is on the disk, and lets go of the file. */
  async close(): Promise<void> {
    const descriptor = this.#descriptor;
    if (descriptor === undefined) return;
    const synced = this.#lastSync;
    this.#descriptor = undefined;
    this.#lastSync = Promise.resolve();
    this.#syncQueued = false;
    await synced.finally(() => closeSync(descriptor));
  }

  #open(): number {
    if (this.#descriptor !== undefined) return this.#descriptor;
    mkdirSync(path.dirname(this.path), { recursive: true, mode: 0o700 });
    return (this.#descriptor = openSync(this.path, 'a+', 0o600));
  }

  #appendWhole(descriptor: number, lines: Buffer): void {
    const { size } = fstatSync(descriptor);
    const last = Buffer.of(NEWLINE);
    if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
    // Ends a torn line, so that it cannot take the next one with it.
    const bytes = last[0] === NEWLINE ? lines : Buffer.concat([Buffer.of(NEWLINE), lines]);
    try {
      appendFileSync(descriptor, bytes);
    } catch (error) {
      // The caller takes it that nothing was written, and will use these records' ids again.
      ftruncateSync(descriptor, size);
      throw error;
    }
    this.#offset = size + bytes.length;
    if (this.torn) this.damagedLines++;
    this.torn = false;
  }

  #syncSoon(descriptor: number): void {
    if (this.#syncQueued) return;
    this.#syncQueued = true;
    const sync = () => {
      this.#syncQueued = false;
      return promisify(fdatasync)(descriptor);
    };
    this.#lastSync = this.#lastSync.then(sync, sync);
    // A failure is reported by close().
    this.#lastSync.catch(() => undefined);
  }
}
