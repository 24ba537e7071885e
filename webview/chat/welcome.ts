// What an empty conversation shows: the next thing to do.
import { t } from '@vscode/l10n';
import { css, html, LitElement, type TemplateResult } from 'lit';
import { customElement } from 'lit/decorators.js';
import { icon } from '../controls/icon.ts';
import { actionButton } from '../controls/notice.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host } from '../host.ts';
import { followState, status } from '../state.ts';

@customElement('mulligan-welcome')
export class Welcome extends LitElement {
  static override styles = [
    sharedStyles,
    css`
      :host {
        display: flex;
        flex-direction: column;
        align-items: center;
        justify-content: center;
        box-sizing: border-box;
        max-width: 340px;
        min-height: 100%;
        margin: 0 auto;
        padding: 16px 20px;
        text-align: center;
      }
      .mark {
        padding: 12px;
        border: 1px solid var(--vscode-contrastBorder, transparent);
        border-radius: 50%;
        background: color-mix(in srgb, currentColor 12%, transparent);
        color: var(--vscode-textLink-foreground);
        line-height: 0;
      }
      .mark mulligan-icon {
        font-size: 28px;
      }
      h2 {
        margin: 14px 0 6px;
        font-size: 1.25em;
        font-weight: 600;
      }
      p {
        margin: 0 0 12px;
        text-wrap: pretty;
      }
      vscode-button {
        width: 100%;
        max-width: 220px;
        margin-top: 8px;
      }
      dl {
        display: grid;
        grid-template-columns: auto auto;
        align-items: center;
        gap: 6px 10px;
        margin: 8px 0 0;
        font-size: var(--small);
      }
      dt {
        text-align: end;
      }
      dd {
        margin: 0;
        text-align: start;
      }
      kbd {
        display: inline-block;
        min-width: 20px;
        padding: 0 5px;
        border: 1px solid var(--border);
        border-radius: 4px;
        background: var(--tint);
        font: inherit;
        text-align: center;
      }
    `,
  ];

  constructor() {
    super();
    followState(this);
  }

  override render() {
    const tryDemo = secondary(t('Try the demo'), () => host.runAction({ action: 'startDemo' }));
    if (status.needs === 'folder') {
      return page(
        t('Open a folder to begin'),
        t('Mulligan works on the files of a folder, and can rewind every step that it takes there.'),
        html`${actionButton('openFolder', 'primary')}${tryDemo}`,
      );
    }
    if (status.demo) {
      const run = () => attempt(host.send({ text: t('Run the demo task'), attachments: [] }));
      return page(
        t('Watch it go wrong, then rewind'),
        t(
          'A scripted model uses the real tools on a sample project: a good edit, a destructive command and a wrong turn. Take any of them back in the timeline.',
        ),
        html`<vscode-button @click=${run}>${t('Run the demo task')}</vscode-button>`,
      );
    }
    if (status.needs === 'apiKey') {
      return page(
        t('Welcome to Mulligan'),
        t(
          'A coding agent that can be rewound to any step. Add your Anthropic API key to begin, or try it without one.',
        ),
        html`${actionButton('setApiKey', 'primary')}${tryDemo}`,
      );
    }
    return page(
      t('What shall we work on?'),
      t('Every step is a checkpoint, so you can always take it back.'),
      html`<dl class="muted">
        <dt><kbd>@</kbd></dt>
        <dd>${t('Add files and context')}</dd>
        <dt><kbd>/</kbd></dt>
        <dd>${t('Run a command')}</dd>
        <dt><kbd>Esc</kbd> <kbd>Esc</kbd></dt>
        <dd>${t('Open the timeline')}</dd>
      </dl>`,
    );
  }
}

function secondary(label: string, run: () => Promise<void>): TemplateResult {
  return html`<vscode-button appearance="secondary" @click=${() => attempt(run())}>${label}</vscode-button>`;
}

function page(title: string, text: string, actions: TemplateResult): TemplateResult {
  return html`<div class="mark">${icon('history')}</div>
    <h2>${title}</h2>
    <p class="muted">${text}</p>
    ${actions}`;
}
