// The one app of this window: started on first use, kept in step with the editor, replaced when the folders change.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { App } from '../../app/api.ts';
import { createApp } from '../../app/app.ts';
import type { Host } from '../../app/host.ts';
import { callbackHook } from '../../customize/hooks/hooks.ts';
import type { Status, Update } from '../../protocol/state.ts';
import type { Preview } from '../../protocol/timeline.ts';
import { inform } from '../text.ts';
import type { ExtensionHooks } from '../extension-hooks.ts';
import { API_KEY_SECRET } from '../ids.ts';
import { isFile, realPathOf } from '../paths.ts';

interface LiveAppOptions {
  createHost(): Promise<Host>;
  secrets: vscode.SecretStorage;
  hooks: ExtensionHooks;
  onStart(app: App): Promise<void>;
  onError(error: unknown): void;
}

export class LiveApp {
  /** Nothing until the app has started. */
  status: Status | undefined;
  preview: Preview | null = null;

  readonly #options: LiveAppOptions;
  readonly #updates = new vscode.EventEmitter<Update>();
  readonly onUpdate = this.#updates.event;
  readonly #listeners: vscode.Disposable;
  #app: Promise<App> | undefined;
  #hookRemovers: (() => void)[] = [];

  constructor(options: LiveAppOptions) {
    this.#options = options;
    const refresh = () => this.#ifStarted((app) => app.refresh());
    this.#listeners = vscode.Disposable.from(
      this.#updates,
      options.secrets.onDidChange(({ key }) => key === API_KEY_SECRET && refresh()),
      options.hooks.onDidChange(() => this.#ifStarted((app) => this.#giveHooks(app))),
      vscode.workspace.onDidGrantWorkspaceTrust(refresh),
      vscode.workspace.onDidChangeConfiguration(
        (event) => event.affectsConfiguration('mulligan') && refresh(),
      ),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.#followFolders().catch(options.onError)),
      vscode.workspace.onDidSaveTextDocument(({ uri }) => this.#noteSave(uri)),
      vscode.workspace.onDidSaveNotebookDocument(({ uri }) => this.#noteSave(uri)),
    );
  }

  get(): Promise<App> {
    return (this.#app ??= this.#start());
  }

  /** Stops every session, does the work, and starts again. */
  whileClosed<T>(work: () => Promise<T>): Promise<T> {
    if (!this.#app) return work();
    const done = this.#app.then((app) => app.close()).then(work);
    this.#app = Promise.allSettled([done]).then(() => this.#start());
    return done;
  }

  async close(): Promise<void> {
    this.#listeners.dispose();
    await (await this.#app)?.close();
  }

  async #start(): Promise<App> {
    const app = createApp(await this.#options.createHost());
    this.#giveHooks(app);
    app.onUpdate((update) => this.#take(update));
    app.requests
      .getState()
      .then((state) => this.#take({ type: 'reset', state }))
      .then(() => this.#options.onStart(app))
      .catch(this.#options.onError);
    return app;
  }

  /** The folders decide the store, the permission rules and the system prompt. */
  async #followFolders(): Promise<void> {
    if (this.status && isAtWork(this.status)) {
      inform(t('Mulligan stopped its work because the workspace folders changed. Send a message to go on.'));
    }
    await this.whileClosed(async () => {});
  }

  #giveHooks(app: App): void {
    for (const remove of this.#hookRemovers) remove();
    this.#hookRemovers = Array.from(this.#options.hooks.registered, ({ name, event, callback, matcher }) =>
      app.addHook(callbackHook(name, event, callback, matcher)),
    );
  }

  #take(update: Update): void {
    if (update.type === 'reset') ({ status: this.status, preview: this.preview } = update.state);
    else if (update.type === 'status') this.status &&= { ...this.status, ...update.status };
    else if (update.type === 'preview') this.preview = update.preview;
    this.#updates.fire(update);
  }

  #noteSave(uri: vscode.Uri): void {
    if (isFile(uri)) this.#ifStarted((app) => app.noteEditorSave(realPathOf(uri)));
  }

  #ifStarted(action: (app: App) => unknown): void {
    this.#app?.then(action).catch(this.#options.onError);
  }
}

function isAtWork({ activity, agents, elsewhere }: Status): boolean {
  return activity !== 'idle' || agents.length + elsewhere.working + elsewhere.waiting > 0;
}
