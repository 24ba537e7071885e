// What every list of changed files is made of.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { ChangedFile } from '../../src/protocol/timeline.ts';
import { counts } from './counts.ts';
import { splitPath } from './format.ts';
import { icon } from './icon.ts';

/** How many files a list shows at first, and adds at a time. */
export const FILES_PER_PAGE = 100;

/** A file's name, folder and size of change, as a button that opens its diff. */
export function fileButton(file: ChangedFile, open: () => unknown): TemplateResult {
  const { folder, base } = splitPath(file.name);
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
    <span class="name ellipsis">${base} <small class="muted">${folder}</small></span>
    ${type ? html`<small class="muted">${type}</small>` : counts(file)}
  </button>`;
}

export function showMore(hidden: number, show: () => unknown) {
  if (hidden <= 0) return nothing;
  return html`<button class="link more" @click=${show}>
    ${t('Show more ({0} not shown)', hidden.toLocaleString())}
  </button>`;
}

export const fileStyles = css`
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
  .file small {
    font-size: var(--tiny);
  }
`;
