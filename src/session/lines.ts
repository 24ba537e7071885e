// The text of a log: one JSON record a line.
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { t } from '@vscode/l10n';
import { hasCode, messageOf, UserError } from '../platform/errors.ts';
import { LOG_VERSION, LogRecord } from './records.ts';

export const NEWLINE = 0x0a;
/** A few milliseconds of parsing. */
export const PIECE_BYTES = 256 * 1024;

export interface ParsedLines {
  records: LogRecord[];
  /** Lines that could not be read. They stay in the file. */
  damaged: number;
  /** How many bytes were dealt with. An unfinished last line is not among them, as its writer may still be at work. */
  length: number;
  /** There is such a line. */
  torn: boolean;
}

export function parseLines(bytes: Buffer, source: string): ParsedLines {
  const parsed: ParsedLines = { records: [], damaged: 0, length: 0, torn: false };
  while (parsed.length < bytes.length) {
    const newline = bytes.indexOf(NEWLINE, parsed.length);
    const end = newline === -1 ? bytes.length : newline + 1;
    const text = bytes.toString('utf8', parsed.length, end);
    // A power cut can leave zeros in place of lines, newline and all, ahead of a good one.
    const hasZeros = text.includes('\0');
    const line = (hasZeros ? text.slice(text.lastIndexOf('\0') + 1) : text).trim();
    const record = line === '' ? undefined : parseLine(line, source);
    if (record) parsed.records.push(record);
    else if (newline === -1) return { ...parsed, torn: true };
    if (hasZeros || (!record && line !== '')) parsed.damaged++;
    parsed.length = end;
  }
  return parsed;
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

/** A file from `offset` on, all of it or as much as fits `into`; nothing if there is no such file. */
export function readFrom(file: string, offset: number, into?: Buffer): Buffer {
  let descriptor;
  try {
    descriptor = openSync(file, 'r');
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return Buffer.alloc(0);
    throw new UserError(t('The session log could not be read: {0}', messageOf(error)));
  }
  try {
    const bytes = into ?? Buffer.allocUnsafe(Math.max(0, fstatSync(descriptor).size - offset));
    return bytes.subarray(0, readSync(descriptor, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(descriptor);
  }
}

/** Cuts a log at line ends. A piece that `isFull` stays the same however the log grows. */
export function* piecesOf(bytes: Buffer): Generator<Buffer> {
  for (let start = 0; start < bytes.length;) {
    const end = bytes.indexOf(NEWLINE, start + PIECE_BYTES) + 1 || bytes.length;
    yield bytes.subarray(start, end);
    start = end;
  }
}

export function isFull(piece: Buffer): boolean {
  return piece.length > PIECE_BYTES && piece.at(-1) === NEWLINE;
}
