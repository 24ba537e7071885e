// Commands that act on the session on show.
import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { pickExportFile } from '../host/host.ts';
import { open } from './compose.ts';
import { throughPreview } from './preview.ts';
import { withCancel, withProgress } from './progress.ts';
import type { Services } from './services.ts';
import { inform } from '../text.ts';

const BISECT_COMMAND = 'bisectCommand';

export async function stop({ live }: Services): Promise<void> {
  await (await live.get()).requests.stop();
}

export async function newSession(services: Services): Promise<void> {
  await (await services.live.get()).requests.newSession();
  await open(services);
}

export async function takeCheckpoint({ live }: Services): Promise<void> {
  const name = await vscode.window.showInputBox({
    title: t('Take a Checkpoint'),
    prompt: t('A name is optional. A named checkpoint is never pruned.'),
  });
  if (name === undefined) return;
  const { requests } = await live.get();
  await withProgress(t('Taking a checkpoint…'), () =>
    requests.takeCheckpoint({ name: name.trim() || undefined }),
  );
  inform(t('The checkpoint has been taken.'));
}

export async function showAllChanges({ live }: Services): Promise<void> {
  await (await live.get()).requests.openDiff({ range: { kind: 'session' } });
}

export async function exportSession({ live }: Services): Promise<void> {
  const app = await live.get();
  const file = await pickExportFile('session.mulligan');
  if (!file) return;
  await withCancel(t('Exporting the session…'), (signal) => app.exportSession(file, { signal }));
  inform(t('The session has been exported to {0}, without what commands printed.', file));
}

export async function importSession({ live, panels }: Services): Promise<void> {
  const [file] = (await vscode.window.showOpenDialog({ title: t('Import Session') })) ?? [];
  if (!file) return;
  const app = await live.get();
  await withCancel(t('Importing the session…'), (signal) => app.importSession(file.fsPath, signal));
  await panels.reveal({ type: 'show', view: 'chat' });
}

export async function bisect(services: Services): Promise<void> {
  const { workspaceState } = services.context;
  const command = await vscode.window.showInputBox({
    title: t('Find the First Checkpoint at Which a Command Fails'),
    prompt: t('The command runs at several checkpoints. The workspace is put back afterwards.'),
    value: workspaceState.get(BISECT_COMMAND),
    placeHolder: 'npm test',
  });
  if (!command?.trim()) return;
  await workspaceState.update(BISECT_COMMAND, command);
  await throughPreview(services, (app) => app.requests.bisect({ command }));
}
