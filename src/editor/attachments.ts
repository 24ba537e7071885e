// What the editor can add to a message.
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { FileIndex } from '../app/mentions/file-index.ts';
import type { Attachment } from '../protocol/chat.ts';
import { coalesced } from './events.ts';
import { isFile, labelOf, realPathOf, workspaceRoots } from './paths.ts';
import { allTabs, editedUri, hasTab } from './tabs.ts';

/** A longer selection is attached as its file. */
const MAX_SELECTION = 100_000;
const SELECTION_MS = 100;

export async function pathAttachment(uri: vscode.Uri): Promise<Attachment> {
  const isFolder = (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory;
  return {
    kind: isFolder ? 'folder' : 'file',
    label: labelOf(uri) + (isFolder ? '/' : ''),
    path: realPathOf(uri),
  };
}

export function editorAttachment(document: vscode.TextDocument, range: vscode.Range): Attachment {
  const file = {
    kind: 'editor',
    label: path.basename(document.fileName),
    path: realPathOf(document.uri),
  } as const;
  const text = document.getText(range);
  if (!text || text.length > MAX_SELECTION) return file;
  const startLine = range.start.line + 1;
  // A selection of whole lines ends at the start of the next one.
  const endLine = range.end.character === 0 ? range.end.line : range.end.line + 1;
  const lines = startLine === endLine ? startLine : `${startLine}-${endLine}`;
  return { ...file, label: `${file.label}:${lines}`, selection: { startLine, endLine, text } };
}

/** Follows the editor that the user is working in. VS Code reports none while Mulligan's own tab is active. */
export class FrontEditor implements vscode.Disposable {
  readonly #listeners: vscode.Disposable;
  #last: vscode.TextEditor | undefined;

  constructor(onChange: () => void) {
    const changed = coalesced(onChange, SELECTION_MS);
    this.#listeners = vscode.Disposable.from(
      vscode.window.onDidChangeActiveTextEditor(changed),
      vscode.window.onDidChangeVisibleTextEditors(changed),
      vscode.window.tabGroups.onDidChangeTabs(changed),
      vscode.window.onDidChangeTextEditorSelection(
        ({ textEditor }) => textEditor === this.editor && changed(),
      ),
      vscode.workspace.onDidChangeTextDocument(
        ({ document }) => document === this.#last?.document && !this.#last.selection.isEmpty && changed(),
      ),
    );
  }

  get editor(): vscode.TextEditor | undefined {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    return (this.#last = [activeTextEditor, this.#last, ...visibleTextEditors].find(
      (editor) =>
        editor &&
        visibleTextEditors.includes(editor) &&
        hasTab(editor.document.uri) &&
        (isFile(editor.document.uri) || editor.document.isUntitled),
    ));
  }

  get attachment(): Attachment | null {
    const { editor } = this;
    return editor && isFile(editor.document.uri) ? editorAttachment(editor.document, editor.selection) : null;
  }

  dispose(): void {
    this.#listeners.dispose();
  }
}

export class Mentions implements vscode.Disposable {
  #index = new FileIndex(workspaceRoots());
  readonly #watcher = vscode.workspace.createFileSystemWatcher('**', false, true, false);
  readonly #listeners = vscode.Disposable.from(
    this.#watcher,
    this.#watcher.onDidCreate(() => this.#index.invalidate()),
    this.#watcher.onDidDelete(() => this.#index.invalidate()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => {
      this.#index.dispose();
      this.#index = new FileIndex(workspaceRoots());
    }),
  );

  readonly #resources: (query: string) => Promise<Attachment[]>;

  /** `resources` gives those of the MCP servers. */
  constructor(resources: (query: string) => Promise<Attachment[]>) {
    this.#resources = resources;
  }

  /** With no query, the open files lead. */
  async suggest(query: string): Promise<Attachment[]> {
    const named = [
      { kind: 'problems', label: t('Problems') },
      { kind: 'terminal', label: t('Terminal') },
    ] as const;
    const starts = (word: string) => word.toLowerCase().startsWith(query.toLowerCase());
    const files = [...(query ? [] : openFiles()), ...(await this.#index.search(query))];
    return [
      ...named.filter(({ kind, label }) => starts(kind) || starts(label)),
      ...new Map(files.map((file) => [file.path, file])).values(),
      ...(await this.#resources(query)),
    ];
  }

  dispose(): void {
    this.#listeners.dispose();
    this.#index.dispose();
  }
}

function openFiles() {
  return allTabs()
    .flatMap((tab) => editedUri(tab) ?? [])
    .filter(isFile)
    .map((uri) => ({ kind: 'file', label: labelOf(uri), path: realPathOf(uri) }) as const);
}
