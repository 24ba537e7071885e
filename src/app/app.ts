// The app as the editor and the command line see it. It starts on first use: settings, log, store.
import { setTimeout } from 'node:timers/promises';
import { t } from '@vscode/l10n';
import type { Hook } from '../customize/hooks/config.ts';
import { messageOf, UserError } from '../platform/errors.ts';
import { isInside } from '../platform/paths.ts';
import type { AppRequests } from '../protocol/requests.ts';
import type { PanelState, Update } from '../protocol/state.ts';
import type { Range } from '../protocol/timeline.ts';
import { adoptStore, declineAdoption } from '../store/registry.ts';
import type { App } from './api.ts';
import { compare } from './changes/diffs.ts';
import { blame, fileHistory } from './changes/history.ts';
import { FileHunks, presentBytes } from './changes/hunks.ts';
import { patchOf } from './changes/patch.ts';
import { suggestResources } from './customize/mcp.ts';
import type { Host } from './host.ts';
import { ANSWERS } from './requests.ts';
import { planWhenStill } from './rewind/rewinds.ts';
import type { Session } from './session/session.ts';
import { Sessions } from './session/sessions.ts';
import { type ExportOptions, exportSession } from './transfer/export.ts';
import { ModelCalls } from './turn/model-calls.ts';
import { changedFile } from './view/authors.ts';
import { Feed } from './view/feed.ts';
import { emptyState, stateOf, statusOf } from './view/status.ts';
import { Workspace } from './workspace.ts';

export function createApp(host: Host): App {
  return new Mulligan(host);
}

class Mulligan implements App {
  readonly requests: AppRequests;
  readonly #host: Host;
  readonly #feed = new Feed(() => this.#sessions && statusOf(this.#sessions));
  #starting?: Promise<Sessions>;
  #sessions?: Sessions;
  #hasScanned = false;
  readonly #callbackHooks = new Set<Hook>();

