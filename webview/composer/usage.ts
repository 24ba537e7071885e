// The context meter and the session's cost, which open to the token counts and rate limits.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import { customElement } from 'lit/decorators.js';
import type { RateLimit } from '../../src/protocol/usage.ts';
import { formatCost, formatTokens } from '../controls/format.ts';
import { icon } from '../controls/icon.ts';
import { status } from '../state.ts';
import { PopupButton } from './popup-button.ts';

const LIMIT_NAMES: Record<RateLimit['name'], string> = {
  requests: t('Requests'),
  tokens: t('Tokens'),
  'input-tokens': t('Input tokens'),
  'output-tokens': t('Output tokens'),
};
const NEARLY_FULL_PERCENT = 80;
const NEARLY_SPENT = 0.1;

@customElement('mulligan-usage')
export class UsageMeter extends PopupButton {
  static override styles = [
    PopupButton.styles,
    css`
      :host {
        flex: none;
      }
      svg {
        width: 13px;
        rotate: -90deg;
        fill: none;
        stroke: color-mix(in srgb, currentColor 25%, transparent);
        stroke-width: 3;
      }
      .used {
        stroke: currentColor;
      }
      .full,
      [name='warning'] {
        color: var(--vscode-notificationsWarningIcon-foreground);
      }
      .popup {
        left: auto;
        width: min(100%, 260px);
        padding: 2px 10px 8px;
        font-size: var(--small);
      }
      h2 {
        margin: 8px 0 2px;
        font: inherit;
        font-weight: 600;
      }
      dl {
        display: grid;
        grid-template-columns: 1fr auto;
        gap: 1px 8px;
        margin: 0;
      }
      dd {
        margin: 0;
        font-variant-numeric: tabular-nums;
        text-align: end;
      }
    `,
  ];

  protected readonly popupRole = 'dialog';
  protected readonly label = t('Usage');

  protected face() {
    const { context, usage, rateLimits } = status;
    const percent = context ? Math.min(100, Math.round((100 * context.used) / context.window)) : 0;
    const limited = rateLimits.some(({ remaining, limit }) => remaining < limit * NEARLY_SPENT);
    const cost = formatCost(usage.cost);
    return {
      text: [t('{0}% of context', percent), cost, ...(limited ? [t('near a rate limit')] : [])].join(', '),
      content: html`${limited ? icon('warning') : nothing}
        <svg viewBox="0 0 16 16" aria-hidden="true" class=${percent >= NEARLY_FULL_PERCENT ? 'full' : ''}>
          <circle cx="8" cy="8" r="6.5" />
          <circle class="used" cx="8" cy="8" r="6.5" pathLength="100" stroke-dasharray="${percent} 100" />
        </svg>
        ${percent}% · ${cost}`,
    };
  }

  protected popup() {
    const { context, usage, rateLimits } = status;
    return [
      table(t('Context'), context ? [[t('Tokens in use'), partOf(context.used, context.window)]] : []),
      table(t('This session'), [
        [t('Input'), formatTokens(usage.input)],
        [t('Read from cache'), formatTokens(usage.cacheRead)],
        [t('Written to cache'), formatTokens(usage.cacheWrite)],
        [t('Output'), formatTokens(usage.output)],
        [t('Cost'), formatCost(usage.cost)],
      ]),
      table(
        t('Left of the rate limits'),
        rateLimits.map(({ name, remaining, limit }) => [LIMIT_NAMES[name], partOf(remaining, limit)]),
      ),
    ];
  }
}

function partOf(part: number, whole: number): string {
  return t('{0} of {1}', formatTokens(part), formatTokens(whole));
}

function table(title: string, rows: [string, string][]): TemplateResult | typeof nothing {
  if (rows.length === 0) return nothing;
  return html`<h2>${title}</h2>
    <dl>
      ${rows.map(
        ([name, value]) =>
          html`<dt class="muted">${name}</dt>
            <dd>${value}</dd>`,
      )}
    </dl>`;
}
