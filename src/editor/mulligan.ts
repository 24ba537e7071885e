// Joins the parts of the editor layer, once something needs them.
import * as vscode from 'vscode';
import { messageOf, UserError } from '../platform/errors.ts';
import { contentHash } from '../platform/hash.ts';
import { isCancellation } from '../protocol/cancellation.ts';
import type { Update } from '../protocol/state.ts';
import { FrontEditor, Mentions } from './attachments.ts';
import { COMMANDS } from './commands/index.ts';
import type { Command, Services } from './commands/services.ts';
import { plain } from './text.ts';
import { offerAdoption } from './commands/adoption.ts';
import { Diffs } from './documents/diffs.ts';
import type { ExtensionHooks } from './extension-hooks.ts';
import { createEditor, createHost } from './host/host.ts';
import { LiveApp } from './host/live-app.ts';
import type { RequestName } from './panel/connection.ts';
import { editorRequests } from './panel/editor-requests.ts';
import { Panels } from './panel/panels.ts';
import { ReviewMarks } from './review-marks.ts';
import { waitingCount, type StatusItem } from './status-item.ts';
import type { TerminalRecorder } from './terminal-recorder.ts';

export class Mulligan implements Services {
  readonly log = vscode.window.createOutputChannel('Mulligan', { log: true });
  readonly context: vscode.ExtensionContext;
  readonly terminal: TerminalRecorder;
  readonly live: LiveApp;
  readonly panels: Panels;
  readonly diffs: Diffs;
  readonly marks: ReviewMarks;

  constructor(
    context: vscode.ExtensionContext,
    statusItem: StatusItem,
    terminal: TerminalRecorder,
    hooks: ExtensionHooks,
  ) {
    this.context = context;
    this.terminal = terminal;
    const onError = (error: unknown) => this.#logError(error);
    const activeEditor = (): Update => ({ type: 'activeEditor', attachment: front.attachment });
    const front: FrontEditor = new FrontEditor(() => this.panels.send(activeEditor()));
    const mentions = new Mentions(async (query) => (await this.live.get()).suggestResources(query));
    const ownRequests = editorRequests(front, mentions, async () => (await this.live.get()).worktreeRoot);

    this.diffs = new Diffs({
      readContent: async (hash) => (await this.live.get()).readContent(hash),
      returnFocus: () => this.panels.returnFocus(),
      onError,
    });
    this.live = new LiveApp({
      createHost: () => createHost(context, this.log, createEditor(this.diffs, terminal)),
      secrets: context.secrets,
      hooks,
      onStart: (app) => this.#reporting(() => offerAdoption(app)),
      onError,
    });
    this.panels = new Panels({
      extensionUri: context.extensionUri,
      workspaceId: context.storageUri && contentHash(context.storageUri.toString()),
      answer: async (name: RequestName, input) => {
        const handlers = name in ownRequests ? ownRequests : (await this.live.get()).requests;
        return Reflect.apply(Reflect.get(handlers, name), handlers, [input]);
      },
      greeting: activeEditor,
      onError,
    });
    this.marks = new ReviewMarks(this.live, onError);
    this.live.onUpdate((update) => {
      this.panels.send(update);
      if (update.type !== 'reset' && update.type !== 'status') return;
      statusItem.show(this.live.status);
      this.panels.showWaiting(waitingCount(this.live.status));
      this.panels.showTitle(this.live.status?.title);
    });
    context.subscriptions.push(this.log, front, mentions, this.diffs, this.marks);
  }

  /** `id` is one of the manifest's commands. */
  run(id: string, args: unknown[]): Promise<void> {
    const command: Command = Reflect.get(COMMANDS, id.replace('mulligan.', ''));
    return this.#reporting(async () => Reflect.apply(command, undefined, [this, ...args]));
  }

  close(): Promise<void> {
    return this.live.close();
  }

  async #reporting(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#logError(error);
      if (!isCancellation(error)) void vscode.window.showErrorMessage(plain(messageOf(error)));
    }
  }

  #logError(error: unknown): void {
    if (error instanceof UserError || isCancellation(error)) this.log.warn(messageOf(error));
    else this.log.error(error instanceof Error ? error : messageOf(error));
  }
}