  constructor(host: Host) {
    this.#host = host;
    const answered = Object.entries(ANSWERS).map(([name, answer]) => [
      name,
      async (input: never) => answer(await this.#start(), input),
    ]);
    this.requests = { ...Object.fromEntries(answered), getState: () => this.#state() } as AppRequests;
  }

  onUpdate(listener: (update: Update) => void): () => void {
    return this.#feed.listen(listener);
  }

  async refresh(): Promise<void> {
    if (this.#sessions) await this.#sessions.workspace.reloadSettings().then(() => this.#measureWindow());
    else this.#feed.reset(await this.#state());
  }

  addHook(hook: Hook): () => void {
    this.#callbackHooks.add(hook);
    return () => this.#callbackHooks.delete(hook);
  }

  suggestResources(query: string) {
    return this.#sessions ? suggestResources(this.#sessions.workspace, query) : [];
  }

  get worktreeRoot(): string | undefined {
    return this.#sessions?.shown.workspace.worktree?.root;
  }

  noteEditorSave(path: string): void {
    const home = this.#sessions?.workspace;
    const workspace = home?.places.findLast(({ roots }) => isInside(roots[0], path)) ?? home;
    if (!workspace?.preferences['checkpoints.enabled']) return;
    workspace
      .withStore((store) => store.noteEditorSave(path))
      .catch((error: unknown) => workspace.report(error));
    this.#sessions?.main.review.refreshSoon(path);
  }

  async readContent(hash: string): Promise<Uint8Array> {
    const { shown, workspace } = await this.#start();
    const readFrom = (place: Workspace) => place.withStore((store) => store.read(hash));
    return readFrom(shown.workspace).catch((error: unknown) =>
      shown.workspace === workspace ? Promise.reject(error) : readFrom(workspace),
    );
  }

  async fileHistory(path: string) {
    return fileHistory(await this.#main(), path);
  }

  async blame(path: string, line: number) {
    return blame(await this.#main(), path, line);
  }

  async unreviewedHunks(path: string) {
    return (await this.#main()).review.hunks(path);
  }

  async keepHunk(path: string, id: string): Promise<void> {
    await (await this.#main()).review.keepHunk(path, id);
  }

  /** The marked hunk is its own preview. */
  async undoHunk(path: string, id: string): Promise<void> {
    const session = await this.#main();
    const preview = await planWhenStill(session, () => session.review.undoHunkIntent(path, id));
    await preview.apply();
    await session.review.settle([path]);
  }

  async restoreHunk(path: string, hash: string, line: number): Promise<void> {
    const session = await this.#main();
    const file = new FileHunks(path, await this.readContent(hash), await presentBytes(session, path));
    const hunk = file.hunks.find(
      (each) =>
        line >= each.line - (each.lineCount === 0 ? 1 : 0) && line < each.line + Math.max(1, each.lineCount),
    );
    if (!hunk) throw new UserError(t('This line is the same in both versions. Put the cursor on a change.'));
    const preview = await planWhenStill(session, () => file.intentToRestore(session, hunk));
    await preview.show();
  }

  async diff(range: Range) {
    const session = await this.#main();
    const { changes } = await compare(session, range);
    const files = changes.map((change) => changedFile(session, change));
    return { files, patch: await patchOf(session.workspace, changes) };
  }

  async exportSession(file: string, options?: ExportOptions): Promise<void> {
    await exportSession(await this.#main(), file, options);
  }

  async importSession(file: string, signal = new AbortController().signal): Promise<void> {
    await (await this.#start()).import(file, signal);
  }

  async adoptable() {
    return this.#host.roots.length === 0 ? [] : (await this.#start()).workspace.location.adoptable;
  }

  async adopt(directory?: string): Promise<void> {
    const roots = [...(await this.#start()).workspace.roots];
    if (directory === undefined) return declineAdoption(roots);
    await this.close();
    await adoptStore(directory, roots);
    this.#feed.reset(await this.#state());
  }

  async idle(): Promise<void> {
    const session = await this.#main();
    // Subagents in the background and teammates wake the session, and each other.
    do {
      await Promise.all([session, ...session.subagents.running.values()].map((each) => each.idle()));
      await setTimeout(session.subagents.count > 0 ? 10 : 0);
    } while (session.subagents.count > 0 || session.isBusy);
    await session.checkpointer.settled();
  }

  async close(): Promise<void> {
    const sessions = await this.#starting?.catch(() => undefined);
    [this.#starting, this.#sessions, this.#hasScanned] = [undefined, undefined, false];
    if (!sessions) return;
    const { workspace, main } = sessions;
    if (this.#host.editor) workspace.store.cancelScans();
    // Without an editor no panel ever opens, so a command that added to the history is the time for it.
    else if (main.checkpointer.hasRecorded)
      await workspace.store.tidy().catch((error: unknown) => workspace.report(error));
    await sessions.close();
    await workspace.close();
  }

  async #main(): Promise<Session> {
    return (await this.#start()).main;
  }

  /** A start that fails has changed nothing, and the next request tries again. */
  #start(): Promise<Sessions> {
    return (this.#starting ??= this.#open().catch((error: unknown) => {
      this.#starting = undefined;
      throw error;
    }));
  }

  async #open(): Promise<Sessions> {
    const workspace = await Workspace.open(this.#host, this.#callbackHooks);
    const feed = this.#feed;
    const sessions: Sessions = new Sessions(workspace, {
      update: (update) => feed.send(update),
      changed() {
        sessions.watchShown();
        feed.statusChanged();
      },
      reset: () => {
        if (this.#sessions !== sessions) return;
        feed.reset(stateOf(sessions));
        this.#measureWindow();
      },
    });
    workspace.onChange = () => feed.statusChanged();
    await sessions.resume().catch((error: unknown) => {
      sessions.shown.transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) });
    });
    this.#sessions = sessions;
    feed.statusChanged();
    return sessions;
  }

  async #state(): Promise<PanelState> {
    if (this.#host.roots.length === 0) return emptyState('folder', []);
    try {
      const sessions = await this.#start();
      const { workspace } = sessions;
      if (!this.#hasScanned && this.#host.editor && workspace.preferences['checkpoints.enabled']) {
        this.#hasScanned = true;
        workspace
          .scan()
          .then(() => workspace.store.tidy())
          .catch((error: unknown) => workspace.report(error));
      }
      if (this.#host.editor) workspace.startServers();
      this.#measureWindow();
      return stateOf(sessions);
    } catch (error) {
      return emptyState(null, [{ level: 'error', text: messageOf(error), action: 'openSettings' }]);
    }
  }

  /** The meter of a resumed session needs the model's window before any request is made. */
  #measureWindow(): void {
    const session = this.#sessions?.shown;
    if (!this.#host.editor || !session?.workspace.hasModel || !session.conversation.branch.setup) return;
    new ModelCalls(session, session.closed)
      .contextWindow()
      .catch((error: unknown) => session.workspace.report(error));
  }
}
