// Shows the app's diffs in VS Code's own diff editors.
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Content, FileDiff } from '../../app/host.ts';
import { inform } from '../text.ts';
import { STORED_SCHEME } from '../ids.ts';
import { uriOf, uriResolver } from '../paths.ts';
import { allTabs, editedUri } from '../tabs.ts';
import { askForPage, FILES_PER_PAGE, pageAt, pageName } from './pages.ts';
import { ConflictDocuments, TextDocuments } from './scratch.ts';

interface DiffsOptions {
  readContent(hash: string): Promise<Uint8Array>;
  /** The multi-file diff always takes the focus. This hands it back to a panel that asked for the diff. */
  returnFocus(): void;
  onError(error: unknown): void;
}

export class Diffs implements vscode.Disposable {
  readonly #options: DiffsOptions;
  readonly #texts = new TextDocuments();
  readonly #conflicts = new ConflictDocuments();
  #preview: { title: string; diffs: FileDiff[] } | undefined;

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

  async showDiffs(title: string, diffs: FileDiff[], start = 0): Promise<void> {
    const resolve = uriResolver();
    const resources = pageAt(diffs, start).map((diff) => {
      const file = resolve(diff.path);
      return [file, this.#uriOf(file, diff.before), this.#uriOf(file, diff.after)];
    });
    const paged = diffs.length > FILES_PER_PAGE;
    const label = paged ? `${title}: ${pageName(diffs, start)}` : title;
    await vscode.commands.executeCommand('vscode.changes', label, resources);
    this.#options.returnFocus();
    if (paged) this.#offerOtherPages(title, diffs, start).catch(this.#options.onError);
  }

  async #offerOtherPages(title: string, diffs: FileDiff[], shown: number): Promise<void> {
    const preview = this.#preview?.diffs === diffs ? this.#preview : undefined;
    const start = await askForPage(diffs, shown);
    if (start === undefined) return;
    if (preview && preview !== this.#preview) inform(t('That preview is no longer open.'));
    else await this.showDiffs(title, diffs, start);
  }

  async showPreview(title: string, diffs: FileDiff[]): Promise<void> {
    const earlier = this.#preview?.title;
    this.#preview = diffs.length > 0 ? { title, diffs } : undefined;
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
