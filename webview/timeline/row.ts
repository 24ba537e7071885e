// What one row of the timeline shows.
import { t } from '@vscode/l10n';
import { css, html, nothing, type TemplateResult } from 'lit';
import type { TimelineNode } from '../../src/protocol/timeline.ts';
import { toolLook } from '../chat/tool-names.ts';
import { counts } from '../controls/counts.ts';
import { formatCost, formatFullTime, formatTime, stepCount } from '../controls/format.ts';
import { icon } from '../controls/icon.ts';
import { agentLook, filesOf, lookOf, outsideLabel, outsideLook, titleOf } from './describe.ts';
import { mark, marks } from './marks.ts';
import { rail } from './rail.ts';
import { fateOf, type Reach } from './reach.ts';
import type { Row, Turn } from './rows.ts';

/** A column of fractions of a cent would hide the steps that cost something. */
const LEAST_COST_SHOWN = 0.005;

interface RowContext {
  height: number;
  /** What a rewind to the selected point would do. */
  reach?: Reach;
  /** Shown beside "Now". */
  activity: string;
  above?: Row;
}

export function rowContent(row: Row, { height, reach, activity, above }: RowContext): TemplateResult {
  const keptUpTo = reach?.keptUpTo ?? Infinity;
  if (row.kind === 'now') {
    return html`${rail(row, height, reach !== undefined)}
      <span class="present"><b>${t('Now')}</b><span class="muted ellipsis">${activity}</span></span>`;
  }

  if (row.kind === 'running') {
    const { name, label, steps } = row.agent;
    return html`${rail(row, height, reach !== undefined, agentLook(true))}
      <span class="body">
        <span class="line"><span class="label ellipsis" title=${label}>${label}</span></span>
        <span class="line meta"><span class="ellipsis">${name} · ${stepCount(steps)}</span></span>
        <span class="visually-hidden">${t('A subagent that is running.')}</span>
      </span>`;
  }

  const { node } = row;
  if (row.kind === 'outside') {
    const look = outsideLook();
    return html`${rail(row, height, node.number - 1 > keptUpTo, look)}
      <span class="body">
        <span class="line"
          ><i class="label ellipsis">${outsideLabel(row.changes)}</i>${counts(row.changes)}</span
        >
        <span class="line meta"><span class="ellipsis">${look.kind}</span></span>
      </span>`;
  }

  const look = lookOf(node);
  return html`${rail(row, height, node.number > keptUpTo, look)}
    <span class="body">
      <span class="line">
        ${labelOf(node)} ${row.turn ? nothing : counts(node.changes)}
        ${row.turn?.steps ? html`<span class="twisty">${icon(row.turn.folded ? 'chevron-right' : 'chevron-down')}</span>` : nothing}
      </span>
      <span class="line meta">
        <span class="number">#${node.number}</span>
        <span class="marks">${marks(node)}${row.turn ? turnMarks(row.turn) : changedMark(node)}</span>
        <span class="cost"
          >${node.cost && node.cost >= LEAST_COST_SHOWN ? formatCost(node.cost) : nothing}</span
        >
        <time title=${formatFullTime(node.time)}>${timeOf(node, above)}</time>
      </span>
      <span class="visually-hidden">${look.kind}. ${standing(node, reach)}</span>
    </span>`;
}

function labelOf(node: TimelineNode): TemplateResult {
  const tool = node.tool === undefined ? undefined : toolLook(node.tool);
  return html`<span class="label" title=${titleOf(node)}
    >${tool && html`<span class="verb muted ellipsis">${tool.name} </span>`}<span
      class="ellipsis ${tool?.onFile ? 'path' : ''}"
      ><bdi>${node.label}</bdi></span
    ></span
  >`;
}

/** What a command or a rewind changed, which its label does not say. */
function changedMark({ tool, changes }: TimelineNode) {
  if (changes.files === 0 || (tool && toolLook(tool).onFile)) return nothing;
  return mark('changed', changes.files === 1 ? 'file' : 'files', filesOf(changes));
}

/** A step repeats no time that the row above has. */
function timeOf(node: TimelineNode, above?: Row): string {
  const time = formatTime(node.time);
  return node.kind === 'tool' && above?.kind === 'node' && formatTime(above.node.time) === time ? '' : time;
}

