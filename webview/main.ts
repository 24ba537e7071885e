// First, so that translations are in place for every other module.
import { boot, start } from './state.ts';
import { t } from '@vscode/l10n';
import { messageOf } from './host.ts';
import './main.css';
import './shell.ts';

document.body.dataset.layout = boot.layout;
start(() => document.body.append(document.createElement('mulligan-shell'))).catch((error: unknown) => {
  const message = document.createElement('p');
  message.role = 'alert';
  message.textContent = t('Mulligan could not start: {0}', messageOf(error));
  document.body.append(message);
});
