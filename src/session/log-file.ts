// A session's log on disk: one JSON record a line, only ever appended to.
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
import { setImmediate } from 'node:timers/promises';
import { promisify } from 'node:util';
import { t } from '@vscode/l10n';
import { hasCode, messageOf, UserError } from '../platform/errors.ts';
import { LOG_VERSION, LogRecord } from './records.ts';

const NEWLINE = 0x0a;
/** A few milliseconds of parsing. */
const PIECE_BYTES = 256 * 1024;

export interface ParsedLines {
  records: LogRecord[];
  /** Lines that could not be read. They stay in the file. */
  damaged: number;
  /** How many bytes were dealt with. An unfinished last line is not among them, as its writer may still be at work. */
  length: number;
}

export function parseLines(bytes: Buffer, source: string): ParsedLines {
  const parsed: ParsedLines = { records: [], damaged: 0, length: 0 };
  while (parsed.length < bytes.length) {
    const newline = bytes.indexOf(NEWLINE, parsed.length);
    const end = newline === -1 ? bytes.length : newline + 1;
    const text = bytes.toString('utf8', parsed.length, end);
    // A power cut can leave zeros in place of lines, newline and all, ahead of a good one.
    const hasZeros = text.includes('\0');
    const line = (hasZeros ? text.slice(text.lastIndexOf('\0') + 1) : text).trim();
    const record = line === '' ? undefined : parseLine(line, source);
    if (record) parsed.records.push(record);
    else if (newline === -1) break;
    if (hasZeros || (!record && line !== '')) parsed.damaged++;
    parsed.length = end;
  }
  return parsed;
}

/** Cuts a long log at line ends and lets other work run between the pieces. */
export async function* inPieces(bytes: Buffer): AsyncGenerator<Buffer> {
  for (let start = 0; start < bytes.length; await setImmediate()) {
    const end = bytes.indexOf(NEWLINE, start + PIECE_BYTES) + 1 || bytes.length;
    yield bytes.subarray(start, end);
    start = end;
  }
}

function parseLine(line: string, source: string): LogRecord | undefined {
  let value: { type?: unknown; version?: unknown } | null;
  try {
    value = JSON.parse(line) as typeof value;
  } catch {
    return undefined;
  }
  if (value?.type === 'session' && Number(value.version) > LOG_VERSION) {
    throw new UserError(t('{0} was written by a newer Mulligan. Update Mulligan to open it.', source));
  }
  return LogRecord.safeParse(value).data;
}

export function formatLines(records: readonly LogRecord[]): string {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** All of a file from `offset` on; nothing if there is no such file. */
export function readFrom(file: string, offset: number): Buffer {
  let descriptor;
  try {
    descriptor = openSync(file, 'r');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return Buffer.alloc(0);
    throw new UserError(t('The session log could not be read: {0}', messageOf(error)));
  }
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(descriptor).size - offset));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(descriptor);
  }
}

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
  #offset = 0;
  #descriptor?: number;
  #lastSync: Promise<void> = Promise.resolve();
  #syncQueued = false;

  constructor(file: string) {
    this.path = file;
  }

  get isEmpty(): boolean {
    return this.#offset === 0 && !this.torn;
  }

  /** Something else has deleted the file or cut it short, so what is appended would follow nothing. */
  get hasShrunk(): boolean {
    return (statSync(this.path, { throwIfNoEntry: false })?.size ?? 0) < this.#offset;
  }

  /** What has been added since the last read or write. */
  unread(): Buffer {
    return readFrom(this.path, this.#offset);
  }

  /** Takes in what `unread` gave, or the next piece of it. */
  take(bytes: Buffer): LogRecord[] {
    const { records, damaged, length } = parseLines(bytes, this.path);
    this.#offset += length;
    this.damagedLines += damaged;
    this.torn = length < bytes.length;
    return records;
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
