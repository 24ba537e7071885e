import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import { API_KEY_SECRET } from '../ids.ts';
import type { Services } from './services.ts';
import { inform } from '../text.ts';

export async function setApiKey({ context }: Services): Promise<void> {
  const key = await vscode.window.showInputBox({
    title: t('Anthropic API Key'),
    prompt: t("The key is kept in the editor's secret storage."),
    placeHolder: 'sk-ant-…',
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) =>
      /^[!-~]*$/.test(text.trim()) ? undefined : t('A key has no spaces or accented letters. Copy it again.'),
  });
  if (key?.trim()) await context.secrets.store(API_KEY_SECRET, key.trim());
}

export async function clearApiKey({ context }: Services): Promise<void> {
  await context.secrets.delete(API_KEY_SECRET);
  inform(t('The stored API key has been removed.'));
}
