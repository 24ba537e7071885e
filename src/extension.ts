// Activation only registers. The rest is loaded when the view opens or a command runs.
import { config } from '@vscode/l10n';
import * as vscode from 'vscode';
import { greetInSample } from './editor/demo.ts';
import { fileSystemOf } from './editor/documents/file-system.ts';
import { ExtensionHooks, type MulliganApi } from './editor/extension-hooks.ts';
import { registerFixAction } from './editor/fix-action.ts';
import { STORED_SCHEME, TAB_TYPE, VIEW_ID } from './editor/ids.ts';
import type { Mulligan } from './editor/mulligan.ts';
import { StatusItem } from './editor/status-item.ts';
import { TerminalRecorder } from './editor/terminal-recorder.ts';

let loaded: Promise<Mulligan> | undefined;

export function activate(context: vscode.ExtensionContext): MulliganApi {
  if (vscode.l10n.bundle) config({ contents: vscode.l10n.bundle });
  const statusItem = new StatusItem();
  const terminal = new TerminalRecorder();
  const hooks = new ExtensionHooks();
  const load = () =>
    (loaded ??= import('./editor/mulligan.ts').then(
      ({ Mulligan }) => new Mulligan(context, statusItem, terminal, hooks),
    ));
  const commands: { command: string }[] = context.extension.packageJSON.contributes.commands;

  context.subscriptions.push(
    statusItem,
    terminal,
    registerFixAction(),
    vscode.window.registerWebviewViewProvider(
      VIEW_ID,
      { resolveWebviewView: async (view) => (await load()).panels.attachView(view) },
      { webviewOptions: { retainContextWhenHidden: true } },
    ),
    vscode.window.registerWebviewPanelSerializer(TAB_TYPE, {
      deserializeWebviewPanel: async (tab) => (await load()).panels.attachTab(tab),
    }),
    vscode.workspace.registerFileSystemProvider(
      STORED_SCHEME,
      fileSystemOf({ read: async (uri) => (await load()).diffs.readStored(uri) }),
      { isCaseSensitive: true, isReadonly: true },
    ),
    ...commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...args) => (await load()).run(command, args)),
    ),
  );
  void greetInSample(context);
  return { registerHook: (...args) => hooks.register(...args) };
}

export async function deactivate(): Promise<void> {
  await (await loaded)?.close();
}
