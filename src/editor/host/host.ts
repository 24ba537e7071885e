// The editor, as the app sees it.
import { homedir } from 'node:os';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Editor, Host } from '../../app/host.ts';
import { Preferences } from '../../customize/preferences.ts';
import { demoModel } from '../demo.ts';
import type { Diffs } from '../documents/diffs.ts';
import { API_KEY_SECRET } from '../ids.ts';
import { openLink } from '../open-link.ts';
import { uriOf, uriResolver, workspaceRoots } from '../paths.ts';
import type { TerminalRecorder } from '../terminal-recorder.ts';
import { buffers, reloadAll } from './buffers.ts';
import { problemsText } from './diagnostics.ts';
import { commandEnvironment } from './environment.ts';

function readPreferences(): Record<string, unknown> {
  const settings = vscode.workspace.getConfiguration('mulligan');
  return Object.fromEntries(Object.keys(Preferences.shape).map((key) => [key, settings.get(key)]));
}

export async function createHost(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
  editor: Editor,
): Promise<Host> {
  return {
    roots: workspaceRoots(),
    storage: { preferred: context.storageUri?.fsPath },
    preferences: readPreferences,
    apiKey: async () => context.secrets.get(API_KEY_SECRET),
    trust: () => (vscode.workspace.isTrusted ? 'trusted' : 'untrusted'),
    environment: () => commandEnvironment(log),
    memory: {
      get: (key) => context.workspaceState.get(key),
      set: (key, value) => void context.workspaceState.update(key, value),
    },
    secrets: context.secrets,
    openBrowser: openLink,
    demoModel: await demoModel(context),
    editor,
    log: (level, message) => log[level](message),
  };
}

export function createEditor(diffs: Diffs, terminal: TerminalRecorder): Editor {
  return {
    buffers,
    showDiff: (title, diff) => diffs.showDiff(title, diff),
    showDiffs: (title, files) => diffs.showDiffs(title, files),
    showPreview: (title, files) => diffs.showPreview(title, files),
    editConflict: (file, markedUp, onSave) => diffs.editConflict(file, markedUp, onSave),
    async filesRestored(paths) {
      await reloadAll(paths);
      void refreshSourceControl(paths);
    },
    mentionText: async (kind) =>
      kind === 'problems'
        ? problemsText()
        : (terminal.lastCommand() ?? 'The editor has seen no command run in the active terminal.'),
    async openFile(file) {
      await vscode.commands.executeCommand('vscode.open', uriOf(file));
    },
    pickExportFile,
  };
}

export async function pickExportFile(suggestedName: string): Promise<string | undefined> {
  // Not the workspace, where a conversation could be committed by accident.
  const defaultUri = vscode.Uri.file(path.join(homedir(), suggestedName));
  return (await vscode.window.showSaveDialog({ title: t('Export Session'), defaultUri }))?.fsPath;
}

/** The part of the built-in Git extension's API that is used here. */
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): {
    getRepository(uri: vscode.Uri): { rootUri: vscode.Uri; status(): Promise<void> } | null;
  };
}

/** Git waits for the window to be focused and for a quiet second before it looks again by itself. */
async function refreshSourceControl(paths: string[]): Promise<void> {
  const git = vscode.extensions.getExtension<GitExtension | undefined>('vscode.git');
  if (!git?.isActive || !git.exports?.enabled) return;
  const api = git.exports.getAPI(1);
  const repositories = paths.map(uriResolver()).flatMap((uri) => api.getRepository(uri) ?? []);
  const distinct = new Map(repositories.map((repository) => [repository.rootUri.fsPath, repository]));
  await Promise.allSettled([...distinct.values()].map((repository) => repository.status()));
}
