// The places where the panel is on show: the side bar's view and an editor tab.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Boot } from '../../protocol/requests.ts';
import type { Update } from '../../protocol/state.ts';
import { TAB_TYPE, VIEW_ID } from '../ids.ts';
import { Connection, type ConnectionOptions } from './connection.ts';
import { pageHtml } from './html.ts';

interface PanelsOptions extends Pick<ConnectionOptions, 'answer' | 'onError'> {
  extensionUri: vscode.Uri;
  workspaceId: string | undefined;
  /** What a page needs besides the app's state. */
  greeting(): Update;
}

interface Page {
  owner: vscode.WebviewView | vscode.WebviewPanel;
  connection: Connection;
  focus(): void;
}

export class Panels {
  readonly #options: PanelsOptions;
  readonly #pages = new Map<Boot['layout'], Page>();
  /** Where the user was last. */
  #front: Boot['layout'] = 'side';
  /** Updates for the front page that are not part of the state, held until it is ready. */
  #held: Update[] = [];
  #view: vscode.WebviewView | undefined;
  #waiting = 0;
  #title: string | undefined;

  constructor(options: PanelsOptions) {
    this.#options = options;
  }

  get isSeen(): boolean {
    return [...this.#pages.values()].some(({ owner, connection }) => owner.visible && connection.ready);
  }

  attachView(view: vscode.WebviewView): void {
    this.#view = view;
    this.#attach('side', view, () => view.show());
    view.onDidChangeVisibility(() => this.showWaiting(this.#waiting));
    view.onDidDispose(() => (this.#view = this.#view === view ? undefined : this.#view));
    this.showWaiting(this.#waiting);
    this.showTitle(this.#title);
  }

  attachTab(tab: vscode.WebviewPanel): void {
    // A tab from before a reload is handed over only when it is first shown, and another may be open by then.
    const other = this.#pages.get('tab')?.owner;
    tab.iconPath = vscode.Uri.joinPath(this.#options.extensionUri, 'media', 'icon.png');
    this.#attach('tab', tab, () => tab.reveal());
    if (other && 'dispose' in other) other.dispose();
    tab.onDidChangeViewState(() => this.showWaiting(this.#waiting));
    tab.onDidDispose(async () => {
      // The only group outlives its last tab. Left locked, it would stay empty beside every file.
      if (vscode.window.tabGroups.all.length === 1)
        await vscode.commands.executeCommand('workbench.action.unlockEditorGroup');
    });
  }

  async openTab(): Promise<void> {
    this.#front = 'tab';
    const open = this.#pages.get('tab');
    if (open) return open.focus();
    this.attachTab(
      vscode.window.createWebviewPanel(TAB_TYPE, 'Mulligan', vscode.ViewColumn.Beside, {
        retainContextWhenHidden: true,
      }),
    );
    // So that files and diffs open beside the tab, not over it.
    await vscode.commands.executeCommand('workbench.action.lockEditorGroup');
  }

  /** Brings a page to the front, opening the view if need be, and gives it the update. */
  async reveal(update: Update): Promise<void> {
    const page = this.#pages.get(this.#front);
    if (page) page.focus();
    else await vscode.commands.executeCommand(`${VIEW_ID}.focus`);
    this.send(update);
  }

  send(update: Update): void {
    if (update.type === 'compose' || update.type === 'show') {
      this.#held.push(update);
      this.#deliverHeld();
    } else {
      for (const page of this.#pages.values()) page.connection.send(update);
    }
  }

  /** Focuses the page that is waiting for an answer, if one is. */
  returnFocus(): void {
    const page = this.#pages.get(this.#front);
    if (page?.owner.visible && page.connection.inFlight > 0) page.focus();
  }

  /** Badges the view while sessions need an answer and no page can be seen. */
  showWaiting(count: number): void {
    this.#waiting = count;
    if (!this.#view) return;
    const seen = this.isSeen;
    // VS Code leaves the old badge up when it is given undefined.
    this.#view.badge = {
      value: seen ? 0 : count,
      tooltip: seen || count === 0 ? '' : t('Mulligan needs an answer'),
    };
  }

  /** A narrow page has no room for the session's title, but the view's heading does. */
  showTitle(title: string | undefined): void {
    this.#title = title;
    if (this.#view) this.#view.title = title || 'Mulligan';
  }

  #attach(layout: Boot['layout'], owner: Page['owner'], focus: () => void): void {
    const { webview } = owner;
    const connection: Connection = new Connection({
      post: (message) => this.#pages.get(layout) === page && webview.postMessage(message),
      listen: (receive) => webview.onDidReceiveMessage(receive),
      answer: (name, input) => {
        if (connection.ready || this.#pages.size === 1) this.#front = layout;
        return this.#options.answer(name, input);
      },
      onReady: () => {
        connection.send(this.#options.greeting());
        this.#deliverHeld();
        this.showWaiting(this.#waiting);
      },
      onError: this.#options.onError,
    });
    const page = { owner, connection, focus };
    this.#pages.set(layout, page);
    owner.onDidDispose(() => {
      connection.close();
      if (this.#pages.get(layout) === page) this.#pages.delete(layout);
      if (!this.#pages.has(this.#front)) this.#front = this.#pages.has('tab') ? 'tab' : 'side';
    });

    const dist = vscode.Uri.joinPath(this.#options.extensionUri, 'dist');
    const address = (file: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
    webview.options = { enableScripts: true, localResourceRoots: [dist] };
    webview.html = pageHtml({
      boot: {
        layout,
        language: vscode.env.language,
        translations: vscode.l10n.bundle,
        workspaceId: this.#options.workspaceId,
      },
      script: address('webview.js'),
      stylesheet: address('webview.css'),
      origin: webview.cspSource,
    });
  }

  #deliverHeld(): void {
    const connection = this.#pages.get(this.#front)?.connection;
    if (connection?.ready) for (const update of this.#held.splice(0)) connection.send(update);
  }
}
