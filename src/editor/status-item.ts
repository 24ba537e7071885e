import { t } from '@vscode/l10n';
import * as vscode from 'vscode';
import type { Status } from '../protocol/state.ts';

/** How many sessions need an answer. */
export function waitingCount(status: Status | undefined): number {
  return status ? status.elsewhere.waiting + Number(status.activity === 'waiting') : 0;
}

export class StatusItem implements vscode.Disposable {
  readonly #item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right);

  constructor() {
    this.#item.name = 'Mulligan';
    this.#item.command = 'mulligan.open';
    this.show(undefined);
    this.#item.show();
  }

  show(status: Status | undefined): void {
    const waiting = waitingCount(status) > 0;
    const working = status && (status.activity === 'working' || status.elsewhere.working > 0);
    const [icon, label] = waiting
      ? ['bell-dot', t('Mulligan needs an answer')]
      : working || status?.progress
        ? ['loading~spin', status.progress?.label ?? t('Mulligan is working')]
        : ['history', t('Open Mulligan')];
    this.#item.text = `$(${icon}) ${waiting ? label : 'Mulligan'}`;
    this.#item.tooltip = label;
    this.#item.accessibilityInformation = { label };
    this.#item.backgroundColor = waiting
      ? new vscode.ThemeColor('statusBarItem.warningBackground')
      : undefined;
  }

  dispose(): void {
    this.#item.dispose();
  }
}
