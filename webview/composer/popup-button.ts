import { css, type CSSResultGroup, html, LitElement, nothing, type TemplateResult } from 'lit';
import { state } from 'lit/decorators.js';
import { moveFocus } from '../controls/focus.ts';
import { sharedStyles } from '../controls/styles.ts';
import { followState } from '../state.ts';
import { popupStyles } from './composer.styles.ts';

/** A small button under the composer that opens a popup, which closes on Escape or when the focus leaves. */
export abstract class PopupButton extends LitElement {
  static override styles: CSSResultGroup = [
    sharedStyles,
    popupStyles,
    css`
      :host {
        display: flex;
        min-width: 0;
      }
      .trigger {
        flex: 0 1 auto;
        padding: 0 4px;
        color: var(--muted);
      }
      .trigger mulligan-icon {
        font-size: 13px;
      }
    `,
  ];

  @state() protected open = false;
  protected abstract readonly popupRole: 'menu' | 'dialog';
  protected abstract readonly label: string;
  protected abstract face(): { text: string; content: TemplateResult };
  protected abstract popup(): unknown;

  constructor() {
    super();
    followState(this);
    this.addEventListener('focusout', () => (this.open = false));
    this.addEventListener('keydown', (event) => {
      moveFocus(event, this.renderRoot.querySelectorAll('.option'));
      if (event.key !== 'Escape' || !this.open) return;
      event.preventDefault();
      this.close();
    });
  }

  protected get locked(): boolean {
    return false;
  }

  protected async show(): Promise<void> {
    this.open = true;
    await this.updateComplete;
    const find = (selector: string) => this.renderRoot.querySelector<HTMLElement>(selector);
    (find('[aria-checked=true]') ?? find('.option') ?? find('.popup'))?.focus();
  }

  protected close(): void {
    this.renderRoot.querySelector<HTMLElement>('.trigger')?.focus();
    this.open = false;
  }

  override render() {
    const { text, content } = this.face();
    const name = `${this.label}: ${text}`;
    return html`<button
        class="trigger text-button"
        aria-label=${name}
        title=${name}
        ?disabled=${this.locked}
        aria-haspopup=${this.popupRole}
        aria-expanded=${this.open}
        @click=${() => (this.open ? this.close() : this.show())}
      >
        ${content}
      </button>
      ${
        this.open
          ? html`<div class="popup" role=${this.popupRole} aria-label=${this.label} tabindex="0">
              ${this.popup()}
            </div>`
          : nothing
      }`;
  }
}
