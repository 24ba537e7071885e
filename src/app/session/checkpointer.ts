// Gives each checkpoint its files. A checkpoint's entry is logged at once; its scan is waited for only by the next write.
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { messageOf } from '../../platform/errors.ts';
import type { ChangeSize } from '../../protocol/timeline.ts';
import type { Checkpoint } from '../../session/checkpoint.ts';
import type { Files, Mark } from '../../session/records.ts';
import type { Capture, FileChange } from '../../store/api.ts';
import { isByOthers } from '../view/authors.ts';
import type { Session } from './session.ts';

export const PATHS_NAMED = 20;

export function sizeOf(changes: readonly FileChange[]): ChangeSize {
  return {
    files: changes.length,
    added: changes.reduce((sum, change) => sum + change.added, 0),
    removed: changes.reduce((sum, change) => sum + change.removed, 0),
    paths: changes.slice(0, PATHS_NAMED).map((change) => change.path),
  };
}

export function filesOf(capture: Capture, scanned: boolean): Files {
  return { position: capture.position, scanned, git: capture.git, problem: capture.limited };
}

export class Checkpointer {
  /** A command has just closed with a scan that the next one can start from. */
  justScanned = false;
  hasRecorded = false;
  readonly #session: Session;
  #recorded: Promise<void> = Promise.resolve();
  readonly #waiting: number[] = [];
  #holdsFiles = false;
  #pruned = new Set<number>();
  #oldestPosition = 0;

  constructor(session: Session) {
    this.#session = session;
  }

  /** For the next entry that is a checkpoint. */
  mark(): Mark {
    const { conversation, cwd, model } = this.#session;
    return { number: conversation.nextNumber, cwd, model, setup: conversation.branch.setup?.id };
  }

  /** The user or the model is about to take its time, during which anything may change. */
  timePasses(): void {
    this.justScanned = false;
  }

  scanFor(number: number): void {
    const { workspace } = this.#session;
    const scanned = workspace.traces.span('checkpoint', 'scan', () => workspace.scan());
    this.record(
      number,
      scanned.then((capture) => filesOf(capture, true)),
    );
  }

  /** For a checkpoint at which Mulligan changed nothing. */
  standStill(number: number): void {
    const current = this.#session.workspace.withStore((store) => store.current());
    this.record(
      number,
      current.then((capture) => filesOf(capture, false)),
    );
  }

  /** Logs the files once they are known, or why they are not. */
  record(number: number, found: Promise<Files>): void {
    const { log, conversation, workspace } = this.#session;
    const release = log.hold();
    this.#waiting.push(number);
    this.hasRecorded = true;
    const settled = found.catch((error: unknown): Files => ({ problem: messageOf(error) }));
    this.#recorded = this.#recorded
      .then(async () => {
        const files = await settled;
        conversation.note({ type: 'checkpoint', number, files });
        const checkpoint = conversation.find(number);
        if (!checkpoint || files.position === undefined) return;
        await Promise.all([this.retain(checkpoint), this.#recordOutsideChanges(checkpoint, files.position)]);
      })
      .catch((error: unknown) => workspace.report(error))
      .finally(() => {
        this.#waiting.shift();
        release();
      });
  }

  get isRecording(): boolean {
    return this.#waiting.length > 0;
  }

  isComplete(number: number): boolean {
    return !this.#waiting.includes(number);
  }

  async retain({ number, files, name }: Checkpoint): Promise<void> {
    const from = files?.from ?? files?.position;
    const { id: sessionId, workspace, delegation } = this.#session;
    // A subagent's steps lie within its parent's, which is retained, and a worktree keeps all since its start.
    if (from === undefined || files?.importId || delegation || workspace.worktree) return;
    if (!this.#holdsFiles) await this.holdFiles();
    await workspace.withStore((store) =>
      store.retain({ sessionId, number, from, named: name !== undefined }),
    );
  }

  /** Waits until every checkpoint so far is complete, or the signal comes. It never rejects. */
  async settled(signal?: AbortSignal): Promise<void> {
    for (let waitedFor; waitedFor !== this.#recorded;) {
      waitedFor = this.#recorded;
      await (signal ? Promise.allSettled([untilAborted(waitedFor, signal)]) : waitedFor);
    }
  }

  /** Keeps pruning away from this session, and learns what it took before. */
  async holdFiles(): Promise<void> {
    const { id, workspace } = this.#session;
    if (workspace.worktree) return;
    await workspace.withStore(async (store) => {
      this.#holdsFiles = true;
      await store.hold(id);
      this.#pruned = new Set(await store.pruned(id));
      this.#oldestPosition = await store.oldestPosition();
    });
  }

  async releaseFiles(): Promise<void> {
    const { id, workspace } = this.#session;
    if (this.#holdsFiles) await workspace.withStore((store) => store.release(id));
  }

  isPruned({ number, files }: Checkpoint): boolean {
    const from = files?.from ?? files?.position;
    if (from === undefined || files?.importId) return false;
    const { root, workspace } = this.#session;
    if (workspace.worktree) return !workspace.worktree.exists;
    return this.#pruned.has(number) || from < root.checkpointer.#oldestPosition;
  }

  isKept(checkpoint: Checkpoint): boolean {
    return checkpoint.files?.position !== undefined && !this.isPruned(checkpoint);
  }

  /** Why the checkpoint's files cannot be restored, if they cannot. */
  problemOf(checkpoint: Checkpoint): string | undefined {
    if (this.isPruned(checkpoint)) {
      return this.#session.workspace.worktree
        ? t('Its worktree was removed.')
        : t('Its files were pruned from the history.');
    }
    return checkpoint.files?.position === undefined ? checkpoint.files?.problem : undefined;
  }

  async #recordOutsideChanges(checkpoint: Checkpoint, position: number): Promise<void> {
    const { conversation, workspace, ownership } = this.#session;
    const previous = conversation.find(checkpoint.number - 1);
    const outsideFrom = previous?.files?.until ?? previous?.files?.position;
    if (!previous || outsideFrom === undefined || previous.files?.importId || this.isPruned(previous)) return;
    const { from = position, foundOthers } = checkpoint.files ?? {};
    if (from <= outsideFrom && !foundOthers) return;
    const to = foundOthers ? position : from;
    const changes = await workspace.withStore((store) => store.changes({ from: outsideFrom, to }));
    const outside = sizeOf(changes.filter((change) => isByOthers(change, ownership)));
    if (outside.files > 0) {
      conversation.note({
        type: 'checkpoint',
        number: checkpoint.number,
        files: { outside, outsideRange: [outsideFrom, to] },
      });
    }
  }
}
