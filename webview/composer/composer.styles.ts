import { css } from 'lit';

/** A list that opens upwards, across the width of the nearest positioned ancestor. */
export const popupStyles = css`
  .popup {
    position: absolute;
    inset: auto 0 calc(100% + 4px);
    z-index: 1;
    max-width: 420px;
    max-height: min(380px, 55vh);
    padding: 4px;
    border: 1px solid var(--vscode-contrastBorder, var(--vscode-editorWidget-border, var(--border)));
    border-radius: var(--radius);
    overflow-y: auto;
    background: var(--vscode-editorWidget-background);
    box-shadow: 0 2px 10px var(--vscode-widget-shadow);
    scrollbar-width: thin;
  }
  .option {
    display: flex;
    align-items: center;
    gap: 6px;
    width: 100%;
    min-height: 24px;
    padding: 2px 6px;
    border-radius: 4px;
    cursor: pointer;
  }
  .option mulligan-icon {
    font-size: 14px;
  }
  .option:hover {
    background: var(--vscode-list-hoverBackground);
  }
  .option:is([aria-selected='true'], :focus) {
    --muted: currentColor;
    background: var(--vscode-list-activeSelectionBackground);
    color: var(--vscode-list-activeSelectionForeground);
    outline: 1px solid var(--vscode-contrastActiveBorder, transparent);
    outline-offset: -1px;
  }
  .option-label {
    flex: none;
    max-width: calc(100% - 20px);
  }
  .detail {
    color: var(--muted);
    font-size: var(--tiny);
  }
`;

export const composerStyles = css`
  :host {
    display: block;
    flex: none;
  }
  .box {
    position: relative;
    margin-top: 6px;
    border: 1px solid var(--vscode-input-border, var(--border));
    border-radius: var(--radius);
    background: var(--vscode-input-background);
  }
  .box:has(textarea:focus),
  .dropping {
    border-color: var(--vscode-focusBorder);
  }
  .dropping {
    border-style: dashed;
  }
  .chips {
    max-height: 84px;
    padding: 6px 6px 0;
    overflow-y: auto;
  }
  .chip {
    gap: 3px;
    padding-right: 0;
  }
  .chip .icon-button {
    min-width: 20px;
    height: 20px;
  }
  .chip img {
    width: 16px;
    height: 16px;
    border-radius: 2px;
    object-fit: cover;
  }
  textarea {
    display: block;
    width: 100%;
    min-height: 34px;
    max-height: 30vh;
    padding: 8px 8px 4px;
    border: 0;
    background: none;
    color: var(--vscode-input-foreground);
    font: inherit;
    resize: none;
    field-sizing: content;
    scrollbar-width: thin;
  }
  textarea:focus-visible {
    outline: none;
  }
  ::placeholder {
    color: var(--vscode-input-placeholderForeground);
  }
  .bar {
    display: flex;
    align-items: center;
    gap: 2px;
    padding: 2px 4px 4px;
  }
  .footer {
    position: relative;
    padding: 3px 0;
  }
  .space {
    flex: 1;
  }
  .send,
  .stop {
    display: grid;
    flex: none;
    place-items: center;
    width: 24px;
    height: 24px;
    margin-left: 2px;
    border: 1px solid var(--vscode-contrastBorder, transparent);
    border-radius: 5px;
    outline-offset: 1px;
  }
  .send {
    background: var(--vscode-button-background);
    color: var(--vscode-button-foreground);
  }
  .send:hover:enabled {
    background: var(--vscode-button-hoverBackground);
  }
  .send:disabled {
    background: none;
    color: inherit;
  }
  .stop {
    border-color: var(--border);
  }
  .stop:hover {
    background: var(--vscode-toolbar-hoverBackground);
  }
`;
