// A restore's intent is recorded before it writes, so that whoever holds the lock next can make it whole.
import { contentHash } from '../../platform/hash.ts';
import type { FileState, Position, RecoveredRestore, StepRef } from '../api.ts';
import { LARGEST_FILE } from '../limits.ts';
import type { Parts } from '../parts.ts';
import { readFile, readLink } from '../scan/read.ts';
import { look, type Sighting } from '../scan/sighting.ts';
import { ABSENT, sameState, stepAuthor, uncovered, type RowAuthor } from '../states.ts';
import { worthShowing } from '../stats.ts';
import { UNLISTED } from '../journal.ts';
import { arrange } from './arrange.ts';
import { versionReader } from './versions.ts';
import { needsClearing, perform, sweepTemporaries, type Write } from './write.ts';

export interface IntendedWrite extends Write {
  settled?: boolean;
}

export interface Intent {
  step: StepRef;
  token: string;
  before: Position;
  writes: IntendedWrite[];
}

/** Call within a transaction. */
export function declare({ db }: Parts, intent: Intent): void {
  db.run('INSERT INTO intents VALUES (NULL, ?)', JSON.stringify(intent));
}

/** Records what was written, and withdraws the intent. Call within a transaction. */
export function conclude({ db, journal }: Parts, { step }: Intent, done: IntendedWrite[]): void {
  const dated = Date.now();
  const rows = done.map(({ path, before, after, settled }) => {
    const author: RowAuthor = settled
      ? { kind: 'outside', settledIn: step.stepId }
      : stepAuthor('restore', step);
    const stays = before.type === 'directory' && after.type === 'directory';
    const detail = stays && journal.last(path)?.detail === UNLISTED ? UNLISTED : undefined;
    return { path, state: after, author, found: false, dated, detail };
  });
  journal.append(rows);
  db.run('DELETE FROM intents');
}

function stateOnDisk(sighting: Sighting): FileState {
  const { path, kind, mode } = sighting;
  if (kind === 'absent') return ABSENT;
  if (kind === 'directory') return { type: 'directory', mode };
  if (kind === 'link') return readLink(path);
  const file = kind === 'file' ? readFile(path, LARGEST_FILE) : uncovered(kind);
  return 'bytes' in file
    ? { type: 'file', hash: contentHash(file.bytes), size: file.bytes.length, mode }
    : file;
}

/** The writes whose paths are no longer as they were, each with what is there now. */
function progressOf({ writes }: Intent) {
  return writes.map((write) => {
    const sighting = look(write.path);
    const state = stateOnDisk(sighting);
    const ends = [write.before, write.after];
    const midway =
      (state.type === 'absent' && needsClearing(write)) ||
      (state.type === 'directory' && ends.some((end) => end.type === 'directory'));
    // Anything else is somebody's later work, which is not in the store and must stay.
    const ours = midway || ends.some((end) => sameState(end, state));
    return { write, sighting, state, ours };
  });
}

/** The writes that have left a mark, each with the state that it got as far as. */
export function changedSoFar(intent: Intent): IntendedWrite[] {
  return progressOf(intent)
    .filter(({ write, state, ours }) => ours && !sameState(state, write.before))
    .map(({ write, state }) => ({ ...write, after: state }));
}

/** Takes every path of an interrupted restore to one of its ends. Gives whether that worked. */
export async function driveTo(parts: Parts, intent: Intent, end: 'before' | 'after'): Promise<boolean> {
  try {
    sweepTemporaries(intent.writes, intent.token);
    const pending = progressOf(intent).filter(
      ({ write, state, ours }) => ours && !sameState(state, write[end]),
    );
    const wanted = pending.map(({ write, state }) => ({ ...write, before: state, after: write[end] }));
    const arranged = arrange(wanted, () => ABSENT).writes;
    await perform(
      wanted.filter((write) => arranged.get(write.path) === write),
      {
        token: intent.token,
        readVersions: versionReader(parts),
        saved: new Map(pending.map(({ sighting }) => [sighting.path, sighting])),
      },
    );
    return true;
  } catch {
    sweepTemporaries(intent.writes, intent.token);
    return false;
  }
}

/** Ends a restore that did not run its course, and keeps a note of it for its session. */
export function closeInterrupted(parts: Parts, intent: Intent, done: IntendedWrite[]): void {
  parts.db.transaction('durable', () => {
    conclude(parts, intent, done);
    const { step, before } = intent;
    const restore: RecoveredRestore = {
      step,
      outcome: done.length > 0 ? 'finished' : 'rolledBack',
      before,
      after: parts.journal.tip,
      paths: worthShowing(done.length > 0 ? done : intent.writes).map((write) => write.path),
    };
    parts.db.run('INSERT INTO recovered VALUES (?, ?)', step.sessionId, JSON.stringify(restore));
  });
}

export function pendingIntent({ db }: Parts): Intent | undefined {
  const [text] = db.column<string>('SELECT intent FROM intents');
  return text === undefined ? undefined : (JSON.parse(text) as Intent);
}

/** Call with the lock held: an intent that is there then belongs to a restore that died. */
export async function recover(parts: Parts): Promise<void> {
  const intent = pendingIntent(parts);
  if (!intent) return;
  const finished = changedSoFar(intent).length > 0 && (await driveTo(parts, intent, 'after'));
  if (!finished) await driveTo(parts, intent, 'before');
  closeInterrupted(parts, intent, changedSoFar(intent));
}
