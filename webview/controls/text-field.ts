import { css, html, type TemplateResult } from 'lit';
import { isComposing } from './ime.ts';
import type { TextField } from './toolkit.ts';
import './toolkit.ts';

interface FieldOptions {
  /** The accessible name, also shown as the placeholder. */
  label: string;
  value?: string;
  onInput?: (value: string) => unknown;
  onEnter?: (value: string) => unknown;
  onEscape?: () => unknown;
}

/** A one-line field whose Enter and Escape leave an input method alone. */
export function textField({ label, value = '', onInput, onEnter, onEscape }: FieldOptions): TemplateResult {
  const onKey = (event: KeyboardEvent & { target: TextField }) => {
    const handler = event.key === 'Enter' ? onEnter : event.key === 'Escape' ? onEscape : undefined;
    if (!handler || isComposing(event)) return;
    event.preventDefault();
    handler(event.target.value);
  };
  return html`<vscode-text-field
    placeholder=${label}
    .value=${value}
    @input=${(event: { target: TextField }) => onInput?.(event.target.value)}
    @keydown=${onKey}
    >${label}</vscode-text-field
  >`;
}

export const textFieldStyles = css`
  vscode-text-field {
    width: 100%;
    min-width: 0;
  }
  vscode-text-field::part(control)::placeholder {
    color: var(--vscode-input-placeholderForeground);
  }
  vscode-text-field::part(label) {
    display: none;
  }
`;
