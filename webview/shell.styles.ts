import { css } from 'lit';

export const shellStyles = css`
  :host {
    display: flex;
    flex-direction: column;
    height: 100%;
  }
  nav {
    display: flex;
    flex: none;
    flex-wrap: wrap;
    align-items: center;
    padding: 4px 6px;
    border-bottom: 1px solid var(--border);
    background: color-mix(in srgb, var(--vscode-charts-purple) 16%, transparent);
  }
  .agent {
    display: flex;
    flex: 1 1 240px;
    align-items: center;
    gap: 4px;
    min-width: 0;
    padding: 0 6px;
  }
  .agent span {
    flex: 1 1 0;
    font-size: var(--tiny);
  }
  header {
    display: flex;
    flex: none;
    align-items: center;
    gap: 2px;
    height: 32px;
    padding: 0 8px 0 4px;
    border-bottom: 1px solid var(--border);
  }
  header[inert] {
    display: none;
  }
  header button {
    position: relative;
  }
  h1 {
    flex: 1;
    margin: 0 8px;
    font: inherit;
    font-weight: 600;
  }
  [role='tablist'] + h1 {
    color: var(--muted);
    font-size: var(--small);
    font-weight: normal;
    text-align: end;
  }
  /* The view's own heading shows the title. */
  h1.side {
    opacity: 0;
  }
  [role='tablist'] {
    display: flex;
    flex: none;
    align-self: stretch;
  }
  [role='tab'] {
    padding: 0 8px;
    color: var(--muted);
  }
  [role='tab']:is(:hover, [aria-selected='true']) {
    color: var(--vscode-panelTitle-activeForeground);
  }
  [role='tab'][aria-selected='true']::after {
    content: '';
    position: absolute;
    inset: auto 8px -1px;
    border-bottom: 2px solid var(--vscode-panelTitle-activeBorder);
  }
  [aria-pressed='true'] {
    background: var(--vscode-toolbar-activeBackground);
    outline: 1px solid var(--vscode-contrastActiveBorder, transparent);
  }
  .dot {
    position: absolute;
    top: 1px;
    right: 0;
    width: 7px;
    height: 7px;
    border-radius: 50%;
    background: var(--vscode-progressBar-background);
  }
  [role='tab'] .dot {
    top: 6px;
  }
  .dot.waiting {
    background: var(--vscode-notificationsWarningIcon-foreground);
  }
  main {
    display: grid;
    flex: 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    min-height: 0;
  }
  main > div {
    position: relative;
    display: grid;
    grid-area: 1 / 1;
    grid-template: minmax(0, 1fr) / minmax(0, 1fr);
    isolation: isolate;
  }
  /* A view at the back keeps its size, and with that its scroll position. */
  main > [inert] {
    visibility: hidden;
  }
  .wide {
    grid-template-columns: minmax(0, 1fr) clamp(400px, 100% - 430px, max(640px, 50%));
  }
  .wide > :is(#timeline, #preview) {
    grid-column: 2;
    border-left: 1px solid var(--border);
  }
  .failure {
    flex: none;
    max-height: 30vh;
    padding: 4px 8px 8px;
    overflow: auto;
  }
`;
