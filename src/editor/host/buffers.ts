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
  if (!hasTab(uri)) return;
  const { onDidChangeTextDocument, decode, fs } = vscode.workspace;
  const changed = nextEvent(onDidChangeTextDocument, (event) => event.document === document, WATCHER_MS);
  const [onDisk] = await Promise.allSettled([fs.readFile(uri).then((bytes) => decode(bytes, { encoding }))]);
  // A file that is gone, or is now binary, has no text to show.
  if (onDisk.status === 'rejected' || withLf(onDisk.value) === withLf(document.getText())) return;
  if (!(await changed) && document.version === version) await revert(document);
}

/** The editor gives all lines of a document the same ending. */
function withLf(text: string): string {
  return text.replaceAll(/\r\n?/g, '\n');
}
