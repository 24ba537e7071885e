import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { Notice, NoticeAction } from '../../src/protocol/chat.ts';
import { attempt, host } from '../host.ts';
import { icon } from './icon.ts';
import './toolkit.ts';

const ACTION_LABELS: Record<NoticeAction, string> = {
  setApiKey: t('Set API key'),
  openFolder: t('Open folder'),
  openSettings: t('Open settings'),
  undoRewind: t('Undo rewind'),
  retry: t('Retry'),
};

function run(action: NoticeAction): Promise<void> {
  if (action === 'undoRewind') return host.rewind({ kind: 'undo' });
  return action === 'retry' ? host.retry() : host.runAction({ action });
}

export function actionButton(action: NoticeAction, appearance: 'primary' | 'secondary'): TemplateResult {
  return html`<vscode-button appearance=${appearance} @click=${() => attempt(run(action))}
    >${ACTION_LABELS[action]}</vscode-button
  >`;
}

export function notice({ level, text, action }: Notice, trailing?: TemplateResult): TemplateResult {
  return html`<div class="notice ${level}">
    ${icon(level)}
    <div class="notice-body">
      <span class="notice-text">${text}</span>${action ? actionButton(action, 'secondary') : nothing}
    </div>
    ${trailing}
  </div>`;
}

export const noticeStyles = css`
  .notice {
    --accent: var(--muted);
    display: flex;
    gap: 8px;
    padding: 6px 8px;
    border: 1px solid var(--vscode-contrastBorder, color-mix(in srgb, var(--accent) 35%, transparent));
    border-radius: var(--radius);
    background: color-mix(in srgb, var(--accent) 7%, transparent);
  }
  .notice.info:not(:has(vscode-button)) {
    padding: 0 3px;
    border-color: transparent;
    background: none;
    color: var(--muted);
    font-size: var(--small);
    gap: 6px;
  }
  .notice.warning {
    --accent: var(--vscode-notificationsWarningIcon-foreground);
  }
  .notice.error {
    --accent: var(--vscode-notificationsErrorIcon-foreground);
  }
  .notice > mulligan-icon {
    margin-top: 2px;
    color: var(--accent);
    font-size: 14px;
  }
  .notice > .icon-button {
    margin: -2px -4px;
  }
  .notice-body {
    display: flex;
    flex: 1;
    flex-wrap: wrap;
    align-items: baseline;
    justify-content: space-between;
    gap: 6px 8px;
    min-width: 0;
  }
  .notice-text {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
`;
