// Who changed a file or a line, with a jump to that step.
import path from 'node:path';
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { FileEvent } from '../../app/api.ts';
import { labelOf, realPathOf } from '../paths.ts';
import { activeFileEditor } from './active-editor.ts';
import type { Services } from './services.ts';
import { brief, inform, when } from '../text.ts';

export async function showFileHistory(services: Services, clicked?: vscode.Uri): Promise<void> {
  const uri = clicked ?? activeFileEditor().document.uri;
  const events = await (await services.live.get()).fileHistory(realPathOf(uri));
  if (events.length === 0) return inform(t('Mulligan has seen no change to {0}.', labelOf(uri)));
  const items = events.map((event) => ({
    label: `$(${event.checkpoint ? 'git-commit' : 'person'}) ${brief(event.by)}`,
    description: when(event.time),
    detail: event.checkpoint?.prompt && brief(event.checkpoint.prompt),
    event,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: t('History of {0}', labelOf(uri)),
    placeHolder: t('Move through the changes to see them. Choose one to go to its step.'),
    matchOnDetail: true,
    onDidSelectItem: ({ event }: (typeof items)[number]) => showChange(services, event),
  });
  if (picked) await showInTimeline(services, picked.event);
}

/** The line numbers' menu passes a line; otherwise it is the cursor's. */
export async function blameLine(services: Services, clicked?: { uri?: vscode.Uri; lineNumber?: number }) {
  const uri = clicked?.uri ?? activeFileEditor().document.uri;
  const lineNumber = clicked?.lineNumber ?? activeFileEditor().selection.active.line + 1;
  const event = await (await services.live.get()).blame(realPathOf(uri), lineNumber - 1);
  if (!event) return inform(t("Line {0} is older than Mulligan's history of this file.", lineNumber));
  const prompt = event.checkpoint?.prompt;
  const actions = [
    ...(event.checkpoint ? [{ label: `$(git-commit) ${t('Show in Timeline')}`, run: showInTimeline }] : []),
    { label: `$(diff) ${t('Show the Change')}`, run: showChange },
  ];
  const picked = await vscode.window.showQuickPick(actions, {
    title: t('Line {0}: {1}, {2}', lineNumber, brief(event.by), when(event.time)),
    placeHolder: prompt && t('For the prompt: {0}', brief(prompt)),
  });
  await picked?.run(services, event);
}

function showChange({ diffs }: Services, event: FileEvent): Promise<void> {
  return diffs.showDiff(`${path.basename(event.diff.path)} (${brief(event.by)})`, event.diff);
}

async function showInTimeline({ live, panels }: Services, { checkpoint }: FileEvent): Promise<void> {
  if (!checkpoint) return;
  const { requests } = await live.get();
  if (live.status?.sessionId !== checkpoint.sessionId)
    await requests.openSession({ id: checkpoint.sessionId });
  await panels.reveal({ type: 'show', view: 'timeline', number: checkpoint.number });
}
