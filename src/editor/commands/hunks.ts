import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { UserError } from '../../platform/errors.ts';
import { STORED_SCHEME } from '../ids.ts';
import { mapLine } from '../line-mapping.ts';
import { realPathOf } from '../paths.ts';
import { rangeOf } from '../review-marks.ts';
import { activeTab } from '../tabs.ts';
import { activeEditor, activeFileEditor } from './active-editor.ts';
import { throughPreview } from './preview.ts';
import type { Services } from './services.ts';

export async function keepHunk(services: Services, uri?: vscode.Uri, id?: string): Promise<void> {
  const hunk = await chosenHunk(services, uri, id);
  await (await services.live.get()).keepHunk(hunk.path, hunk.id);
  services.marks.redraw();
}

export async function undoHunk(services: Services, uri?: vscode.Uri, id?: string): Promise<void> {
  const hunk = await chosenHunk(services, uri, id);
  await throughPreview(services, (app) => app.undoHunk(hunk.path, hunk.id));
}

/** A lens names its hunk; from the palette it is the one at the cursor. */
async function chosenHunk({ live }: Services, uri?: vscode.Uri, id?: string) {
  if (uri && id) return { path: realPathOf(uri), id };
  const { document, selection } = activeFileEditor();
  const path = realPathOf(document.uri);
  const hunks = await (await live.get()).unreviewedHunks(path);
  const hunk = hunks.find((each) => rangeOf(document, each).contains(selection.active));
  if (!hunk) throw new UserError(t('Put the cursor in a change that Mulligan has marked.'));
  return { path, id: hunk.id };
}

/** Puts back the left side of the hunk at the cursor, in one of Mulligan's diffs. */
export async function restoreHunk(services: Services): Promise<void> {
  const input = activeTab()?.input;
  if (!(input instanceof vscode.TabInputTextDiff) || input.original.scheme !== STORED_SCHEME) {
    throw new UserError(t("Open one file's changes from the timeline, and put the cursor in a change."));
  }
  const { document, selection } = activeEditor();
  const now = await vscode.workspace.openTextDocument(input.original.with({ scheme: 'file', query: '' }));
  // The cursor may be in an older version of the file.
  const line = mapLine(document.getText(), now.getText(), selection.active.line);
  await throughPreview(services, (app) => app.restoreHunk(realPathOf(now.uri), input.original.query, line));
}
