// The small labels on a checkpoint: its name, test result, bisect verdict, failure and the state of its files.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { TimelineNode } from '../../src/protocol/timeline.ts';
import { icon } from '../controls/icon.ts';
import { filesState } from './describe.ts';

export function mark(style: string, glyph: string, text: string, title = text): TemplateResult {
  return html`<span class="mark ${style}" title=${title}
    >${icon(glyph)}<span class="ellipsis">${text}</span></span
  >`;
}

export function marks(node: TimelineNode) {
  return [
    node.name ? mark('tag', 'tag', node.name) : nothing,
    node.agent ? mark('', 'hubot', node.agent.name) : nothing,
    isUndone(node) ? mark('', 'redo', t('Undone')) : nothing,
    bisectMark(node),
    filesMark(node),
    node.test ? testMark(node.test) : node.failure ? mark('bad', 'error', node.failure) : nothing,
  ];
}

/** A rewind of the conversation ends the branch that it left, so it is on the present one only when undone. */
function isUndone({ rewind, onBranch }: TimelineNode): boolean {
  return onBranch && rewind !== undefined && ['both', 'conversation', 'summarize'].includes(rewind.kind);
}

function testMark({ passed, failures, trend }: NonNullable<TimelineNode['test']>) {
  if (passed) return mark('good', 'pass', t('Tests pass'));
  const result = failures ? t('{0} failing', failures) : t('Tests fail');
  if (!trend) return mark('bad', 'error', result);
  const [glyph, text] = {
    fewer: ['arrow-down', t('{0}, better', result)] as const,
    more: ['arrow-up', t('{0}, worse', result)] as const,
    same: ['arrow-right', t('{0}, same', result)] as const,
    different: ['arrow-swap', t('{0}, different', result)] as const,
  }[trend];
  return mark('bad', glyph, text);
}

function bisectMark({ bisect }: TimelineNode) {
  if (bisect === 'firstBad') return mark('bad culprit', 'bug', t('First bad'));
  if (bisect === 'bad') return mark('bad', 'bug', t('Bad'));
  return bisect ? mark('good', 'check', t('Good')) : nothing;
}

function filesMark(node: TimelineNode) {
  const state = filesState(node);
  if (!state) return nothing;
  if (node.files === 'pending') return mark('', 'loading', state);
  return mark('warning', node.files === 'pruned' ? 'circle-slash' : 'warning', state, node.problem);
}

export const markStyles = css`
  .mark {
    display: inline-flex;
    align-items: center;
    gap: 3px;
    min-width: 12px;
    font-size: var(--tiny);
  }
  .mark mulligan-icon {
    font-size: 12px;
  }
  .mark.good {
    color: var(--added);
  }
  .mark.bad {
    color: var(--removed);
  }
  .mark.warning mulligan-icon {
    color: var(--vscode-editorWarning-foreground);
  }
  .mark.tag,
  .mark.culprit {
    min-width: 24px;
    padding: 0 6px 0 4px;
    border: 1px solid;
    border-radius: 8px;
    line-height: 14px;
  }
  .mark.tag {
    border-color: var(--vscode-contrastBorder, transparent);
    background: var(--vscode-badge-background);
    color: var(--vscode-badge-foreground);
  }
  .mark.culprit {
    flex: none;
    font-weight: 600;
  }
`;
