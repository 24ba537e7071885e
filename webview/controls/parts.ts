// Pieces that the timeline and the preview both use.
import { css, html, type TemplateResult } from 'lit';
import { fileStyles } from './file-list.ts';
import { noticeStyles } from './notice.ts';
import { textFieldStyles } from './text-field.ts';

export function toggle(label: string, pressed: boolean, press: () => unknown): TemplateResult {
  return html`<button class="toggle" aria-pressed=${pressed} @click=${press}>${label}</button>`;
}

export const partStyles = css`
  h2,
  h3,
  p,
  ul {
    margin: 0;
    padding: 0;
    font-size: inherit;
    list-style: none;
  }
  h3 {
    color: var(--muted);
    font-size: var(--tiny);
    font-weight: 600;
    letter-spacing: 0.03em;
    text-transform: uppercase;
  }
  small {
    font-size: var(--tiny);
  }
  .bar {
    display: flex;
    align-items: center;
    gap: 4px;
    min-width: 0;
  }
  .grow {
    flex: 1;
    min-width: 0;
  }
  .toggles {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  .toggle {
    min-height: 22px;
    padding: 0 9px;
    border: 1px solid var(--border);
    border-radius: 11px;
    font-size: var(--small);
  }
  .toggle:hover {
    background: var(--vscode-toolbar-hoverBackground);
  }
  .toggle:focus-visible {
    outline-offset: 1px;
  }
  .toggle[aria-pressed='true'] {
    border-color: var(--vscode-contrastActiveBorder, var(--vscode-textLink-foreground));
    background: color-mix(in srgb, var(--vscode-textLink-foreground) 20%, transparent);
    box-shadow: inset 0 0 0 1px var(--vscode-contrastActiveBorder, transparent);
  }
  ${fileStyles}
  ${noticeStyles}
  ${textFieldStyles}
`;
