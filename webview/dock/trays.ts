// The lists above the composer: running subagents, tasks, changes to review, and messages that wait their turn.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing, type TemplateResult } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { Todo } from '../../src/protocol/interaction.ts';
import type { ChangedFile } from '../../src/protocol/timeline.ts';
import { openAgent } from '../chat/row.ts';
import { counts } from '../controls/counts.ts';
import { fileButton, fileStyles } from '../controls/file-list.ts';
import { fileCount, stepCount } from '../controls/format.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, failures, host, updates } from '../host.ts';
import { followState, status, viewRequests } from '../state.ts';

const TODO_STATES: Record<Todo['status'], { glyph: string; label: string }> = {
  pending: { glyph: 'circle-large', label: t('To do') },
  in_progress: { glyph: 'arrow-circle-right', label: t('In progress') },
  completed: { glyph: 'pass', label: t('Done') },
};

const styles = css`
  /* Gives up its room before a request does. */
  :host {
    flex-shrink: 1000;
    overflow-y: auto;
    scrollbar-width: thin;
  }
  .trays {
    margin-top: 6px;
    border: 1px solid var(--border);
    border-radius: var(--radius);
    font-size: var(--small);
  }
  section + section {
    border-top: 1px solid var(--border);
  }
  mulligan-icon {
    font-size: 14px;
  }
  .head,
  li {
    display: flex;
    align-items: center;
    padding: 0 2px;
  }
  .head {
    height: 28px;
  }
  .main {
    display: flex;
    flex: 1;
    align-items: center;
    gap: 6px;
    min-width: 0;
    min-height: 24px;
    padding: 0 4px;
  }
  .head .main {
    gap: 4px;
  }
  .name {
    flex: none;
  }
  .rest {
    flex: 1 1 0;
  }
  ul {
    max-height: 22vh;
    margin: 0;
    padding: 2px 0;
    overflow-y: auto;
    list-style: none;
    scrollbar-width: thin;
  }
  li:has(> button.main):hover {
    background: var(--vscode-list-hoverBackground);
  }
  .task {
    align-items: start;
    gap: 6px;
    padding: 2px 6px;
    overflow-wrap: anywhere;
  }
  .task mulligan-icon {
    margin-top: 2px;
  }
  .completed {
    color: var(--muted);
  }
  .completed mulligan-icon {
    color: var(--added);
  }
  .in_progress mulligan-icon {
    color: var(--vscode-textLink-foreground);
  }
`;

@customElement('mulligan-trays')
export class Trays extends LitElement {
  static override styles = [sharedStyles, fileStyles, styles];

  @state() private open?: 'tasks' | 'review';

  constructor() {
    super();
    followState(this);
  }

  override render() {
    const trays = [agents(), this.#tasks(), this.#review(), queue()];
    return trays.some(Boolean) ? html`<div class="trays">${trays}</div>` : nothing;
  }

  #toggle(tray: 'tasks' | 'review', content: TemplateResult): TemplateResult {
    const open = this.open === tray;
    return html`<button
      class="main"
      aria-expanded=${open}
      @click=${() => (this.open = open ? undefined : tray)}
    >
      ${icon(open ? 'chevron-down' : 'chevron-right')}${content}
    </button>`;
  }

  #tasks() {
    const { todos } = status;
    if (todos.length === 0) return undefined;
    const open = this.open === 'tasks';
    const done = todos.filter((todo) => todo.status === 'completed').length;
    const current = todos.find((todo) => todo.status === 'in_progress');
    return html`<section aria-label=${t('Tasks')}>
      <div class="head">
        ${this.#toggle(
          'tasks',
          html`<span class="name">${t('Tasks {0}/{1}', done, todos.length)}</span>
            <span class="muted ellipsis">${open ? nothing : current?.content}</span>`,
        )}
      </div>
      ${
        open
          ? html`<ul tabindex="0">
              ${todos.map(taskRow)}
            </ul>`
          : nothing
      }
    </section>`;
  }

  #review() {
    const { unreviewed } = status;
    const { files, count } = unreviewed;
    if (count === 0 || status.viewing) return undefined;
    return html`<section aria-label=${t('Changes to review')}>
      <div class="head">
        ${this.#toggle('review', html`<span class="ellipsis">${fileCount(count)}</span>${counts(unreviewed)}`)}
        <button class="text-button" aria-label=${t('Keep all')} title=${t('Keep all')} @click=${() => keep()}>
          ${t('Keep')}
        </button>
        <button class="text-button" aria-label=${t('Undo all')} title=${t('Undo all')} @click=${() => undo()}>
          ${t('Undo')}
        </button>
        ${iconButton('diff-multiple', t('Review all changes'), () => openDiff())}
      </div>
      ${
        this.open === 'review'
          ? html`<ul>
              ${files.map(fileRow)}
              ${
                count > files.length
                  ? html`<li><span class="main muted">${t('and {0} more', count - files.length)}</span></li>`
                  : nothing
              }
            </ul>`
          : nothing
      }
    </section>`;
  }
}

function agents() {
  if (status.agents.length === 0) return undefined;
  return html`<section aria-label=${t('Running subagents')}>
    <ul>
      ${repeat(
        status.agents,
        ({ id }) => id,
        ({ id, name, label, steps }) =>
          html`<li>
            <button class="main" title="${name}: ${label}" @click=${() => openAgent(id)}>
              ${icon('hubot')}<span class="ellipsis">${label}</span>
              <span class="rest muted ellipsis">${name}</span>
              <span class="name muted">${stepCount(steps)}</span>
            </button>
            ${iconButton('stop-circle', t('Stop {0}', label), () => attempt(host.stopAgent({ id })))}
          </li>`,
      )}
    </ul>
  </section>`;
}

function taskRow(todo: Todo): TemplateResult {
  const { glyph, label } = TODO_STATES[todo.status];
  return html`<li class="task ${todo.status}">
    <span role="img" aria-label=${label}>${icon(glyph)}</span>${todo.content}
  </li>`;
}

async function keep(paths?: string[]): Promise<void> {
  await attempt(host.keep({ paths }));
  if (status.unreviewed.count === 0) viewRequests.send('chat');
}

function undo(paths?: string[]): Promise<void> {
  return attempt(host.rewind({ kind: 'unreviewed', paths }));
}

function openDiff(path?: string): Promise<void> {
  return attempt(host.openDiff({ range: { kind: 'unreviewed' }, path }));
}

function fileRow(file: ChangedFile): TemplateResult {
  const { path, name } = file;
  return html`<li>
    ${fileButton(file, () => openDiff(path))} ${iconButton('check', t('Keep {0}', name), () => keep([path]))}
    ${iconButton('discard', t('Undo {0}', name), () => undo([path]))}
  </li>`;
}

async function unqueue(id: string, edit: boolean): Promise<void> {
  const draft = await attempt(host.unqueue({ id }));
  if (draft === null) failures.send(t('That has already been sent.'));
  else if (draft && edit) updates.send({ type: 'compose', draft });
  viewRequests.send('chat');
}

function queue() {
  if (status.queue.length === 0) return undefined;
  return html`<section aria-label=${t('Queued')}>
    <ul>
      ${status.queue.map(
        ({ id, text }) =>
          html`<li>
            <span class="main" title=${text}>
              ${icon('clockface')}<span class="name muted">${t('Queued')}</span
              ><span class="ellipsis">${text}</span>
            </span>
            ${iconButton('edit', t('Edit'), () => unqueue(id, true))}
            ${iconButton('close', t('Remove'), () => unqueue(id, false))}
          </li>`,
      )}
    </ul>
  </section>`;
}
