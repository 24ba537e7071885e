import { css } from 'lit';

/** The first entry of every element's `styles`. The variables without `vscode` are in main.css. */
export const sharedStyles = css`
  *,
  *::before,
  *::after {
    box-sizing: border-box;
  }
  :host([hidden]),
  [hidden] {
    display: none !important;
  }
  :focus-visible {
    outline: 1px solid var(--vscode-focusBorder);
    outline-offset: -1px;
  }
  button {
    padding: 0;
    border: 0;
    background: none;
    color: inherit;
    font: inherit;
    text-align: start;
    cursor: pointer;
  }
  button:disabled {
    opacity: 0.4;
    cursor: default;
  }
  .icon-button,
  .text-button {
    display: inline-flex;
    flex: none;
    align-items: center;
    justify-content: center;
    gap: 4px;
    min-width: 22px;
    height: 22px;
    border-radius: 4px;
  }
  .icon-button {
    color: var(--vscode-icon-foreground);
  }
  .text-button {
    padding: 0 6px;
    font-size: var(--small);
  }
  :is(.icon-button, .text-button):hover:enabled {
    background: var(--vscode-toolbar-hoverBackground);
    outline: 1px dashed var(--vscode-toolbar-hoverOutline, transparent);
    outline-offset: -1px;
  }
  a,
  .link {
    color: var(--vscode-textLink-foreground);
    text-decoration: none;
    cursor: pointer;
  }
  :is(a, .link):hover {
    color: var(--vscode-textLink-activeForeground);
    text-decoration: underline;
  }
  .muted {
    color: var(--muted);
  }
  .mono {
    font-family: var(--vscode-editor-font-family);
    font-size: var(--small);
  }
  .ellipsis {
    min-width: 0;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: nowrap;
  }
  /* Cut at the start, so that the file's name stays. The path goes in a bdi element. */
  .path {
    direction: rtl;
  }
  .counts {
    display: inline-flex;
    flex: none;
    gap: 4px;
    font-size: var(--tiny);
    font-variant-numeric: tabular-nums;
  }
  .counts .added {
    color: var(--added);
  }
  .counts .removed {
    color: var(--removed);
  }
  progress {
    height: 4px;
    border-radius: 2px;
    overflow: hidden;
    appearance: none;
  }
  ::-webkit-progress-bar {
    background: var(--border);
  }
  ::-webkit-progress-value {
    background: var(--vscode-progressBar-background);
  }
  .visually-hidden {
    position: absolute;
    width: 1px;
    height: 1px;
    overflow: hidden;
    clip-path: inset(50%);
    white-space: nowrap;
  }
`;
