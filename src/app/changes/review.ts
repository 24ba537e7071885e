// What the session has changed since the user last looked: exactly what a restore to that moment would take back.
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { Status } from '../../protocol/state.ts';
import type { FileChange, PlannedFile, RestoreTarget, Store } from '../../store/api.ts';
import type { Hunk } from '../api.ts';
import type { Restored } from '../rewind/aftermath.ts';
import type { Intent } from '../rewind/preview.ts';
import { filesIntent } from '../rewind/rewinds.ts';
import type { Session } from '../session/session.ts';
import { changedFile } from '../view/authors.ts';
import { sizeOf } from '../session/checkpointer.ts';
import { firstKept } from './diffs.ts';
import { FileHunks, presentBytes } from './hunks.ts';

const FILES_SHOWN = 100;
const REFRESH_DELAY_MS = 150;

export const NOTHING_TO_REVIEW: Status['unreviewed'] = { files: [], count: 0, added: 0, removed: 0 };

export class Review {
  status = NOTHING_TO_REVIEW;
  readonly #session: Session;
  /** From the reviewed state to the present one. */
  readonly #files = new Map<string, FileChange>();
  /** The journal position that `#files` is true for, so that a refresh costs only what changed since. */
  #upTo?: number;
  #refreshed: Promise<void> = Promise.resolve();
  readonly #saved: string[] = [];
  #timer?: NodeJS.Timeout;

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
        this.#refresh(this.#saved.splice(0)).catch((error: unknown) => workspace.report(error));
    }, REFRESH_DELAY_MS).unref();
  }

  async changes(paths?: readonly string[]): Promise<FileChange[]> {
    await this.#session.checkpointer.settled();
    await this.#refresh(paths);
    return [...this.#files.values()].filter(({ path }) => paths?.includes(path) ?? true);
  }

  async keep(paths?: string[]): Promise<void> {
    const { workspace, log, checkpointer } = this.#session;
    await checkpointer.settled();
    const { position } = await workspace.withStore((store) => store.current());
    log.write((conversation) => conversation.note({ type: 'reviewed', position, paths }));
    await this.#refresh(paths ?? [...this.#files.keys()]);
  }

  /** Going back past what was reviewed leaves nothing new to review in those files. */
  afterRestore({ written, after }: Restored, target: RestoreTarget | undefined): void {
    const paths = written.filter(
      (path) => target && (target.importId || target.position < (this.#markOf(path) ?? 0)),
    );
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
    return file.intentToRestore(this.#session, hunk);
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
    const intent = filesIntent(
      session,
      t('Undo unreviewed changes'),
      { kind: 'file', label: t('Undid unreviewed changes') },
      {
        target: { position, git, time: Date.now(), scanned: false },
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
    const start = firstKept(this.#session, ({ files }) => !files?.importId)?.files;
    const oldest = start?.from ?? start?.position;
    const mark = (path === undefined ? undefined : review.files.get(path)) ?? review.all ?? 0;
    return oldest === undefined ? undefined : Math.max(oldest, mark);
  }

  /** Plans taking back these files' unreviewed changes, and hands the plan to `use` while its results can be read. */
  #withPlan<Result>(
    paths: string[] | undefined,
    use: (files: PlannedFile[], store: Store) => Promise<Result>,
    unsaved?: Uint8Array,
  ): Promise<Result> {
    const { workspace, ownership: own, conversation } = this.#session;
    return workspace.withStore(async (store) => {
      const position = this.#markOf();
      if (position === undefined) return use([], store);
      const positions = Object.fromEntries(
        (paths ?? [...conversation.review.files.keys()]).map((path) => [
          path,
          this.#markOf(path) ?? position,
        ]),
      );
      const plan = await store.planRestore({
        target: { position, git: [], time: Date.now(), scanned: false },
        scope: { kind: 'own', paths, positions },
        own,
        unsaved: unsaved && paths?.map((path) => ({ path, bytes: unsaved })),
      });
      try {
        return await use(
          plan.files.filter(({ status }) => status === 'own' || status === 'merged' || status === 'conflict'),
          store,
        );
      } finally {
        await store.discardPlan(plan.id);
      }
    });
  }

  #refresh(also: readonly string[] = []): Promise<void> {
    const refresh = async () => {
      const { workspace, ownership: own, conversation } = this.#session;
      if (conversation.checkpoints.length === 0 || !workspace.preferences['checkpoints.enabled']) return;
      const from = this.#upTo;
      const { position: to } = await workspace.withStore((store) => store.current());
      const moved =
        from === undefined
          ? undefined
          : await workspace.withStore((store) => store.changes({ from, to, own }));
      const paths = moved && [...new Set([...also, ...moved.map(({ path }) => path)])];
      if (paths?.length === 0) return void (this.#upTo = to);
      const planned = await this.#withPlan(paths, (files) => Promise.resolve(files));
      for (const path of paths ?? [...this.#files.keys()]) this.#files.delete(path);
      for (const { path, present, result, added, removed, binary, authors } of planned) {
        this.#files.set(path, {
          path,
          before: result,
          after: present,
          added: removed,
          removed: added,
          binary,
          authors,
        });
      }
      this.#upTo = to;
      const all = [...this.#files.values()];
      const { files: count, added, removed } = sizeOf(all);
      this.status = {
        count,
        added,
        removed,
        files: all.slice(0, FILES_SHOWN).map((change) => changedFile(this.#session, change)),
      };
      this.#session.emit({ type: 'status', status: { unreviewed: this.status } });
    };
    return (this.#refreshed = this.#refreshed.then(refresh, refresh));
  }

  async #openHunks(path: string): Promise<{ file: FileHunks; open: Hunk[] } | undefined> {
    const session = this.#session;
    if (this.#files.get(path)?.after.type !== 'file') return undefined;
    const present = await presentBytes(session, path);
    const reviewed = await this.#withPlan(
      [path],
      async ([planned], store) =>
        planned && (planned.result.type === 'file' ? store.read(planned.result.hash) : new Uint8Array()),
      present,
    );
    if (!reviewed) return undefined;
    const file = new FileHunks(path, reviewed, present);
    const kept = session.conversation.review.keptHunks(path);
    return { file, open: file.hunks.filter(({ id }) => !kept.has(id)) };
  }

  async #hunk(path: string, id: string): Promise<{ file: FileHunks; open: Hunk[]; hunk: Hunk }> {
    const found = await this.#openHunks(path);
    const hunk = found?.open.find((each) => each.id === id);
    if (!found || !hunk) throw new UserError(t('That change is no longer there.'));
    return { ...found, hunk };
  }
}
