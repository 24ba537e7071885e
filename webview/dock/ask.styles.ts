import { css } from 'lit';

export const askStyles = css`
  :host {
    display: flex;
    min-height: 0;
    max-height: 62vh;
    margin-top: 6px;
  }
  section {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    border: 1px solid var(--vscode-focusBorder);
    border-radius: var(--radius);
    overflow-y: auto;
  }
  h2 {
    display: flex;
    gap: 6px;
    margin: 0;
    padding: 8px 8px 6px;
    font: inherit;
    font-weight: 600;
    overflow-wrap: anywhere;
  }
  h2 mulligan-icon {
    margin-top: 2px;
    color: var(--vscode-textLink-foreground);
  }
  .body {
    min-height: 1.5em;
    padding: 0 8px;
    overflow-y: auto;
    scrollbar-width: thin;
  }
  .body > * + * {
    margin-top: 6px;
  }
  p {
    margin: 0;
    font-size: var(--small);
    overflow-wrap: anywhere;
  }
  .from {
    margin-bottom: -4px;
    padding: 6px 8px 0;
  }
  .detail {
    padding-left: 8px;
    border-left: 2px solid var(--border);
    white-space: pre-wrap;
  }
  pre,
  .diff {
    border: 1px solid var(--border);
    border-radius: 4px;
  }
  pre {
    margin: 0;
    padding: 6px 8px;
    background: var(--vscode-editor-background);
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .diff {
    max-height: none;
  }
  p code.mono {
    display: inline-block;
    font-size: var(--tiny);
  }
  .footer {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 8px;
    padding: 8px;
  }
  .notice,
  .link {
    font-size: var(--small);
  }
  .buttons {
    display: flex;
    flex-wrap: wrap;
    align-items: center;
    gap: 6px;
  }
  .link {
    min-height: 24px;
    padding: 0 2px;
  }
  fieldset {
    min-width: 0;
    margin: 0;
    padding: 0;
    border: 0;
    overflow-wrap: anywhere;
  }
  .body > fieldset + fieldset {
    margin-top: 12px;
  }
  legend {
    white-space: pre-line;
    padding: 0 0 4px;
  }
  label {
    display: grid;
    grid-template-columns: auto minmax(0, 1fr);
    gap: 0 8px;
    margin-bottom: 2px;
    padding: 4px 6px;
    border-radius: 4px;
    cursor: pointer;
  }
  label:is(:hover, :has(:checked)) {
    background: var(--tint);
  }
  label .muted {
    grid-column: 2;
    font-size: var(--small);
  }
  input {
    margin: 3px 0 0;
    accent-color: var(--vscode-focusBorder);
  }
  input:focus-visible {
    outline-offset: 2px;
  }
`;
