import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { InlineDiff } from '../../src/protocol/interaction.ts';

const SIGN_CLASSES: Record<string, string> = { '+': 'inserted', '-': 'deleted' };

function renderHunk({ oldStart, newStart, lines }: InlineDiff['hunks'][number]): TemplateResult {
  let [oldLine, newLine] = [oldStart, newStart];
  const rows = lines.map((line) => {
    const sign = line.charAt(0);
    const number = sign === '-' ? oldLine : newLine;
    if (sign !== '+') oldLine++;
    if (sign !== '-') newLine++;
    return html`<div class="diff-line ${SIGN_CLASSES[sign] ?? ''}">
      <span class="diff-number" aria-hidden="true">${number}</span><span class="diff-sign">${sign}</span
      ><span class="diff-text">${line.slice(1)}</span>
    </div>`;
  });
  return html`<div class="hunk">${rows}</div>`;
}

export function inlineDiff({ hunks, omitted }: InlineDiff): TemplateResult {
  return html`<div class="diff mono" role="group" aria-label=${t('Changes')} tabindex="0">
    <div class="hunks">
      ${hunks.map(renderHunk)}
      ${omitted > 0 ? html`<div class="hunk omitted muted">${t('Lines not shown: {0}', omitted)}</div>` : nothing}
    </div>
  </div>`;
}

export const diffStyles = css`
  .diff {
    max-height: 220px;
    overflow: auto;
    background: var(--vscode-editor-background);
    color: var(--vscode-editor-foreground);
    scrollbar-width: thin;
  }
  .hunks {
    width: max-content;
    min-width: 100%;
  }
  .hunk + .hunk {
    border-top: 1px dashed var(--border);
  }
  .omitted {
    padding: 2px 8px;
    font-family: var(--vscode-font-family);
  }
  .diff-line {
    display: flex;
  }
  .diff-line.inserted {
    background: var(
      --vscode-diffEditor-insertedLineBackground,
      var(--vscode-diffEditor-insertedTextBackground)
    );
  }
  .diff-line.deleted {
    background: var(
      --vscode-diffEditor-removedLineBackground,
      var(--vscode-diffEditor-removedTextBackground)
    );
  }
  .inserted .diff-sign {
    border-left-color: var(--vscode-diffEditor-insertedTextBorder, transparent);
  }
  .deleted .diff-sign {
    border-left-color: var(--vscode-diffEditor-removedTextBorder, transparent);
  }
  .diff-number {
    flex: none;
    min-width: 4.5ch;
    padding-right: 0.5ch;
    text-align: end;
    user-select: none;
  }
  .diff-line:not(.inserted, .deleted) .diff-number {
    color: var(--muted);
  }
  .diff-sign {
    flex: none;
    width: 2ch;
    border-left: 2px solid transparent;
    user-select: none;
  }
  .diff-text {
    padding-right: 8px;
    white-space: pre;
    tab-size: 4;
  }
`;
