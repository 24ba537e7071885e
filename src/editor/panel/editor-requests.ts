import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { UserError } from '../../platform/errors.ts';
import type { EditorRequests } from '../../protocol/requests.ts';
import { pathAttachment, type FrontEditor, type Mentions } from '../attachments.ts';
import { openLink } from '../open-link.ts';
import { isFile, realPathOf, uriOf, workspaceRoots } from '../paths.ts';

const ACTION_COMMANDS = {
  setApiKey: 'mulligan.setApiKey',
  openFolder: 'vscode.openFolder',
  openSettings: 'mulligan.openSettings',
  startDemo: 'mulligan.startDemo',
  openInTab: 'mulligan.openInTab',
};

export function editorRequests(
  front: FrontEditor,
  mentions: Mentions,
  worktreeRoot: () => Promise<string | undefined>,
): EditorRequests {
  return {
    async runAction({ action }) {
      await vscode.commands.executeCommand(ACTION_COMMANDS[action]);
    },
    openFile: async (request) => openFile(request, await worktreeRoot()),
    openLink: ({ url }) => openLink(url),
    copyText: async ({ text }) => vscode.env.clipboard.writeText(text),
    async insertCode({ text }) {
      const { editor } = front;
      const inserted = await editor?.edit((edit) => edit.replace(editor.selection, text));
      if (!inserted) throw new UserError(t('Open a file and put the cursor where the code should go.'));
    },
    openInTerminal: async ({ command }) => openInTerminal(command, await worktreeRoot()),
    suggestMentions: ({ query }) => mentions.suggest(query),
    attachUris: ({ uris }) => Promise.all(uris.map(droppedFile).map(pathAttachment)),
  };
}

async function openFile(
  { path: name, line }: { path: string; line?: number },
  worktree?: string,
): Promise<void> {
  const roots = worktree === undefined ? workspaceRoots() : [worktree];
  // With several folders, a shown path starts with its folder's name.
  const bases = roots.length > 1 ? [...roots, ...roots.map((root) => path.dirname(root))] : roots;
  const file = bases.map((base) => path.resolve(base, name)).find((candidate) => existsSync(candidate));
  if (!file) throw new UserError(t('There is no file {0}.', name));
  const uri = uriOf(realPathOf(vscode.Uri.file(file)));
  if (statSync(file).isDirectory()) return vscode.commands.executeCommand('revealInExplorer', uri);
  const start = line === undefined ? undefined : new vscode.Position(Math.max(0, line - 1), 0);
  await vscode.commands.executeCommand('vscode.open', uri, {
    selection: start && new vscode.Range(start, start),
  });
}

async function openInTerminal(command: string, cwd?: string): Promise<void> {
  const terminal = vscode.window.createTerminal({ name: 'Mulligan', cwd });
  terminal.show();
  // A typed line break would run what came before it.
  if (!/\p{Cc}/u.test(command.trim())) return terminal.sendText(command.trim(), false);
  await vscode.env.clipboard.writeText(command);
  void vscode.window.showInformationMessage(
    t('The command has several lines, so it is on the clipboard. Paste it into the terminal.'),
  );
}

/** In a remote window the page sees the workspace's files under the remote scheme. */
function droppedFile(address: string): vscode.Uri {
  const uri = vscode.Uri.parse(address);
  if (uri.scheme === 'vscode-remote') return uri.with({ scheme: 'file', authority: '' });
  if (!isFile(uri)) throw new UserError(t('Only files and folders can be attached.'));
  return uri;
}
