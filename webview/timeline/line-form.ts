// Asks for one line of text, in place.
import { t } from '@vscode/l10n';
import { css, html, LitElement } from 'lit';
import { customElement, property, query } from 'lit/decorators.js';
import { isComposing } from '../controls/ime.ts';
import { sharedStyles } from '../controls/styles.ts';
import '../controls/toolkit.ts';
import type { TextField } from '../controls/toolkit.ts';

export interface LineQuestion {
  label: string;
  action: string;
  value?: string;
  placeholder?: string;
  hint?: string;
  required?: boolean;
  /** Gets nothing when the user cancels. */
  answer(text?: string): void;
}

@customElement('mulligan-line-form')
export class LineForm extends LitElement {
  static override styles = [
    sharedStyles,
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

  #onKey(event: KeyboardEvent): void {
    if (event.key === 'Escape') event.stopPropagation();
    if (isComposing(event)) return;
    if (event.key === 'Escape') this.question.answer();
    else if (event.key === 'Enter' && event.target === this.field) {
      // Focus moves on, and the key must not press whatever gets it.
      event.preventDefault();
      this.#submit();
    }
  }

  override render() {
    const { label, action, value = '', placeholder = '', hint } = this.question;
    return html`<div role="group" @keydown=${this.#onKey}>
      <vscode-text-field .value=${value} placeholder=${placeholder}>${label}</vscode-text-field>
      <p class="muted" ?hidden=${!hint}>${hint}</p>
      <div class="buttons">
        <vscode-button @click=${this.#submit}>${action}</vscode-button>
        <vscode-button appearance="secondary" @click=${() => this.question.answer()}
          >${t('Cancel')}</vscode-button
        >
      </div>
    </div>`;
  }
}
