import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { UserError } from '../../platform/errors.ts';
import { isFile } from '../paths.ts';

export function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new UserError(t('Open a file first.'));
  return editor;
}

export function activeFileEditor(): vscode.TextEditor {
  const editor = activeEditor();
  if (!isFile(editor.document.uri)) throw new UserError(t('This works only in a file that is on disk.'));
  return editor;
}
