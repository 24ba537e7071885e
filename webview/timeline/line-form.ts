// Asks for one line of text, in place.
import { t } from '@vscode/l10n';
import { css, html, LitElement } from 'lit';
import { customElement, property, query } from 'lit/decorators.js';

import { sharedStyles } from '../controls/styles.ts';
import { textField, textFieldStyles } from '../controls/text-field.ts';
import type { TextField } from '../controls/toolkit.ts';

export interface LineQuestion {
  label: string;
  action: string;
  value?: string;

  hint?: string;
  required?: boolean;
  /** Gets nothing when the user cancels. */
  answer(text?: string): void;
}

@customElement('mulligan-line-form')
export class LineForm extends LitElement {
  static override styles = [
    sharedStyles,
    textFieldStyles,
    css`
      div[role='group'] {
        display: grid;
        gap: 6px;
        grid-template-columns: minmax(0, 1fr);
      }
      p {
        margin: 0;
        font-size: var(--small);
      }
      .buttons {
        display: flex;
        gap: 6px;
      }
    `,
  ];

  @property({ attribute: false }) question!: LineQuestion;
  @query('vscode-text-field') private field!: TextField;

  protected override firstUpdated(): void {
    requestAnimationFrame(() => {
      this.field.focus();
      this.field.control.select();
    });
  }

  #submit(): void {
    const text = this.field.value.trim();
    if (text || !this.question.required) this.question.answer(text);
    else this.field.focus();
  }

  override render() {
    const { label, action, value, hint } = this.question;
    const cancel = () => this.question.answer();
    return html`<div role="group" aria-describedby="hint">
      <p id="hint" class="muted" ?hidden=${!hint}>${hint}</p>
      ${textField({ label, value, onEnter: () => this.#submit(), onEscape: cancel })}
      <div class="buttons">
        <vscode-button @click=${this.#submit}>${action}</vscode-button>
        <vscode-button appearance="secondary" @click=${cancel}>${t('Cancel')}</vscode-button>
      </div>
    </div>`;
  }
}
