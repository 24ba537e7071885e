import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { App } from '../../app/api.ts';
import { plain, when } from '../text.ts';

/** Offers the history of a folder that may have moved here. Dismissed, the offer comes again next time. */
export async function offerAdoption(app: App): Promise<void> {
  const items = (await app.adoptable()).map(({ directory, roots, lastUsed }) => ({
    label: plain(roots.join(', ')),
    description: when(lastUsed),
    directory,
  }));
  const [first, ...others] = items;
  if (!first) return;
  const adopt = others.length === 0 ? t('Use That History') : t('Choose a History…');
  const answer = await vscode.window.showInformationMessage(
    t('Mulligan has sessions and checkpoints from {0}. Is this the same project?', first.label),
    adopt,
    t('Start Fresh'),
  );
  if (answer === undefined) return;
  if (answer !== adopt) return app.adopt();
  const picked = others.length === 0 ? first : await vscode.window.showQuickPick(items, { title: adopt });
  if (!picked) return;
  await app.adopt(picked.directory);
  const [latest] = await app.requests.listSessions({ query: '' });
  if (latest) await app.requests.openSession({ id: latest.id });
}
