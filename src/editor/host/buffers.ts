import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import type { Buffers } from '../../tools/tool.ts';
import { nextEvent } from '../events.ts';
import { fileDocuments, realPathOf } from '../paths.ts';
import { hasTab } from '../tabs.ts';
import { watchDiagnostics } from './diagnostics.ts';
import { revert } from './revert.ts';

/** How long VS Code's own watcher gets to reload a file with no unsaved text. It skips some folders. */
const WATCHER_MS = 1000;

const dirtyDocuments = () => fileDocuments().filter((document) => document.isDirty);

export const buffers: Buffers = {
  dirtyPaths: () => [...new Set(dirtyDocuments().map(({ uri }) => realPathOf(uri)))],
  unsavedText: (path) =>
    dirtyDocuments()
      .find(({ uri }) => realPathOf(uri) === path)
      ?.getText(),
  reload: (path) => reloadAll([path]),
  watchDiagnostics,
};

export async function reloadAll(paths: string[]): Promise<void> {
  const wanted = new Set(paths);
  const documents = fileDocuments().filter(({ uri }) => wanted.has(realPathOf(uri)));
  await Promise.all(documents.map((document) => (document.isDirty ? revert(document) : catchUp(document))));
}

async function catchUp(document: vscode.TextDocument): Promise<void> {
  const { uri, version, encoding } = document;
  if (!hasTab(uri) || !existsSync(uri.fsPath)) return;
  const changed = nextEvent(
    vscode.workspace.onDidChangeTextDocument,
    (e) => e.document === document,
    WATCHER_MS,
  );
  const shown = await vscode.workspace.encode(document.getText(), { encoding });
  if (Buffer.compare(shown, await vscode.workspace.fs.readFile(uri)) === 0) return;
  if (!(await changed) && document.version === version) await revert(document);
}
