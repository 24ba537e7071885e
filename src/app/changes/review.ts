// What the session has changed since the user last looked: exactly what a restore to that moment would take back.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { Status } from '../../protocol/state.ts';
import type { RestoreTarget } from '../../store/api.ts';
import type { Hunk } from '../api.ts';
import type { Restored } from '../rewind/aftermath.ts';
import { firstPosition } from '../rewind/points.ts';
import type { Intent } from '../rewind/preview.ts';
import { filesIntent } from '../rewind/intents.ts';
import { sizeOf } from '../session/checkpointer.ts';
import type { Session } from '../session/session.ts';
import { changedFile } from '../view/authors.ts';
import type { Change } from './diffs.ts';
import { type FileHunks, presentBytes } from './hunks.ts';
import { extended, type Marks, type Unreviewed, unreviewedChanges, unreviewedHunks } from './unreviewed.ts';

const FILES_SHOWN = 100;
const REFRESH_DELAY_MS = 150;
/** Past this many changed files it is cheaper to ask about all of them. */
const MAX_PATHS_ASKED = 200;

export const NOTHING_TO_REVIEW: Status['unreviewed'] = { files: [], count: 0, added: 0, removed: 0 };

export class Review {
  status = NOTHING_TO_REVIEW;
  readonly #session: Session;
  /** From the reviewed state to the present one. */
  readonly #files = new Map<string, Unreviewed>();
  /** The mark that each of them was worked out from. */
  readonly #markedAt = new Map<string, number>();
  /** The journal position that `#files` is true for, so that a refresh costs only what changed since. */
  #upTo?: number;
  #refreshed: Promise<void> = Promise.resolve();
  readonly #saved: string[] = [];
  #timer?: NodeJS.Timeout;
  /** Where the session's own history begins. */
  #start?: number;
  #undoTarget?: RestoreTarget;

  constructor(session: Session) {
    this.#session = session;
  }

