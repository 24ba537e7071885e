import namesByCode from '@vscode/codicons/src/template/mapping.json' with { type: 'json' };
import { css, html, LitElement, type TemplateResult } from 'lit';
import { customElement, property } from 'lit/decorators.js';

// The codicon style sheet gives the page its font, but its classes do not reach into shadow roots.
const GLYPHS = new Map(
  Object.entries(namesByCode).flatMap(([code, names]) =>
    names.map((name) => [name, String.fromCodePoint(Number(code))] as const),
  ),
);

/** A codicon, hidden from screen readers. `font-size` sizes it, and `loading` spins. */
@customElement('mulligan-icon')
export class Icon extends LitElement {
  static override styles = css`
    :host {
      display: inline-flex;
      flex: none;
      font: 16px/1 codicon;
      user-select: none;
    }
    span::before {
      content: attr(data-glyph);
    }
    @media (prefers-reduced-motion: no-preference) {
      :host([name='loading']) span {
        animation: spin 1.5s steps(30) infinite;
      }
    }
    @keyframes spin {
      to {
        rotate: 360deg;
      }
    }
  `;

  @property({ reflect: true }) name = '';

  override render() {
    return html`<span aria-hidden="true" data-glyph=${GLYPHS.get(this.name) ?? ''}></span>`;
  }
}

export function icon(name: string): TemplateResult {
  return html`<mulligan-icon name=${name}></mulligan-icon>`;
}

/** A toolbar button, styled by `sharedStyles`. The label is its name and its tooltip. */
export function iconButton(
  name: string,
  label: string,
  onClick: (event: MouseEvent) => unknown,
): TemplateResult {
  return html`<button class="icon-button" aria-label=${label} title=${label} @click=${onClick}>
    ${icon(name)}
  </button>`;
}
