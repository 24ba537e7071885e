// Ways into the composer. None of them sends.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { UserError } from '../../platform/errors.ts';
import type { Attachment } from '../../protocol/chat.ts';
import { editorAttachment, pathAttachment } from '../attachments.ts';
import { isProblem } from '../fix-action.ts';
import { problemLine } from '../host/diagnostics.ts';
import { isFile } from '../paths.ts';
import { activeEditor, activeFileEditor } from './active-editor.ts';
import type { Services } from './services.ts';

function compose({ panels }: Services, attachments: Attachment[], text = ''): Promise<void> {
  return panels.reveal({ type: 'compose', draft: { text, attachments } });
}

export function open(services: Services, text?: unknown): Promise<void> {
  return compose(services, [], typeof text === 'string' ? text : '');
}

export async function addSelection(services: Services): Promise<void> {
  const { document, selection } = activeEditor();
  if (isFile(document.uri)) {
    const attachment = selection.isEmpty
      ? await pathAttachment(document.uri)
      : editorAttachment(document, selection);
    return compose(services, [attachment]);
  }
  // The model cannot read an untitled file or an old version, so it gets the text.
  const text = document.getText(selection.isEmpty ? undefined : selection);
  return compose(services, [
    { kind: 'text', label: vscode.workspace.asRelativePath(document.uri.path), text },
  ]);
}

export async function addFiles(
  services: Services,
  clicked: vscode.Uri,
  selected?: vscode.Uri[],
): Promise<void> {
  const uris = selected?.length ? selected : [clicked];
  return compose(services, await Promise.all(uris.filter(isFile).map(pathAttachment)));
}

/** The terminal's selection can be had only through the clipboard. With none, this adds the last command. */
export async function addTerminalSelection(services: Services): Promise<void> {
  const { clipboard } = vscode.env;
  const copied = await clipboard.readText();
  await clipboard.writeText('');
  let text: string;
  try {
    await vscode.commands.executeCommand('workbench.action.terminal.copySelection');
    text = await clipboard.readText();
  } finally {
    await clipboard.writeText(copied);
  }
  if (!text.trim()) return addTerminalCommand(services);
  return compose(services, [{ kind: 'text', label: t('Terminal selection'), text }]);
}

export function addTerminalCommand(services: Services): Promise<void> {
  const text = services.terminal.lastCommand();
  if (!text)
    throw new UserError(t('No command has been seen in this terminal. Run one, or select the text to add.'));
  return compose(services, [{ kind: 'text', label: t('Terminal'), text }]);
}

/** From the light bulb with its diagnostics, or from the palette for the cursor's line. */
export async function fix(services: Services, uri?: vscode.Uri, given?: vscode.Diagnostic[]): Promise<void> {
  const document = uri ? await vscode.workspace.openTextDocument(uri) : activeFileEditor().document;
  const problems = given ?? problemsAtCursor(activeFileEditor());
  if (problems.length === 0) throw new UserError(t('There is no error or warning on this line.'));
  const { start, end } = problems.map(({ range }) => range).reduce((a, b) => a.union(b));
  const lines = document.lineAt(start).range.union(document.lineAt(end).range);
  const text = [t('Fix this:'), ...problems.map((problem) => problemLine(document.uri, problem))].join('\n');
  return compose(services, [editorAttachment(document, lines)], text);
}

function problemsAtCursor({ document, selection }: vscode.TextEditor): vscode.Diagnostic[] {
  const lines = selection.union(document.lineAt(selection.active).range);
  return vscode.languages
    .getDiagnostics(document.uri)
    .filter((each) => isProblem(each) && each.range.intersection(lines));
}
