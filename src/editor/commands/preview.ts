// The rewind preview with no panel: a dialog over the multi-file diff.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { App } from '../../app/api.ts';
import type { Notice } from '../../protocol/chat.ts';
import type { AppRequests } from '../../protocol/requests.ts';
import type { Preview, PreviewFile } from '../../protocol/timeline.ts';
import type { LiveApp } from '../host/live-app.ts';
import { withStop } from './progress.ts';
import type { Services } from './services.ts';
import { lineCounts, plain } from '../text.ts';

const LISTED = 12;

/** Does something that may open a preview, and sees that preview through to Apply or Cancel. */
export async function throughPreview(
  { live, panels }: Services,
  start: (app: App) => Promise<void>,
): Promise<void> {
  const app = await live.get();
  const earlier = live.preview?.id;
  // The app tells the outcome in the transcript, which may not be on show.
  let outcome: Notice | undefined;
  const listener = live.onUpdate((update) => {
    if (update.type === 'addItem' && update.item.kind === 'notice') outcome = update.item;
  });
  try {
    await withStop(live, 'Mulligan', () => start(app));
    // Each answer changes the preview, and so does Apply if files have moved since it was planned.
    while (live.preview && live.preview.id !== earlier) {
      if (!(await ask(live, app.requests, live.preview))) await app.requests.cancelPreview();
    }
  } finally {
    listener.dispose();
  }
  if (outcome && (outcome.level !== 'info' || !panels.isSeen)) notify(outcome);
}

function notify({ level, text }: Notice): void {
  const {
    showInformationMessage: info,
    showWarningMessage: warning,
    showErrorMessage: error,
  } = vscode.window;
  void { info, warning, error }[level](plain(text));
}

/** Resolves to whether the user goes on. */
async function ask(live: LiveApp, requests: AppRequests, preview: Preview): Promise<boolean> {
  const conflict = preview.files.find((file) => file.choice === null);
  if (conflict) return settle(requests, conflict);
  const apply = t('Apply');
  const buttons = preview.files.length > 0 ? [apply, t('Review Files…')] : [apply];
  const answer = await vscode.window.showInformationMessage(
    plain(preview.title),
    { modal: true, detail: plain(summaryOf(preview)) },
    ...buttons,
  );
  const { id, title, lesson } = preview;
  if (answer === apply) await withStop(live, plain(title), () => requests.applyPreview({ id, lesson }));
  else if (answer) await chooseFiles(requests, preview);
  return answer !== undefined;
}

async function settle(requests: AppRequests, file: PreviewFile): Promise<boolean> {
  const answer = await vscode.window.showWarningMessage(
    plain(t('{0} has other changes that conflict with this rewind.', file.name)),
    { modal: true, detail: t('Nothing is written until you apply the rewind.') },
    { title: t('Keep the File as It Is'), choice: 'keep' as const },
    { title: t("Take the Checkpoint's Version"), choice: 'take' as const },
  );
  if (answer) await requests.chooseFiles({ paths: [file.path], choice: answer.choice });
  return answer !== undefined;
}

/** Unlike the dialog, this leaves the diff free to scroll. */
async function chooseFiles(requests: AppRequests, preview: Preview): Promise<void> {
  const items = preview.files.map((file) => ({
    label: plain(file.name),
    description: plain(`${actionOf(file)} · ${file.by}`),
    picked: file.choice !== 'keep',
    file,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: preview.title,
    placeHolder: t('Tick the files to restore'),
    canPickMany: true,
    ignoreFocusOut: true,
  });
  if (!picked) return;
  const ticked = new Set(picked);
  const changed = items.filter((item) => item.picked !== ticked.has(item));
  const byChoice = Map.groupBy(changed, ({ picked: wasTicked, file }) =>
    wasTicked ? 'keep' : file.status === 'conflict' ? 'take' : 'apply',
  );
  for (const [choice, some] of byChoice) {
    await requests.chooseFiles({ paths: some.map(({ file }) => file.path), choice });
  }
  if (changed.length > 0) await requests.openPreviewDiff({});
}

function actionOf(file: PreviewFile): string {
  const action = { create: t('create'), change: t('change'), delete: t('delete') }[file.action];
  return `${action} ${lineCounts(file)}`.trim();
}

function summaryOf({ warnings, files, leftAlone, conversation }: Preview): string {
  const written = files
    .filter((file) => file.choice !== 'keep')
    .map((file) => `${file.name}: ${actionOf(file)}`);
  const kept = [
    ...files.filter((file) => file.choice === 'keep').map((file) => `${file.name} (${file.by})`),
    ...leftAlone.map(({ name, reason }) => `${name} (${reason})`),
  ];
  return [
    ...warnings,
    written.length > 0 ? listed(written) : t('No file changes.'),
    kept.length > 0 && `${t('Left as they are:')}\n${listed(kept)}`,
    conversation,
  ]
    .filter(Boolean)
    .join('\n\n');
}

function listed(lines: string[]): string {
  const more = lines.length > LISTED ? [t('and {0} more', lines.length - LISTED)] : [];
  return [...lines.slice(0, LISTED), ...more].join('\n');
}
