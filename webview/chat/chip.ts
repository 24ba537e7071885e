// An attachment, in the composer or under a prompt.
import { css, html, type TemplateResult } from 'lit';
import { icon } from '../controls/icon.ts';

const ICONS: Record<string, string> = {
  folder: 'folder',
  editor: 'eye',
  problems: 'warning',
  terminal: 'terminal',
  text: 'quote',
  resource: 'plug',
  image: 'file-media',
};

export function attachmentIcon(kind: string): TemplateResult {
  return icon(ICONS[kind] ?? 'file');
}

export function chipContent({ kind, label }: { kind: string; label: string }): TemplateResult {
  return html`${attachmentIcon(kind)}<span class="ellipsis">${label}</span>`;
}

export const chipStyles = css`
  .chips {
    display: flex;
    flex-wrap: wrap;
    gap: 4px;
  }
  .chip {
    display: inline-flex;
    align-items: center;
    gap: 4px;
    max-width: 100%;
    height: 22px;
    padding: 0 6px 0 4px;
    border: 1px solid var(--border);
    border-radius: 4px;
    font-size: var(--tiny);
  }
  button.chip:hover {
    background: var(--vscode-toolbar-hoverBackground);
  }
  .chip mulligan-icon {
    font-size: 13px;
  }
`;
