// One tool call: a single line that opens to its diff, or to its command and output.
import { t } from '@vscode/l10n';
import { html, nothing, type TemplateResult } from 'lit';
import type { ChatItem, ToolStatus } from '../../src/protocol/chat.ts';
import { counts } from '../controls/counts.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { attempt, host } from '../host.ts';
import { inlineDiff } from './diff.ts';
import { openAgent, type RowState, timelineButton } from './row.ts';
import { callTitle, toolLook } from './tool-names.ts';

type ToolItem = Extract<ChatItem, { kind: 'tool' }>;

const STATUSES: Record<ToolStatus, { glyph?: string; label: string }> = {
  waiting: { glyph: 'clockface', label: t('Waiting') },
  running: { glyph: 'loading', label: t('Running') },
  background: { glyph: 'loading', label: t('In the background') },
  done: { label: t('Done') },
  failed: { glyph: 'error', label: t('Failed') },
  denied: { glyph: 'circle-slash', label: t('Denied') },
  stopped: { glyph: 'stop-circle', label: t('Stopped') },
};

/** Whether the details matter enough to show unasked. */
function opensAtFirst({ status, diff, command, output }: ToolItem): boolean {
  if (command === undefined) return status === 'done' && diff !== undefined;
  return output !== '' && status !== 'denied';
}

export function toolCard(item: ToolItem, row: RowState): TemplateResult {
  const { id, tool, label, status, summary, command, path, agent } = item;
  const { glyph, name } = toolLook(tool);
  const state = STATUSES[status];
  const title = callTitle(item);
  const open = row.open ?? opensAtFirst(item);
  const note = summary ?? (status === 'done' || status === 'running' ? undefined : state.label);
  return html`<div class="tool ${status} ${open ? 'open' : ''}" role="group" aria-label=${title}>
    <div class="tool-head">
      <button class="tool-title" aria-expanded=${open} title=${title} @click=${() => row.setOpen(!open)}>
        ${icon(state.glyph ?? glyph)}<span class="tool-name ellipsis">${name}</span>
        ${
          open && command !== undefined
            ? nothing
            : html`<span class="ellipsis ${path === undefined ? '' : 'path'}"><bdi>${label}</bdi></span>`
        }
        ${note === state.label ? nothing : html`<span class="visually-hidden">${state.label}</span>`}
        <span class="tool-note muted"><span>${note}</span></span
        >${counts(item)}
      </button>
      <div class="tool-actions">${actions(item)}</div>
      ${
        status === 'background'
          ? iconButton('stop-circle', agent ? t('Stop subagent') : t('Stop command'), () =>
              attempt(host.stopCommand({ id })),
            )
          : nothing
      }
    </div>
    ${open ? details(item, row.open === true) : nothing}
  </div>`;
}

function actions({ agent, path, command, checkpoint, diff, added, removed }: ToolItem): TemplateResult[] {
  const buttons = [];
  if (agent) buttons.push(iconButton('comment-discussion', t('Open transcript'), () => openAgent(agent.id)));
  if (path !== undefined)
    buttons.push(iconButton('go-to-file', t('Open file'), () => attempt(host.openFile({ path }))));
  if (command !== undefined) {
    buttons.push(
      iconButton('terminal', t('Open in terminal'), () => attempt(host.openInTerminal({ command }))),
    );
  }
  if (checkpoint === undefined) return buttons;
  if (diff || added || removed) {
    const range = { kind: 'step', number: checkpoint } as const;
    buttons.push(iconButton('diff', t('Open changes'), () => attempt(host.openDiff({ range }))));
  }
  return [...buttons, timelineButton(checkpoint)];
}

function details({ status, diff, command, output }: ToolItem, tall: boolean): TemplateResult {
  const showsOutput = output !== '' && !(diff && status === 'done');
  return html`<div class="tool-body ${tall ? 'tall' : ''}">
    ${command === undefined ? nothing : html`<pre class="command mono" tabindex="0">${command}</pre>`}
    ${diff ? inlineDiff(diff) : nothing}
    ${
      showsOutput
        ? html`<div class="output" role="group" aria-label=${t('Output')} tabindex="0">
            <pre class="mono">${output.trimEnd()}</pre>
          </div>`
        : nothing
    }
  </div>`;
}
