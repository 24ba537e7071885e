// The menus for the permission mode, and for the model with its effort.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import type { Effort, PermissionMode } from '../../src/protocol/interaction.ts';
import type { AppRequests } from '../../src/protocol/requests.ts';
import { icon } from '../controls/icon.ts';
import { attempt, host, updates } from '../host.ts';
import { status } from '../state.ts';
import { PopupButton } from './popup-button.ts';

const MODES: Record<PermissionMode, { glyph: string; name: string; detail: string }> = {
  default: { glyph: 'shield', name: t('Ask first'), detail: t('Asks before edits and commands') },
  acceptEdits: { glyph: 'edit', name: t('Accept edits'), detail: t('Edits freely, asks before commands') },
  plan: { glyph: 'checklist', name: t('Plan'), detail: t('Only reads, then proposes a plan') },
  dontAsk: { glyph: 'lock', name: t('Don’t ask'), detail: t('Denies all that no rule allows') },
  auto: { glyph: 'sparkle', name: t('Auto'), detail: t('A small model decides, and asks when in doubt') },
  bypassPermissions: {
    glyph: 'warning',
    name: t('Bypass permissions'),
    detail: t('Runs tools without asking'),
  },
};

const EFFORTS: Record<Effort, string> = {
  low: t('Low'),
  medium: t('Medium'),
  high: t('High'),
  xhigh: t('Extra high'),
  max: t('Max'),
};

abstract class Picker extends PopupButton {
  static override styles = [
    PopupButton.styles,
    css`
      .option {
        align-items: start;
        padding-block: 3px;
      }
      .option mulligan-icon {
        margin-top: 3px;
      }
      [aria-checked='false'] mulligan-icon {
        visibility: hidden;
      }
      .detail {
        display: block;
      }
      /* Stays in view below a long list of models. */
      .efforts {
        position: sticky;
        bottom: -4px;
        display: grid;
        grid-template-columns: 1fr 1fr;
        margin: 4px 0 -4px;
        padding-bottom: 4px;
        border-top: 1px solid var(--border);
        background: var(--vscode-editorWidget-background);
      }
      .popup:has(.efforts) > :first-child .option {
        scroll-margin-bottom: 110px;
      }
      .heading {
        grid-column: 1 / -1;
        padding: 6px 6px 2px;
      }
      [name='warning'] {
        color: var(--vscode-notificationsWarningIcon-foreground);
      }
    `,
  ];

  protected readonly popupRole = 'menu';

  /** A subagent's settings are shown, but only the session's can be changed. */
  protected override get locked(): boolean {
    return status.viewing !== null;
  }

  protected option(
    { name, detail }: { name: string; detail?: string },
    checked: boolean,
    choice: Parameters<AppRequests['configure']>[0],
  ): TemplateResult {
    const choose = () => {
      this.close();
      return attempt(host.configure(choice));
    };
    return html`<button
      class="option"
      role="menuitemradio"
      tabindex="-1"
      aria-checked=${checked}
      @click=${choose}
    >
      ${icon('check')}<span>${name} <span class="detail">${detail}</span></span>
    </button>`;
  }
}

@customElement('mulligan-mode-picker')
export class ModePicker extends Picker {
  protected readonly label = t('Permission mode');

  protected face() {
    const { glyph, name } = MODES[status.mode];
    return {
      text: name,
      content: html`${icon(glyph)}<span class="ellipsis">${name}</span>${icon('chevron-down')}`,
    };
  }

  protected popup() {
    return status.modes.map((mode) => this.option(MODES[mode], mode === status.mode, { mode }));
  }
}

@customElement('mulligan-model-picker')
export class ModelPicker extends Picker {
  protected readonly label = t('Model');
  @state() private models: Awaited<ReturnType<AppRequests['listModels']>> = [];
  @state() private loading = false;

  constructor() {
    super();
    updates.follow(this, (update) => {
      if (update.type === 'show' && update.view === 'models') requestAnimationFrame(() => void this.show());
    });
  }

  protected override async show(): Promise<void> {
    if (this.loading) return;
    this.loading = true;
    const models = await attempt(host.listModels());
    this.loading = false;
    if (!models) return;
    const listed = models.some(({ id }) => id === status.model);
    this.models = listed ? models : [{ id: status.model, name: status.model, efforts: [] }, ...models];
    await super.show();
  }

  protected face() {
    const model = status.demo ? t('Demo: scripted model') : shortName(status.model);
    const text = status.effort && !status.demo ? `${model} · ${EFFORTS[status.effort]}` : model;
    const glyph = this.loading ? 'loading' : 'chevron-down';
    return { text, content: html`<span class="ellipsis">${text}</span>${icon(glyph)}` };
  }

  protected popup() {
    const efforts = this.models.find(({ id }) => id === status.model)?.efforts ?? [];
    return html`<div role="group" aria-label=${t('Model')}>
        ${this.models.map(({ id, name }) => this.option({ name }, id === status.model, { model: id }))}
      </div>
      ${
        efforts.length === 0
          ? nothing
          : html`<div class="efforts" role="group" aria-label=${t('Effort')}>
              <div class="heading detail" aria-hidden="true">${t('Effort')}</div>
              ${this.option({ name: t('Default') }, status.effort === null, { effort: null })}
              ${efforts.map((effort) => this.option({ name: EFFORTS[effort] }, effort === status.effort, { effort }))}
            </div>`
      }`;
  }
}

/** "Sonnet 5.6" for claude-sonnet-5-6, without a request for the list of models. Other ids stay as they are. */
function shortName(id: string): string {
  const [, initial, family, version] = /^claude-([a-z])([a-z]+)-(\d+(?:-\d\d?)?)$/.exec(id) ?? [];
  return initial && version ? `${initial.toUpperCase()}${family} ${version.replace('-', '.')}` : id;
}
