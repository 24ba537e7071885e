import { css } from 'lit';

/** The details are a sheet under the list, or a pane beside it where there is room. */
export const timelineStyles = css`
  :host {
    --present: var(--vscode-textLink-foreground);
    --abandoned: color-mix(in srgb, var(--vscode-foreground) 45%, var(--surface));
    display: flex;
    flex-direction: column;
    height: 100%;
    min-height: 0;
  }
  .panes {
    --files-height: 108px;
    --title-lines: 2;
    display: flex;
    flex: 1;
    flex-direction: column;
    min-height: 0;
  }
  mulligan-timeline-list {
    flex: 1;
    min-height: 0;
  }
  .details {
    flex: none;
    max-height: 66%;
    overflow-y: auto;
    border-top: 1px solid var(--border);

    box-shadow: 0 -4px 8px -6px var(--vscode-widget-shadow, transparent);
  }
  .wide {
    --files-height: 40vh;
    --title-lines: 6;
    flex-direction: row;
  }
  .wide .details {
    width: clamp(280px, 34%, 420px);
    max-height: none;
    border-top: 0;
    border-left: 1px solid var(--border);
    box-shadow: none;
  }
  .picking {
    gap: 6px;
    padding: 4px 6px 4px 10px;
    border-bottom: 1px solid var(--border);
    background: color-mix(in srgb, var(--present) 13%, transparent);
    font-size: var(--small);
  }
`;
