import { css } from 'lit';

export const detailsStyles = css`
  section {
    display: grid;
    grid-template-columns: minmax(0, 1fr);
    gap: 6px;
    padding: 10px 10px 8px;
  }
  header {
    display: flex;
    align-items: start;
    gap: 8px;
  }
  h2 {
    display: -webkit-box;
    overflow: hidden;
    font-weight: 600;
    overflow-wrap: anywhere;
    -webkit-box-orient: vertical;
    -webkit-line-clamp: var(--title-lines);
  }
  .facts {
    flex-wrap: wrap;
    gap: 0 8px;
    font-size: var(--tiny);
  }
  .point {
    min-height: 22px;
    padding-top: 8px;
    border-top: 1px solid var(--border);
    font-size: var(--small);
  }
  .actions {
    display: grid;
    margin: -2px -4px;
  }
  hr {
    width: 100%;
    margin: 0;
    border: 0;
    border-top: 1px solid var(--border);
  }
  .action {
    display: flex;
    align-items: center;
    gap: 8px;
    min-height: 24px;
    padding: 0 6px;
    border-radius: 4px;
  }
  .action:hover:enabled {
    background: var(--vscode-list-hoverBackground);
    outline: 1px dashed var(--vscode-contrastActiveBorder, transparent);
  }
  .action mulligan-icon {
    color: var(--vscode-icon-foreground);
  }
  vscode-button::part(control) {
    white-space: normal;
  }
  .taken {
    padding: 6px 0 4px;
    border-top: 1px solid var(--border);
  }
`;
