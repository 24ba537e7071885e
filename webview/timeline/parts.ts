// Pieces that the timeline and the preview both use.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { ChangedFile } from '../../src/protocol/timeline.ts';
import { counts } from '../controls/counts.ts';
import { icon } from '../controls/icon.ts';
import { noticeStyles } from '../controls/notice.ts';
import { textFieldStyles } from '../controls/text-field.ts';

/** How many files a list shows at first, and adds at a time. */
export const FILES_PER_PAGE = 100;

/** A file's name, folder and size of change, as a button that opens its diff. */
export function fileButton(file: ChangedFile, open: () => unknown): TemplateResult {
  const cut = Math.max(file.name.lastIndexOf('/'), file.name.lastIndexOf('\\'));
  const [glyph, action] = {
    create: ['diff-added', t('created')] as const,
    change: ['diff-modified', t('changed')] as const,
    delete: ['diff-removed', t('deleted')] as const,
  }[file.action];
  const type = { text: '', binary: t('binary'), link: t('link'), directory: t('folder') }[file.type];
  return html`<button
    class="file ${file.action}"
    title="${file.name}&#10;${file.by}"
    aria-label="${file.name}, ${action}"
    aria-description="${t('{0} added, {1} removed', file.added, file.removed)}. ${file.by}"
    ?disabled=${file.type === 'directory'}
    @click=${open}
  >
    ${icon(glyph)}
    <span class="name ellipsis"
      >${file.name.slice(cut + 1)} <small class="muted">${file.name.slice(0, Math.max(cut, 0))}</small></span
    >
    ${type ? html`<small class="muted">${type}</small>` : counts(file)}
  </button>`;
}

export function showMore(hidden: number, show: () => unknown) {
  if (hidden <= 0) return nothing;
  return html`<button class="link more" @click=${show}>
    ${t('Show more ({0} not shown)', hidden.toLocaleString())}
  </button>`;
}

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
  .file {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 6px;
    min-width: 0;
    height: 24px;
    padding: 0 4px;
    border-radius: 4px;
  }
  .file:disabled {
    opacity: 1;
  }
  .file:hover:enabled {
    background: var(--vscode-list-hoverBackground);
  }
  .file .name {
    flex: 1;
  }
  .file mulligan-icon {
    color: var(--vscode-gitDecoration-modifiedResourceForeground);
    font-size: 14px;
  }
  .file.create mulligan-icon {
    color: var(--added);
  }
  .file.delete mulligan-icon {
    color: var(--removed);
  }
  .more {
    padding: 4px;
    font-size: var(--small);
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
  ${noticeStyles}
  ${textFieldStyles}
`;
