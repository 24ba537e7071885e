import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { InlineDiff } from '../../src/protocol/interaction.ts';
import { REORDERING, spelledOut } from '../controls/spelled-out.ts';
import { splitAtChanges } from './changed-words.ts';

const SIGN_CLASSES: Record<string, string> = { '+': 'inserted', '-': 'deleted' };

function renderHunk({ oldStart, newStart, lines }: InlineDiff['hunks'][number]): TemplateResult {
  let [oldLine, newLine] = [oldStart, newStart];
  const texts = splitAtChanges(lines.map((line) => spelledOut(line, REORDERING)));
  const rows = texts.map(([start, changed, end], index) => {
    const sign = lines[index]!.charAt(0);
    const number = sign === '-' ? oldLine : newLine;
    if (sign !== '+') oldLine++;
    if (sign !== '-') newLine++;
    return html`<div class="diff-line ${SIGN_CLASSES[sign] ?? ''}">
      <span class="diff-number" aria-hidden="true">${number}</span><span class="diff-sign">${sign}</span
      ><span class="diff-text">${start}${changed && html`<mark>${changed}</mark>`}${end}</span>
    </div>`;
  });
  return html`<div class="hunk">${rows}</div>`;
}

export function inlineDiff({ hunks, omitted }: InlineDiff): TemplateResult {
  return html`<div class="diff mono" role="group" aria-label=${t('Changes')} tabindex="0">
    ${hunks.map(renderHunk)}
    ${omitted > 0 ? html`<div class="hunk omitted muted">${t('Lines not shown: {0}', omitted)}</div>` : nothing}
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
    min-width: 0;
    padding-right: 4px;
    overflow: hidden;
    text-overflow: ellipsis;
    white-space: pre;
    tab-size: 4;
  }
  /* A change must not hide off to the side. The lines around it only give its place. */
  :is(.inserted, .deleted) .diff-text {
    white-space: pre-wrap;
    overflow-wrap: anywhere;
  }
  .diff mark {
    background: var(--vscode-diffEditor-insertedTextBackground);
    color: inherit;
    font-weight: 700;
  }
  .deleted mark {
    background: var(--vscode-diffEditor-removedTextBackground);
  }
`;
