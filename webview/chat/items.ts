// How each kind of transcript item looks.
import { t } from '@vscode/l10n';
import { html, nothing, type TemplateResult } from 'lit';
import type { ChatItem } from '../../src/protocol/chat.ts';
import { formatCost, formatTokens } from '../controls/format.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { notice } from '../controls/notice.ts';
import { attempt, host } from '../host.ts';
import '../markdown/markdown.ts';
import { chipContent } from './chip.ts';
import { type RowState, timelineButton } from './row.ts';
import { toolCard } from './tool-card.ts';

type Item<Kind> = ChatItem & { kind: Kind };

/** A prompt past either of these is folded. */
const LONG_PROMPT = { characters: 800, lines: 12 };

export function renderItem(item: ChatItem, row: RowState): TemplateResult {
  switch (item.kind) {
    case 'prompt':
      return prompt(item, row);
    case 'text':
      return markdown(item.text, item.streaming);
    case 'thinking':
      return thinking(item, row);
    case 'tool':
      return toolCard(item, row);
    case 'notice':
      return notice({ ...item, action: row.actionable ? item.action : undefined });
    case 'summary':
    case 'lesson':
      return html`<div class="card">
        ${fold(item.title, markdown(item.text), row, item.kind === 'lesson')}
      </div>`;
    case 'report':
      return html`<div class="card">${markdown(item.text)}</div>`;
    case 'turnEnd':
      return turnEnd(item);
  }
}

function markdown(text: string, streaming = false): TemplateResult {
  return html`<mulligan-markdown .text=${text} .streaming=${streaming}></mulligan-markdown>`;
}

function fold(title: string, body: TemplateResult, row: RowState, openAtFirst = false): TemplateResult {
  const open = row.open ?? openAtFirst;
  return html`<button class="fold" aria-expanded=${open} @click=${() => row.setOpen(!open)}>
      ${icon(open ? 'chevron-down' : 'chevron-right')}<span class="ellipsis">${title}</span></button
    >${open ? body : nothing}`;
}

function thinking({ text, streaming }: Item<'thinking' | 'text'>, row: RowState): TemplateResult {
  const gist = text.trimStart().slice(0, 200).split('\n', 1)[0]?.replaceAll(/[*`#]/g, '');
  const title = gist && !row.open ? t('Thinking: {0}', gist) : t('Thinking');
  return html`<div class="thinking muted">${fold(title, markdown(text, streaming), row)}</div>`;
}

function prompt({ text, attachments, checkpoint }: Item<'prompt'>, row: RowState): TemplateResult {
  const long = text.length > LONG_PROMPT.characters || text.split('\n').length > LONG_PROMPT.lines;
  const rewind = () => attempt(host.rewind({ kind: 'rewind', to: { number: checkpoint }, mode: 'both' }));
  const chips = attachments.map(({ kind, label, path }) =>
    path && kind !== 'folder'
      ? html`<button class="chip" title=${path} @click=${() => attempt(host.openFile({ path }))}>
          ${chipContent({ kind, label })}
        </button>`
      : html`<span class="chip">${chipContent({ kind, label })}</span>`,
  );
  return html`<div class="prompt" role="group" aria-label=${t('Your prompt')}>
    <div class="prompt-text ${long && !row.open ? 'clamped' : ''}" .textContent=${text}></div>
    ${
      long
        ? html`<button class="text-button" @click=${() => row.setOpen(!row.open)}>
            ${row.open ? t('Show less') : t('Show more')}
          </button>`
        : nothing
    }
    ${chips.length > 0 ? html`<div class="chips">${chips}</div>` : nothing}
    <div class="prompt-actions">
      ${row.actionable ? [iconButton('edit', t('Edit and resend'), rewind), iconButton('discard', t('Rewind to here'), rewind)] : nothing}
      ${timelineButton(checkpoint)}
    </div>
  </div>`;
}

function turnEnd({ model, usage }: Item<'turnEnd'>): TemplateResult {
  const { input, cacheRead, cacheWrite, output, cost } = usage;
  if (input + cacheRead + cacheWrite + output === 0) return html``;
  const tokens = t('{0} in, {1} out', formatTokens(input + cacheRead + cacheWrite), formatTokens(output));
  const cache = t('Cache: {0} read, {1} written', formatTokens(cacheRead), formatTokens(cacheWrite));
  return html`<div class="turn-end muted ellipsis" title=${`${model}\n${cache}`}>
    ${formatCost(cost)} · ${tokens} · ${model}
  </div>`;
}
