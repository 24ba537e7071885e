// The multi-file diff loads every document at once, and thousands keep the editor busy for many seconds.
// So it is given a page of them at a time.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { FileDiff } from '../../app/host.ts';
import { plain } from '../text.ts';
import { labelOf } from '../paths.ts';

export const FILES_PER_PAGE = 200;

export function pageAt(diffs: FileDiff[], start: number): FileDiff[] {
  return diffs.slice(start, start + FILES_PER_PAGE);
}

export function pageName(diffs: FileDiff[], start: number): string {
  return t('{0}–{1} of {2}', start + 1, Math.min(start + FILES_PER_PAGE, diffs.length), diffs.length);
}

/** Resolves to where the chosen page starts. */
export async function askForPage(diffs: FileDiff[], shown: number): Promise<number | undefined> {
  const title = t('Show Other Files…');
  const message = t('The diff shows files {0}.', pageName(diffs, shown));
  if (!(await vscode.window.showInformationMessage(message, title))) return undefined;
  const items = Array.from({ length: Math.ceil(diffs.length / FILES_PER_PAGE) }, (_, index) => {
    const start = index * FILES_PER_PAGE;
    const ends = pageAt(diffs, start).filter((_diff, at, page) => at === 0 || at === page.length - 1);
    const description = plain(ends.map(({ path }) => labelOf(vscode.Uri.file(path))).join(' … '));
    return { label: pageName(diffs, start), description, start };
  });
  return (await vscode.window.showQuickPick(items, { title }))?.start;
}
