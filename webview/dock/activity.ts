// One line that says what the agent is doing: working, waiting to retry, or some long job.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement } from 'lit/decorators.js';
import { ifDefined } from 'lit/directives/if-defined.js';
import { icon, iconButton } from '../controls/icon.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host } from '../host.ts';
import { followState, status } from '../state.ts';

@customElement('mulligan-activity')
export class Activity extends LitElement {
  static override styles = [
    sharedStyles,
    css`
      .line {
        display: flex;
        align-items: center;
        gap: 6px;
        min-height: 24px;
        padding-left: 4px;
        color: var(--muted);
        font-size: var(--small);
      }
      .line > span {
        flex: 1;
        min-width: 0;
        overflow-wrap: anywhere;
      }
      mulligan-icon {
        font-size: 14px;
      }
      [name='warning'] {
        color: var(--vscode-notificationsWarningIcon-foreground);
      }
      progress {
        width: 56px;
      }
    `,
  ];

  #tick?: number;

  constructor() {
    super();
    followState(this);
  }

  override updated(): void {
    clearTimeout(this.#tick);
    if (status.retry) this.#tick = setTimeout(() => this.requestUpdate(), 500);
  }

  override render() {
    const { retry, progress, activity, todos } = status;
    if (retry) {
      const seconds = Math.ceil((retry.at - Date.now()) / 1000);
      const when = seconds > 0 ? t('Retry {0} in {1} s', retry.attempt, seconds) : t('Retrying…');
      return html`<div class="line" role="timer">
        ${icon('warning')}<span>${when} · ${retry.reason}</span>
      </div>`;
    }
    if (progress) {
      return html`<div class="line">
        ${icon('loading')}<span class="ellipsis" title=${progress.label}>${progress.label}</span>
        <progress
          aria-label=${progress.label}
          value=${ifDefined(progress.fraction)}
          ?hidden=${progress.fraction === undefined}
        ></progress>
        ${activity === 'idle' ? iconButton('close', t('Cancel'), () => attempt(host.stop())) : nothing}
      </div>`;
    }
    if (activity !== 'working') return nothing;
    const task = todos.find((todo) => todo.status === 'in_progress');
    return html`<div class="line">
      ${icon('loading')}<span class="ellipsis">${task?.activeForm ?? t('Working…')}</span>
    </div>`;
  }
}
