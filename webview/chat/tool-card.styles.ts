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
    display: flex;
    align-items: center;
  }
  .tool-head:hover {
    background: var(--tint);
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
  .tool-note {
    flex: 1 1 0;
    font-size: var(--tiny);
  }
  .tool-actions {
    display: flex;
  }
  .tool:not(:hover, :has(:focus-visible)) .tool-actions {
    width: 0;
    opacity: 0;
  }
  .tool > :not(.tool-head) {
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
    background: var(--vscode-editor-background);
  }
  .command::before {
    content: '$ ' / '';
    color: var(--muted);
  }
  .output {
    display: flex;
    flex-direction: column-reverse;
    max-height: 104px;
    overflow-y: auto;
    scrollbar-width: thin;
  }
  .output.tall {
    max-height: 300px;
  }
  .output pre {
    font-size: var(--tiny);
  }
  .tool-foot {
    padding: 2px 8px;
    font-size: var(--tiny);
    overflow-wrap: anywhere;
  }
`;
