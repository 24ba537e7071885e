import { css } from 'lit';

export const toolCardStyles = css`
  .tool {
    border: 1px solid transparent;
    border-radius: var(--radius);
    overflow: clip;
  }
  .tool.open {
    margin-bottom: 4px;
    border-color: var(--border);
  }
  .tool-head {
    position: relative;
    display: flex;
    align-items: center;
  }
  .tool-head:hover,
  .tool-actions {
    background: color-mix(in srgb, var(--vscode-foreground) 5%, var(--surface));
  }
  .tool-head mulligan-icon {
    font-size: 14px;
  }
  .tool-title {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 6px;
    min-width: 0;
    height: 24px;
    padding: 0 6px 0 3px;
    border-radius: 5px;
    font-size: var(--small);
  }
  .tool-title > mulligan-icon {
    color: var(--muted);
  }
  .open .tool-title {
    padding-left: 6px;
  }
  .failed .tool-title > mulligan-icon {
    color: var(--vscode-errorForeground);
  }
  .tool-name {
    flex: none;
    max-width: 65%;
    font-weight: 600;
  }
  .tool-name:has(+ .ellipsis > bdi:empty) {
    max-width: calc(100% - 24px);
  }
  /* A note that does not fit wraps out of sight, rather than showing a letter or two. */
  .tool-note {
    display: flex;
    flex: 1 1 0;
    flex-wrap: wrap;
    min-width: 0;
    height: 1lh;
    overflow: hidden;
    font-size: var(--tiny);
    white-space: nowrap;
  }
  .tool-note::before {
    content: '';
    height: 1lh;
  }
  .tool-actions {
    position: absolute;
    right: 0;
    display: flex;
    padding-left: 2px;
  }
  .background .tool-actions {
    right: 22px;
  }
  .tool:not(:hover, :has(:focus-visible)) .tool-actions {
    opacity: 0;
  }
  .tool-body > * {
    border-top: 1px solid var(--border);
  }
  .tool pre {
    margin: 0;
    padding: 4px 8px;
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .command,
  .output {
    max-height: 104px;
    overflow-y: auto;
    background: var(--vscode-editor-background);
    scrollbar-width: thin;
  }
  .command::before {
    content: '$ ' / '';
    color: var(--muted);
  }
  /* A reversed column keeps the end in view as output arrives, unless the user has scrolled it. */
  .output {
    display: flex;
    flex-direction: column-reverse;
  }
  .tall > :is(.command, .output) {
    max-height: 300px;
  }
  .output pre {
    font-size: var(--tiny);
  }
`;
