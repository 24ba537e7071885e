import { rmSync } from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import { Conversation } from './conversation.ts';
import { LogFile } from './log-file.ts';
import { LOG_VERSION, type LogRecord } from './records.ts';
import { lockForWriting } from './writer-lock.ts';

type Extension = 'jsonl' | 'lock' | 'index' | 'outline';

export function sessionFile(directory: string, id: string, extension: Extension): string {
  return path.join(directory, 'sessions', `${id}.${extension}`);
}

/**
 * A conversation and its file. Any process may read it; one at a time writes, and only while it has work in hand,
 * so that the command line can rewind a session that an idle window shows.
 */
export class SessionLog {
  readonly id: string;
  readonly file: LogFile;
  readonly conversation = new Conversation((record) => this.#write(record));
  /** Called after records from another process have been taken in. */
  onForeignRecords?: () => void;
  readonly #directory: string;
  #unlock?: () => void;
  #holds = 0;
  #closing: Promise<void> = Promise.resolve();
  /** Choices made before the first entry, which alone are not worth a file. */
  #unwritten: LogRecord[] = [];

  constructor(directory: string, id: string, { read = true } = {}) {
    this.id = id;
    this.#directory = directory;
    this.file = new LogFile(sessionFile(directory, id, 'jsonl'), sessionFile(directory, id, 'outline'));
    if (read) this.catchUp();
  }

  /** For a log that may be long: reading it does not hold up the process. */
  static async open(directory: string, id: string): Promise<SessionLog> {
    const log = new SessionLog(directory, id, { read: false });
    for (const records of log.file.unread()) {
      for (const record of records) log.conversation.apply(record);
      await setImmediate();
    }
    return log;
  }

  catchUp(): void {
    if (this.#holds > 0) return;
    const records = [...this.file.unread()].flat();
    for (const record of records) this.conversation.apply(record);
    if (records.length > 0) this.onForeignRecords?.();
  }

  /** Makes this process the writer until every function that it returned is called. Throws if another process is. */
  hold(): () => void {
    if (this.#holds === 0) {
      const unlock = lockForWriting(sessionFile(this.#directory, this.id, 'lock'));
      try {
        if (this.file.hasShrunk) {
          throw new UserError(
            t("This session's log was deleted or cut short elsewhere. Start a new session to go on."),
          );
        }
        this.catchUp();
      } catch (error) {
        unlock();
        throw error;
      }
      this.#unlock = unlock;
    }
    this.#holds++;
    return () => this.#release();
  }

  /** Runs `change` as the writer. */
  write<Result>(change: (conversation: Conversation) => Result): Result {
    const release = this.hold();
    try {
      return change(this.conversation);
    } finally {
      release();
    }
  }

  /** Resolves when all that was written under released holds is on the disk. */
  flushed(): Promise<void> {
    return this.#closing;
  }

  /** Starts a new log with records taken from another. */
  fill(records: LogRecord[]): void {
    this.write((conversation) => {
      this.file.append(records);
      for (const record of records) conversation.apply(record);
    });
  }

  delete(): void {
    const file = (extension: Extension) => sessionFile(this.#directory, this.id, extension);
    const unlock = lockForWriting(file('lock'));
    try {
      for (const extension of ['jsonl', 'index', 'outline'] as const)
        rmSync(file(extension), { force: true });
    } finally {
      unlock();
    }
    rmSync(file('lock'), { force: true });
  }

  #release(): void {
    if (--this.#holds > 0) return;
    this.#unlock?.();
    this.#closing = Promise.all([this.#closing.catch(() => undefined), this.file.close()]).then(
      () => undefined,
    );
    // A failure is reported by flushed().
    this.#closing.catch(() => undefined);
  }

  #write(record: LogRecord): void {
    if (this.#holds === 0) throw new Error('A session was written without holding its log.');
    if (this.conversation.header) return this.file.append([record]);
    if (record.type === 'options' && this.file.isEmpty) return void this.#unwritten.push(record);
    const header = { type: 'session', version: LOG_VERSION, created: Date.now() } as const;
    this.file.append([header, ...this.#unwritten, record]);
    this.conversation.apply(header);
    this.#unwritten = [];
  }
}
