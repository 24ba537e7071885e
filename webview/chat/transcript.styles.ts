import { css } from 'lit';

export const transcriptStyles = css`
  :host {
    position: relative;
    display: grid;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
  }
  .scroller {
    position: relative;
    border-bottom: 1px solid var(--border);
    overflow: hidden auto;
    scrollbar-width: thin;
  }
  .following {
    border-color: transparent;
    overflow-anchor: none;
  }
  .rows {
    max-width: var(--column);
    margin: 0 auto;
  }
  .rows:has(.row) {
    padding: 2px 0 8px;
  }
  .row {
    position: relative;
    padding: 4px 12px;
  }
  .row:is([data-kind='tool'], [data-kind='thinking']) {
    padding: 1px 8px;
  }
  .row:is([data-kind='notice'], [data-kind='report'], [data-kind='summary'], [data-kind='lesson']) {
    padding-inline: 8px;
  }
  .row[data-kind='prompt'] {
    padding: 10px 8px 6px;
  }
  .marked {
    background: var(--tint);
    box-shadow: inset 2px 0 var(--vscode-focusBorder);
  }
  .latest {
    position: absolute;
    right: 16px;
    bottom: 8px;
    display: grid;
    place-items: center;
    width: 28px;
    height: 28px;
    border: 1px solid var(--border);
    border-radius: 50%;
    background: var(--vscode-editorWidget-background);
    box-shadow: 0 2px 6px var(--vscode-widget-shadow);
  }

  .prompt {
    padding: 7px 10px;
    border: 1px solid var(--vscode-contrastBorder, transparent);
    border-radius: var(--radius);
    background: color-mix(in srgb, var(--vscode-textLink-foreground) 12%, transparent);
  }
  .prompt-text {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .prompt-text.clamped {
    display: -webkit-box;
    overflow: hidden;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: 8;
  }
  .prompt .chips {
    margin-top: 6px;
  }
  .prompt-actions {
    position: absolute;
    top: 0;
    right: 14px;
    display: flex;
    border: 1px solid var(--border);
    border-radius: 5px;
    background: var(--vscode-editorWidget-background);
  }
  .row:not(:hover, :focus-within) .prompt-actions {
    opacity: 0;
  }
  .prompt-actions mulligan-icon {
    font-size: 14px;
  }

  .fold {
    display: flex;
    align-items: center;
    gap: 6px;
    width: 100%;
    min-height: 24px;
    padding: 0 4px;
    border-radius: 4px;
  }
  .fold mulligan-icon {
    font-size: 14px;
  }
  .fold:hover {
    background: var(--tint);
  }
  .thinking {
    font-size: var(--small);
  }
  .thinking mulligan-markdown {
    margin: 2px 4px 6px 10px;
    padding-left: 12px;
    border-left: 1px solid var(--border);
  }
  .card {
    border: 1px solid var(--border);
    border-radius: var(--radius);
  }
  .card .fold {
    min-height: 28px;
    font-weight: 600;
  }
  .card mulligan-markdown {
    padding: 8px 10px;
  }
  .card .fold + mulligan-markdown {
    padding-top: 2px;
  }
  .turn-end {
    font-size: var(--tiny);
  }
`;