  /** `saved` is a file that the user has changed. */
  refreshSoon(saved?: string): void {
    const { workspace, closed } = this.#session;
    if (!workspace.host.editor || (saved !== undefined && !this.#files.has(saved))) return;
    if (saved !== undefined) this.#saved.push(saved);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      if (!closed.aborted)
        this.#lookAt(this.#saved.splice(0))
          .then(() => this.#refresh())
          .catch((error: unknown) => workspace.report(error));
    }, REFRESH_DELAY_MS).unref();
  }

  async changes(paths?: readonly string[]): Promise<Change[]> {
    const { checkpointer, isBusy, background } = this.#session;
    await checkpointer.settled();
    const known = [...this.#files.keys()].filter((path) => paths?.includes(path) ?? true);
    // Other programs may have changed these files since anything last looked.
    await this.#lookAt(isBusy || background.size > 0 ? [] : known);
    await this.#refresh();
    return this.#sorted().filter(({ path }) => paths?.includes(path) ?? true);
  }

  async keep(paths?: string[]): Promise<void> {
    const { workspace, log, checkpointer } = this.#session;
    await checkpointer.settled();
    const { position } = await workspace.withStore((store) => store.current());
    log.write((conversation) => conversation.note({ type: 'reviewed', position, paths }));
    await this.#refresh(paths);
  }

  /** Going back past what was reviewed leaves nothing new to review in those files. */
  afterRestore({ written, after }: Restored, target: RestoreTarget | undefined): void {
    if (!target || target === this.#undoTarget) return;
    const paths = written.filter((path) => target.importId || target.position < (this.#markOf(path) ?? 0));
    if (paths.length > 0) this.#session.conversation.note({ type: 'reviewed', position: after, paths });
  }

  async hunks(path: string): Promise<Hunk[]> {
    return (await this.#openHunks(path))?.open ?? [];
  }

  async keepHunk(path: string, id: string): Promise<void> {
    const { open } = await this.#hunk(path, id);
    if (open.length === 1) return this.keep([path]);
    this.#session.log.write((conversation) => conversation.note({ type: 'keptHunk', path, hunk: id }));
    await this.#refresh([path]);
  }

  async undoHunkIntent(path: string, id: string): Promise<Intent> {
    const { file, hunk } = await this.#hunk(path, id);
    // A new file goes, rather than staying empty.
    const isWholeFile = this.#files.get(path)?.before.type === 'absent' && file.without([hunk]).length === 0;
    return isWholeFile ? this.undoIntent([path]) : file.intentToRestore(this.#session, hunk);
  }

  /** A file whose remaining hunks have all been kept is reviewed. */
  async settle(paths: readonly string[]): Promise<void> {
    for (const path of paths) {
      const hasKept = this.#session.conversation.review.keptHunks(path).size > 0;
      if (hasKept && (await this.hunks(path)).length === 0) await this.keep([path]);
    }
  }

  async undoIntent(chosen?: string[]): Promise<Intent> {
    const session = this.#session;
    const paths = (await this.changes(chosen)).map(({ path }) => path);
    if (paths.length === 0) throw new UserError(t('There are no unreviewed changes to undo.'));
    const positions = Object.fromEntries(paths.map((path) => [path, this.#markOf(path) ?? 0]));
    const position = Object.values(positions).reduce((a, b) => Math.min(a, b));
    const { git } = await session.workspace.withStore((store) => store.current());
    const target = (this.#undoTarget = { position, git, time: Date.now(), scanned: false });
    const intent = filesIntent(
      session,
      t('Undo unreviewed changes'),
      { kind: 'file', label: t('Undid unreviewed changes') },
      {
        target,
        scope: { kind: 'own', paths, positions },
        own: session.ownership,
      },
    );
    const settled = async () => {
      const edited = new Map<string, Uint8Array>();
      for (const path of paths.filter((each) => session.conversation.review.keptHunks(each).size > 0)) {
        const found = await this.#openHunks(path);
        if (found) edited.set(path, found.file.without(found.open));
      }
      return edited;
    };
    return {
      ...intent,
      settled,
      carryOut: (write, done) => intent.carryOut(write, done).then(() => this.settle(paths)),
    };
  }

  #markOf(path?: string): number | undefined {
    const { review } = this.#session.conversation;
    this.#start ??= firstPosition(this.#session);
    const mark = (path === undefined ? undefined : review.files.get(path)) ?? review.all ?? 0;
    return this.#start === undefined ? undefined : Math.max(this.#start, mark);
  }

  #marks(paths: string[] | undefined): Marks | undefined {
    const position = this.#markOf();
    if (position === undefined) return undefined;
    const marked = paths ?? [...this.#session.conversation.review.files.keys()];
    const positions = Object.fromEntries(marked.map((path) => [path, this.#markOf(path) ?? position]));
    return { position, positions, paths };
  }

  /** Has the journal take in what these files hold now. */
  async #lookAt(paths: string[]): Promise<void> {
    if (paths.length === 0) return;
    await this.#session.workspace.withStore(async (store) =>
      store.changes({ from: (await store.current()).position, to: 'now', paths }),
    );
  }

  #refresh(also: readonly string[] = []): Promise<void> {
    const refresh = async () => {
      const { workspace, conversation } = this.#session;
      if (conversation.checkpoints.length === 0 || !workspace.preferences['checkpoints.enabled']) return;
      const [{ position: to }, oldest] = await workspace.withStore((store) =>
        Promise.all([store.current(), store.oldestPosition()]),
      );
      // The store has been cleared.
      if (oldest > (this.#start ?? Infinity)) [this.#start, this.#upTo] = [oldest, undefined];
      const paths = await this.#catchUp(to, also);
      const marks = this.#marks(paths);
      if (!marks) return;
      if (paths?.length === 0 && to === this.#upTo) return;
      const changes = paths?.length === 0 ? [] : await unreviewedChanges(this.#session, marks);
      for (const path of paths ?? [...this.#files.keys()]) this.#files.delete(path);
      for (const change of changes) {
        this.#files.set(change.path, change);
        this.#markedAt.set(change.path, marks.positions[change.path] ?? marks.position);
      }
      this.#upTo = to;
      this.#show();
    };
    return (this.#refreshed = this.#refreshed.then(refresh, refresh));
  }

  /** Takes in the simple changes up to `to`. Gives the files to work out afresh, or nothing for all. */
  async #catchUp(to: number, also: readonly string[]): Promise<string[] | undefined> {
    const { workspace } = this.#session;
    const from = this.#upTo;
    if (from === undefined) return undefined;
    // A mark may also have been set by another window.
    const kept = [...this.#files.keys()].filter((path) => this.#markOf(path) !== this.#markedAt.get(path));
    const moved = from === to ? [] : await workspace.withStore((store) => store.changes({ from, to }));
    if (kept.length + moved.length > MAX_PATHS_ASKED) return undefined;
    const stale = new Set([...also, ...kept]);
    for (const edit of moved) {
      const known = this.#files.get(edit.path);
      const simple = known && !stale.has(edit.path) && (await extended(this.#session, known, edit));
      if (simple) this.#files.set(edit.path, simple);
      else stale.add(edit.path);
    }
    return [...stale];
  }

  #sorted(): Change[] {
    return [...this.#files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  #show(): void {
    const all = this.#sorted();
    const { files: count, added, removed } = sizeOf(all);
    const files = all.slice(0, FILES_SHOWN).map((change) => changedFile(this.#session, change));
    this.status = { count, added, removed, files };
    this.#session.emit({ type: 'status', status: { unreviewed: this.status } });
  }

  async #openHunks(path: string): Promise<{ file: FileHunks; open: Hunk[] } | undefined> {
    if (this.#timer) await this.#refresh();
    const marks = this.#files.get(path)?.after.type === 'file' && this.#marks([path]);
    return marks
      ? unreviewedHunks(this.#session, marks, path, await presentBytes(this.#session, path))
      : undefined;
  }

  async #hunk(path: string, id: string): Promise<{ file: FileHunks; open: Hunk[]; hunk: Hunk }> {
    const found = await this.#openHunks(path);
    const hunk = found?.open.find((each) => each.id === id);
    if (!found || !hunk) throw new UserError(t('That change is no longer there.'));
    return { ...found, hunk };
  }
}
