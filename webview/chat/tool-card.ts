// One tool call: a single line that opens to its diff, or to its command and output.
import { t } from '@vscode/l10n';
import { html, nothing, type TemplateResult } from 'lit';
import type { ChatItem, ToolStatus } from '../../src/protocol/chat.ts';
import { counts } from '../controls/counts.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { attempt, host } from '../host.ts';
import { inlineDiff } from './diff.ts';
import { type RowState, timelineButton } from './row.ts';

type ToolItem = Extract<ChatItem, { kind: 'tool' }>;

const TOOL_ICONS: Record<string, string> = {
  Read: 'file',
  Write: 'new-file',
  Edit: 'edit',
  NotebookEdit: 'notebook',
  Glob: 'search',
  Grep: 'search',
  Bash: 'terminal',
  WebFetch: 'globe',
  WebSearch: 'globe',
  TodoWrite: 'checklist',
  AskUserQuestion: 'question',
  Agent: 'hubot',
  Skill: 'book',
};

const STATUSES: Record<ToolStatus, { glyph?: string; label: string }> = {
  waiting: { glyph: 'clockface', label: t('Waiting') },
  running: { glyph: 'loading', label: t('Running') },
  background: { glyph: 'loading', label: t('Running in the background') },
  done: { label: t('Done') },
  failed: { glyph: 'error', label: t('Failed') },
  denied: { glyph: 'circle-slash', label: t('Denied') },
  stopped: { glyph: 'stop-circle', label: t('Stopped') },
};

/** Whether the details matter enough to show unasked. It stays true once it is, so a card never shuts by itself. */
function opensAtFirst({ status, diff, command, output }: ToolItem): boolean {
  return (status === 'done' && diff !== undefined) || (command !== undefined && output !== '');
}

export function toolCard(item: ToolItem, row: RowState): TemplateResult {
  const { id, tool, label, status, summary, diff, command, output, path, checkpoint } = item;
  const { glyph, label: statusLabel } = STATUSES[status];
  const open = row.open ?? opensAtFirst(item);
  const note = summary ?? (status === 'done' || status === 'running' ? undefined : statusLabel);
  const actions = [
    path !== undefined && iconButton('go-to-file', t('Open file'), () => attempt(host.openFile({ path }))),
    checkpoint !== undefined &&
      (diff || item.added || item.removed) &&
      iconButton('diff', t('Open changes'), () =>
        attempt(host.openDiff({ range: { kind: 'step', number: checkpoint } })),
      ),
    command !== undefined &&
      iconButton('terminal', t('Open in terminal'), () => attempt(host.openInTerminal({ command }))),
    checkpoint !== undefined && timelineButton(checkpoint),
  ].filter(Boolean);
  const details = () =>
    [
      diff && inlineDiff(diff),
      command !== undefined && !label.includes(command) && html`<pre class="command mono">${command}</pre>`,
      output !== '' && !(diff && status === 'done') && outputView(output, row.open === true),
    ].filter(Boolean);
  const body = open ? details() : [];

  return html`<div class="tool ${status} ${open ? 'open' : ''}" role="group" aria-label=${label}>
    <div class="tool-head">
      <button class="tool-title" aria-expanded=${open} title=${label} @click=${() => row.setOpen(!open)}>
        ${icon(glyph ?? TOOL_ICONS[tool] ?? 'tools')}
        <span class="tool-label ellipsis">${label}</span>
        ${note === statusLabel ? nothing : html`<span class="visually-hidden">${statusLabel}</span>`}
        <span class="tool-note muted ellipsis">${open ? nothing : note}</span>
        ${counts(item)}
      </button>
      <div class="tool-actions">${actions}</div>
      ${
        status === 'background'
          ? iconButton('stop-circle', t('Stop command'), () => attempt(host.stopCommand({ id })))
          : nothing
      }
    </div>
    ${body}
    ${
      open && (body.length === 0 || (note && !diff))
        ? html`<div class="tool-foot muted">${note ?? statusLabel}</div>`
        : nothing
    }
  </div>`;
}

/** The reversed column keeps the end in view as output arrives, unless the user has scrolled it. */
function outputView(output: string, tall: boolean): TemplateResult {
  return html`<div class="output ${tall ? 'tall' : ''}" role="group" aria-label=${t('Output')} tabindex="0">
    <pre class="mono">${output.trimEnd()}</pre>
  </div>`;
}
