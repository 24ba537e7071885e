// First, so that translations are in place for every other module.
import { boot, start } from './state.ts';
import { t } from '@vscode/l10n';
import { messageOf } from './host.ts';
import './main.css';
import './shell.ts';

function show(role: 'status' | 'alert', textContent: string): void {
  document.body.replaceChildren(Object.assign(document.createElement('p'), { role, textContent }));
}

document.body.dataset.layout = boot.layout;
show('status', t('Opening the session…'));
start(() => document.body.replaceChildren(document.createElement('mulligan-shell'))).catch((error: unknown) =>
  show('alert', t('Mulligan could not start: {0}', messageOf(error))),
);