function turnMarks(turn: Turn) {
  const { steps, failures, folded } = turn;
  return [
    counts(turn),
    folded && steps > 0 ? mark('', 'layers', stepCount(steps)) : nothing,
    folded && failures > 0
      ? mark('bad', 'error', failures.toLocaleString(), t('{0} failed', failures))
      : nothing,
  ];
}

/** What the rail says in lines and colour, for a screen reader. */
function standing(node: TimelineNode, reach?: Reach): string {
  const fate = reach && fateOf(node, reach);
  if (fate) return fate === 'takenBack' ? t('Would be taken back.') : t('Would be brought back.');
  return node.onBranch ? '' : t('On another branch.');
}

export const rowStyles = css`
  .row {
    position: absolute;
    inset-inline: 0;
    display: flex;
    align-items: center;
    height: var(--row-height);
    padding-right: 10px;
    cursor: pointer;
    user-select: none;
    contain: strict;
  }
  .row.prompt {
    background: var(--tint);
  }
  .row:hover {
    background: var(--vscode-list-hoverBackground);
    outline: 1px dashed var(--vscode-contrastActiveBorder, transparent);
    outline-offset: -1px;
  }
  .row[aria-selected='true'] {
    background: color-mix(in srgb, var(--present) 13%, transparent);
    outline: 1px dotted var(--vscode-contrastActiveBorder, transparent);
    outline-offset: -1px;
  }
  .row[aria-selected='true'] :is(.added, .removed, .good, .bad) {
    color: var(--vscode-foreground);
  }
  :focus-visible .row[aria-selected='true'] {
    outline: 1px solid var(--vscode-focusBorder);
  }
  .body {
    display: flex;
    flex: 1;
    flex-direction: column;
    min-width: 0;
    line-height: 1.3;
  }
  .line,
  .marks,
  .present {
    display: flex;
    align-items: center;
    gap: 6px;
    min-width: 0;
  }
  .label,
  .marks {
    flex: 1;
    overflow: hidden;
  }
  span.label:not(.ellipsis) {
    display: flex;
  }
  .verb {
    flex: none;
    max-width: 65%;
    white-space: pre;
  }
  .mark.changed {
    flex-shrink: 1000;
  }
  :not(.one-line) > .sheet :is(.cost, time):empty {
    display: none;
  }
  .meta {
    color: var(--muted);
    font-size: var(--tiny);
    font-variant-numeric: tabular-nums;
    white-space: nowrap;
  }
  .twisty {
    display: flex;
    margin: -4px;
    padding: 4px 2px;
    color: var(--vscode-icon-foreground);
  }
  .present b {
    color: var(--present);
  }
  .row.prompt .label {
    font-weight: 600;
  }
  .row.aside:not(.broughtBack) .label {
    color: var(--muted);
    font-weight: normal;
  }
  .row.aside:not(.broughtBack) [data-agent] {
    --agent: var(--abandoned);
  }
  .row.aside:not(.broughtBack) .marker {
    border-color: var(--abandoned);
    background: var(--surface);
    color: color-mix(in srgb, var(--tone) 45%, var(--muted));
  }
  .row.aside:not(.broughtBack) .marker.prompt {
    background: var(--abandoned);
    color: var(--surface);
  }
  .row.takenBack:not([aria-selected='true']) .label {
    color: var(--muted);
    text-decoration: line-through;
    text-decoration-color: color-mix(in srgb, var(--removed) 70%, transparent);
  }
  /* The line at which a rewind would cut. */
  .row[data-cut]::after {
    content: '';
    position: absolute;
    inset-inline: 0;
    border-top: 2px solid var(--present);
  }
  .row[data-cut='above']::after {
    top: 0;
  }
  .row[data-cut='below']::after {
    bottom: 0;
  }
  /* In a narrow list the marks matter more than the cost. */
  @container (width < 340px) {
    .marks:has(.mark) + .cost {
      display: none;
    }
  }
  .one-line .body {
    flex-direction: row;
    gap: 12px;
  }
  .one-line .line {
    flex: 1;
  }
  .one-line .meta {
    flex: 0 0 min(45%, 340px);
  }
  .one-line time {
    min-width: 8ch;
    text-align: end;
  }
  .one-line .number {
    min-width: 3.5ch;
  }
  .one-line .line:not(.meta, :has(.twisty)) {
    padding-right: 18px;
  }
`;
