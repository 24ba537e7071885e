// A cache that makes a long log quick to open. It has a line for each full piece of the log: a checksum, then the
// piece's records in brief. The piece itself is parsed only when something reads a field that was left out.
import { appendFileSync, closeSync, ftruncateSync, openSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { UserError } from '../platform/errors.ts';
import { isFull, NEWLINE, type ParsedLines, parseLines, piecesOf, readFrom } from './lines.ts';
import { LOG_VERSION, LogRecord } from './records.ts';

/** Records that are many or large. The others are outlined whole. */
const SHORTENED = new Set<LogRecord['type']>([
  'setup',
  'prompt',
  'reply',
  'result',
  'notice',
  'compaction',
  'turnEnd',
  'checkpoint',
  'begun',
]);

/** What opening a session reads of every record. With a field missing here it would still be right, but slow. */
const KEPT = new Set<string | symbol>([
  'type',
  'id',
  'parent',
  'mark',
  'usage',
  'status',
  'stepId',
  'state',
  'test',
  'told',
  'mail',
  'wasHeld',
  'number',
  'name',
  'bisect',
  'from',
]);

const CHECKSUM_LENGTH = 8;

/** The records are in brief, and `crc` is that of the piece. */
type PieceOutline = ParsedLines & { crc: number };

let rules: number | undefined;

/** It covers the rules too, so an outline by a Mulligan that reads records differently matches nothing. */
function checksum(json: Buffer | string): string {
  rules ??= crc32(
    JSON.stringify([
      LOG_VERSION,
      ...SHORTENED,
      ...KEPT,
      z.toJSONSchema(LogRecord, { unrepresentable: 'any' }),
    ]),
  );
  return crc32(json, rules).toString(16).padStart(CHECKSUM_LENGTH, '0');
}

function inBrief(record: LogRecord): LogRecord {
  if (!SHORTENED.has(record.type)) return record;
  return Object.fromEntries(Object.entries(record).filter(([field]) => KEPT.has(field))) as LogRecord;
}

/** Records that behave as whole ones, also when they are copied or written out. */
function completing(briefs: LogRecord[], readWhole: () => LogRecord[]): LogRecord[] {
  let isWhole = false;
  const having = (brief: LogRecord, field?: string | symbol) => {
    if (isWhole || (field !== undefined && KEPT.has(field))) return brief;
    // The conversation may have given an entry another parent.
    readWhole().forEach((whole, index) => Object.assign(briefs[index]!, { ...whole, ...briefs[index] }));
    isWhole = true;
    return brief;
  };
  const handler: ProxyHandler<LogRecord> = {
    get: (brief, field) => having(brief, field)[field as keyof LogRecord],
    has: (brief, field) => field in having(brief, field),
    ownKeys: (brief) => Reflect.ownKeys(having(brief)),
    getOwnPropertyDescriptor: (brief, field) => Reflect.getOwnPropertyDescriptor(having(brief, field), field),
  };
  return briefs.map((brief) => (SHORTENED.has(brief.type) ? new Proxy(brief, handler) : brief));
}

export class Outline {
  /** How much of the log it describes. */
  covered = 0;
  readonly #path: string;
  readonly #logPath: string;
  /** How much of its own file does that. */
  #length = 0;

  constructor(file: string, logFile: string) {
    this.#path = file;
    this.#logPath = logFile;
  }

  /** The log from `covered` on, a piece at a time. What the outline lacks is parsed, and added to it. */
  *read(): Generator<ParsedLines> {
    yield* this.#readOutlined();
    for (const piece of piecesOf(readFrom(this.#logPath, this.covered))) {
      const parsed = parseLines(piece, this.#logPath);
      if (isFull(piece)) this.#add(piece, parsed);
      yield parsed;
    }
  }

  /** Takes in the pieces that have filled since. */
  extend(): void {
    unlessUnusable(() => [...this.read()]);
  }

  /** Ends at the first piece whose bytes are not those that were outlined, so that damage is found and reported. */
  *#readOutlined(): Generator<ParsedLines> {
    let rest = unlessUnusable(() => readFrom(this.#path, this.#length)) ?? Buffer.alloc(0);
    let room = Buffer.alloc(0);
    for (let end; (end = rest.indexOf(NEWLINE) + 1) > 0; rest = rest.subarray(end)) {
      const json = rest.subarray(CHECKSUM_LENGTH, end);
      if (rest.toString('latin1', 0, CHECKSUM_LENGTH) !== checksum(json)) return;
      const outline = JSON.parse(json.toString()) as PieceOutline;
      const { records, length, crc } = outline;
      const start = this.covered;
      // One buffer serves for all, as a log's worth of garbage costs more than the reading.
      if (room.length < length) room = Buffer.allocUnsafe(length * 2);
      if (crc32(readFrom(this.#logPath, start, room.subarray(0, length))) !== crc) return;
      this.covered += length;
      this.#length += end;
      yield { ...outline, records: completing(records, this.#readerOf(start, length, crc)) };
    }
  }

  #readerOf(start: number, length: number, crc: number): () => LogRecord[] {
    return () => {
      const piece = readFrom(this.#logPath, start, Buffer.allocUnsafe(length));
      if (crc32(piece) === crc) return parseLines(piece, this.#logPath).records;
      throw new UserError(
        t(
          "This session's log was changed or deleted elsewhere. Start a new session, then open this one again.",
        ),
      );
    };
  }

  /** It takes no lock: processes that race write the same lines, and a muddled one fails a checksum. */
  #add(piece: Buffer, parsed: ParsedLines): void {
    const outline: PieceOutline = { ...parsed, records: parsed.records.map(inBrief), crc: crc32(piece) };
    const json = `${JSON.stringify(outline)}\n`;
    const line = Buffer.from(checksum(json) + json);
    unlessUnusable(() => {
      const descriptor = openSync(this.#path, 'a', 0o600);
      try {
        ftruncateSync(descriptor, this.#length);
        appendFileSync(descriptor, line);
      } finally {
        closeSync(descriptor);
      }
    });
    this.covered += piece.length;
    this.#length += line.length;
  }
}

/** The log reads the same without its outline, so a full or read-only disk is no reason to fail. */
function unlessUnusable<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
