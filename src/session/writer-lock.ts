import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { DatabaseSync } from 'node:sqlite';
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import { logNotWritten } from './log-file.ts';

const SQLITE_BUSY = 5;

export class SessionBusyError extends UserError {}

/**
 * Makes this process the only writer of a log until the function that it returns is called.
 * The lock is SQLite's, on an empty database: the system drops it when its holder dies, so it is never stale.
 */
export function lockForWriting(lockFile: string): () => void {
  let database: DatabaseSync | undefined;
  try {
    mkdirSync(path.dirname(lockFile), { recursive: true, mode: 0o700 });
    database = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(lockFile);
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database?.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw logNotWritten(error);
    throw new SessionBusyError(
      t('This session is at work in another window or terminal. Stop it there, or start a new session.'),
    );
  }
  return () => database.close();
}
