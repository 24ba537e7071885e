import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';

const SQLITE_BUSY = 5;

export class SessionBusyError extends UserError {}

/**
 * Makes this process the only writer of a log until the function that it returns is called.
 * The lock is SQLite's, on an empty database: the system drops it when its holder dies, so it is never stale.
 */
export function lockForWriting(lockFile: string): () => void {
  mkdirSync(path.dirname(lockFile), { recursive: true, mode: 0o700 });
  const database = new (process.getBuiltinModule('node:sqlite').DatabaseSync)(lockFile);
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    if ((error as { errcode?: number }).errcode !== SQLITE_BUSY) throw error;
    throw new SessionBusyError(
      t('This session is at work in another window or terminal. Stop it there, or start a new session.'),
    );
  }
  return () => database.close();
}
