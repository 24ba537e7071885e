// Marks the agent's unreviewed hunks in the ordinary editor, each with Keep and Undo.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Hunk } from '../app/api.ts';
import { coalesced } from './events.ts';
import type { LiveApp } from './host/live-app.ts';
import { isFile, realPathOf } from './paths.ts';

const REDRAW_MS = 150;
const MAX_HOVER = 5_000;

const colour = (id: string) => new vscode.ThemeColor(id);

export class ReviewMarks implements vscode.Disposable {
  readonly #live: LiveApp;
  readonly #onError: (error: unknown) => void;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly #written = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour('diffEditor.insertedLineBackground'),
    overviewRulerColor: colour('editorOverviewRuler.addedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  readonly #removed = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderStyle: 'solid',
    borderWidth: '2px 0 0',
    borderColor: colour('editorGutter.deletedBackground'),
    overviewRulerColor: colour('editorOverviewRuler.deletedForeground'),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  readonly #registrations: vscode.Disposable;
  /** Shared by the marks and the lenses until the next change. */
  #hunks = new WeakMap<vscode.TextDocument, Promise<Hunk[]>>();

  readonly redraw = coalesced(() => {
    this.#hunks = new WeakMap();
    this.#changed.fire();
    for (const editor of vscode.window.visibleTextEditors) this.#mark(editor).catch(this.#onError);
  }, REDRAW_MS);

  constructor(live: LiveApp, onError: (error: unknown) => void) {
    this.#live = live;
    this.#onError = onError;
    const redrawIfAny = () => live.status?.unreviewed.count && this.redraw();
    this.#registrations = vscode.Disposable.from(
      this.#changed,
      this.#written,
      this.#removed,
      live.onUpdate((update) => {
        if (update.type === 'reset' || (update.type === 'status' && update.status.unreviewed)) this.redraw();
      }),
      vscode.window.onDidChangeVisibleTextEditors(redrawIfAny),
      vscode.workspace.onDidChangeTextDocument(({ document }) => isFile(document.uri) && redrawIfAny()),
      vscode.languages.registerCodeLensProvider(
        { scheme: 'file' },
        {
          onDidChangeCodeLenses: this.#changed.event,
          provideCodeLenses: (document) => this.#lenses(document),
        },
      ),
    );
  }

  async #hunksOf(document: vscode.TextDocument): Promise<Hunk[]> {
    if (!this.#live.status?.unreviewed.count || !isFile(document.uri)) return [];
    const hunks =
      this.#hunks.get(document) ??
      this.#live.get().then((app) => app.unreviewedHunks(realPathOf(document.uri)));
    this.#hunks.set(document, hunks);
    return hunks;
  }

  async #mark(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const hunks = await this.#hunksOf(document);
    const marks = (some: Hunk[]) =>
      some.map((hunk) => ({ range: rangeOf(document, hunk), hoverMessage: hoverOf(hunk) }));
    editor.setDecorations(this.#written, marks(hunks.filter((hunk) => hunk.lineCount > 0)));
    editor.setDecorations(this.#removed, marks(hunks.filter((hunk) => hunk.lineCount === 0)));
  }

  async #lenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    return (await this.#hunksOf(document)).flatMap((hunk) =>
      [
        { title: `$(check)\u00A0${t('Keep')}`, command: 'mulligan.keepHunk' },
        { title: `$(discard)\u00A0${t('Undo')}`, command: 'mulligan.undoHunk' },
      ].map(
        (command) =>
          new vscode.CodeLens(rangeOf(document, hunk), { ...command, arguments: [document.uri, hunk.id] }),
      ),
    );
  }

  dispose(): void {
    this.#registrations.dispose();
  }
}

export function rangeOf(document: vscode.TextDocument, { line, lineCount }: Hunk): vscode.Range {
  const lastLine = line + Math.max(lineCount, 1) - 1;
  return document.validateRange(new vscode.Range(line, 0, lastLine, Number.MAX_SAFE_INTEGER));
}

function hoverOf({ removedText }: Hunk): vscode.MarkdownString | undefined {
  if (!removedText) return undefined;
  // Indented, because text from a file could close a fence.
  const code = removedText.slice(0, MAX_HOVER).trimEnd().replaceAll(/^/gm, '    ');
  return new vscode.MarkdownString()
    .appendText(t('Before Mulligan changed it:'))
    .appendMarkdown(`\n\n${code}`);
}
