// What the timeline shows before there is a checkpoint.
import { t } from '@vscode/l10n';
import { css, html, type TemplateResult } from 'lit';

export function emptyState(takeCheckpoint?: () => void): TemplateResult {
  return html`<div class="empty">
    <svg width="72" height="112" aria-hidden="true">
      <path class="left" d="M22 34q0 20 28 20v24" />
      <circle class="left" cx="50" cy="54" r="5" />
      <circle class="left" cx="50" cy="78" r="5" />
      <path d="M22 10v92" />
      <circle cx="22" cy="10" r="5" />
      <circle cx="22" cy="34" r="5" />
      <circle cx="22" cy="78" r="5" />
      <circle class="here" cx="22" cy="102" r="6" />
    </svg>
    <h2>${t('Every step can be taken back')}</h2>
    <p class="muted">
      ${t('Each prompt and each tool call adds a checkpoint here. Pick one to see what it changed, or to rewind the code, the conversation or both.')}
    </p>
    <vscode-button appearance="secondary" ?hidden=${!takeCheckpoint} @click=${takeCheckpoint}>
      ${t('Take a checkpoint')}
    </vscode-button>
  </div>`;
}

export const emptyStyles = css`
  .empty {
    display: grid;
    flex: 1;
    place-content: safe center;
    justify-items: center;
    gap: 10px;
    padding: 20px;
    overflow-y: auto;
    text-align: center;
  }
  .empty p {
    max-width: 38ch;
  }
  .empty :is(path, circle) {
    fill: var(--surface);
    stroke: var(--present);
    stroke-width: 2;
  }
  .empty path {
    fill: none;
  }
  .empty .left {
    stroke: var(--abandoned);
  }
  .empty .here {
    fill: var(--present);
  }
`;
