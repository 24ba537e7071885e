// Shows the app's diffs in VS Code's own diff editors.
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Content, FileDiff } from '../../app/host.ts';
import { STORED_SCHEME } from '../ids.ts';
import { uriOf, uriResolver } from '../paths.ts';
import { allTabs, editedUri } from '../tabs.ts';
import { ConflictDocuments, TextDocuments } from './scratch.ts';

/** The multi-file diff loads every document at once, and thousands keep the editor busy for many seconds. */
const MAX_FILES = 200;

export interface DiffsOptions {
  readContent(hash: string): Promise<Uint8Array>;
  /** The multi-file diff always takes the focus. This hands it back to a panel that asked for the diff. */
  returnFocus(): void;
}

export class Diffs implements vscode.Disposable {
  readonly #options: DiffsOptions;
  readonly #texts = new TextDocuments();
  readonly #conflicts = new ConflictDocuments();
  #previewTitle: string | undefined;

  constructor(options: DiffsOptions) {
    this.#options = options;
  }

  readStored(uri: vscode.Uri): Promise<Uint8Array> {
    // VS Code also looks for neighbours, such as an .editorconfig.
    if (!uri.query) throw vscode.FileSystemError.FileNotFound(uri);
    return this.#options.readContent(uri.query);
  }

  async showDiff(title: string, diff: FileDiff): Promise<void> {
    const file = uriOf(diff.path);
    const sides = [diff.before, diff.after].map(
      (side) => this.#uriOf(file, side) ?? this.#texts.add(file, ''),
    );
    await vscode.commands.executeCommand('vscode.diff', ...sides, title, {
      preview: true,
      preserveFocus: true,
    });
  }

  async showDiffs(title: string, diffs: FileDiff[]): Promise<void> {
    const resolve = uriResolver();
    const resources = diffs.slice(0, MAX_FILES).map((diff) => {
      const file = resolve(diff.path);
      return [file, this.#uriOf(file, diff.before), this.#uriOf(file, diff.after)];
    });
    const label =
      diffs.length > MAX_FILES ? `${title}: ${t('first {0} of {1}', MAX_FILES, diffs.length)}` : title;
    await vscode.commands.executeCommand('vscode.changes', label, resources);
    this.#options.returnFocus();
  }

  async showPreview(title: string, diffs: FileDiff[]): Promise<void> {
    const earlier = this.#previewTitle;
    this.#previewTitle = diffs.length > 0 ? title : undefined;
    if (earlier !== undefined) {
      // The stable API has no type for a multi-file diff's tab. Its label is the title and a count of files.
      const tabs = allTabs().filter((tab) => !editedUri(tab) && tab.label.startsWith(earlier));
      await vscode.window.tabGroups.close(tabs, true);
    }
    await (diffs.length > 0 ? this.showDiffs(title, diffs) : this.#conflicts.closeAll());
  }

  async editConflict(file: string, markedUp: Uint8Array, onSave: (bytes: Uint8Array) => void): Promise<void> {
    const uri = uriOf(file);
    const title = t('{0} (edit and save to settle the conflict)', path.basename(file));
    const editable = this.#conflicts.add(uri, markedUp, onSave);
    await vscode.commands.executeCommand('vscode.diff', uri, editable, title, { preview: false });
  }

  /** Both sides keep the file's path, or VS Code would show a rename. */
  #uriOf(file: vscode.Uri, content: Content): vscode.Uri | undefined {
    switch (content.kind) {
      case 'stored':
        return file.with({ scheme: STORED_SCHEME, query: content.hash });
      case 'text':
        return this.#texts.add(file, content.text);
      case 'workspace':
        return file;
      case 'absent':
        return undefined;
    }
  }

  dispose(): void {
    this.#texts.dispose();
    this.#conflicts.dispose();
  }
}
