// The list of this workspace's sessions.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement, state } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import type { SessionSummary } from '../src/protocol/state.ts';
import { moveFocus } from './controls/focus.ts';
import { formatFullTime, formatTime } from './controls/format.ts';
import { icon, iconButton } from './controls/icon.ts';
import { isComposing } from './controls/ime.ts';
import { sharedStyles } from './controls/styles.ts';
import { textField, textFieldStyles } from './controls/text-field.ts';
import type { TextField } from './controls/toolkit.ts';
import { attempt, host, succeeds, updates } from './host.ts';
import { showView, status, viewRequests } from './state.ts';

const PAGE = 100;
const SEARCH_FIELD = '.search vscode-text-field';
const ACTIVITIES = {
  idle: { glyph: 'check', label: t('Done') },
  working: { glyph: 'loading', label: t('Working') },
  waiting: { glyph: 'bell-dot', label: t('Waiting for you') },
};

const styles = css`
  :host {
    display: flex;
    flex-direction: column;
  }
  .search {
    padding: 8px;
  }
  ul {
    margin: 0;
    padding: 0 4px 8px;
    overflow-y: auto;
    list-style: none;
  }
  li {
    display: flex;
    align-items: center;
    min-height: 44px;
    padding-right: 4px;
    border-radius: 4px;
  }
  li:hover {
    background: var(--vscode-list-hoverBackground);
  }
  li:has([aria-current='true']) {
    background: var(--vscode-list-inactiveSelectionBackground);
    outline: 1px dotted var(--vscode-contrastActiveBorder, transparent);
  }
  li:not(:hover, :focus-within) .icon-button {
    opacity: 0;
  }
  .open {
    display: grid;
    flex: 1;
    grid-template-columns: auto minmax(0, 1fr);
    align-items: center;
    gap: 0 8px;
    padding: 4px 8px;
  }
  .open mulligan-icon {
    color: var(--muted);
  }
  .open.waiting mulligan-icon {
    color: var(--vscode-notificationsWarningIcon-foreground);
  }
  .open .muted {
    grid-column: 2;
    font-size: var(--tiny);
  }
  li.editing {
    flex-wrap: wrap;
    gap: 6px;
    padding: 8px;
    background: var(--tint);
  }
  .editing p {
    width: 100%;
    margin: 0;
    overflow-wrap: anywhere;
  }
  .empty {
    margin: 24px 12px;
    text-align: center;
  }
`;

@customElement('mulligan-sessions')
export class Sessions extends LitElement {
  static override styles = [sharedStyles, textFieldStyles, styles];

  @state() private sessions?: SessionSummary[];
  @state() private editing?: { id: string; action: 'rename' | 'delete' };
  @state() private shown = PAGE;
  #query = '';
  #loads = 0;

  constructor() {
    super();
    updates.follow(this, (update) => {
      const changed =
        update.type === 'status' && ['elsewhere', 'activity', 'title'].some((key) => key in update.status);
      if (changed || update.type === 'reset') void this.#load();
    });
    viewRequests.follow(this, (view) => view === 'sessions' && void this.#focus(SEARCH_FIELD));
    this.addEventListener('keydown', (event) => this.#onKey(event));
  }

  override firstUpdated(): void {
    void this.#load();
    void this.#focus(SEARCH_FIELD);
  }

  async #load(): Promise<void> {
    const load = ++this.#loads;
    const sessions = await attempt(host.listSessions({ query: this.#query }));
    if (load === this.#loads) this.sessions = sessions;
  }

  async #focus(selector: string): Promise<void> {
    await this.updateComplete;
    this.renderRoot.querySelector<HTMLElement>(selector)?.focus();
  }

  #onKey(event: KeyboardEvent): void {
    if (isComposing(event)) return;
    if (event.key === 'Escape') {
      event.preventDefault();
      if (this.editing) this.#endEditing(this.editing.id);
      else showView('chat');
    } else if (event.key.startsWith('Arrow')) {
      moveFocus(event, this.renderRoot.querySelectorAll(`${SEARCH_FIELD}, .open`));
    }
  }

  async #edit(id: string, action: 'rename' | 'delete'): Promise<void> {
    this.editing = { id, action };
    await this.#focus('.editing :is(vscode-text-field, [appearance=secondary])');
    this.renderRoot.querySelector<TextField>('.editing vscode-text-field')?.control.select();
  }

  #endEditing(id: string): void {
    this.editing = undefined;
    void this.#focus(`.open[data-id="${CSS.escape(id)}"]`);
  }

  async #open(id: string): Promise<void> {
    if (await succeeds(host.openSession({ id }))) showView('chat');
  }

  async #rename(id: string, title: string): Promise<void> {
    if (title && !(await succeeds(host.renameSession({ id, title })))) return;
    await this.#load();
    this.#endEditing(id);
  }

  async #delete(id: string): Promise<void> {
    await attempt(host.deleteSession({ id }));
    await this.#load();
    this.editing = undefined;
    await this.#focus(SEARCH_FIELD);
  }

  override render() {
    const sessions = this.sessions ?? [];
    const onInput = (query: string) => {
      this.#query = query.trim();
      return this.#load();
    };
    return html`
      <div class="search" role="search">${textField({ label: t('Search sessions'), onInput })}</div>
      <ul aria-label=${t('Sessions')}>
        ${repeat(
          sessions.slice(0, this.shown),
          ({ id }) => id,
          (session) => this.#row(session),
        )}
        ${
          sessions.length > this.shown
            ? html`<li>
                <button class="open link" @click=${() => (this.shown += PAGE)}>${t('Show more')}</button>
              </li>`
            : nothing
        }
      </ul>
      ${
        this.sessions?.length === 0
          ? html`<p class="empty muted" role="status">
              ${this.#query ? t('No session matches.') : t('No sessions yet.')}
            </p>`
          : nothing
      }
    `;
  }

  #row({ id, title, updated, activity }: SessionSummary) {
    const name = title || t('Untitled session');
    const action = this.editing?.id === id ? this.editing.action : undefined;
    if (action === 'rename') {
      const onEnter = (value: string) => this.#rename(id, value.trim());
      return html`<li class="editing">
        ${textField({ label: t('Session title'), value: title, onEnter })}
      </li>`;
    }
    if (action === 'delete') {
      return html`<li class="editing">
        <p role="alert">
          ${t('Delete “{0}” and its checkpoints for good? Your files stay as they are.', name)}
        </p>
        <vscode-button @click=${() => this.#delete(id)}>${t('Delete')}</vscode-button>
        <vscode-button appearance="secondary" @click=${() => this.#endEditing(id)}
          >${t('Cancel')}</vscode-button
        >
      </li>`;
    }
    const { glyph, label } = ACTIVITIES[activity];
    return html`<li>
      <button
        class="open ${activity}"
        data-id=${id}
        aria-current=${id === status.sessionId}
        @click=${() => this.#open(id)}
      >
        ${icon(glyph)}<span class="ellipsis" title=${name}>${name}</span>
        <span class="muted ellipsis" title=${formatFullTime(updated)}>${label} · ${formatTime(updated)}</span>
      </button>
      ${iconButton('edit', t('Rename'), () => this.#edit(id, 'rename'))}
      ${iconButton('trash', t('Delete'), () => this.#edit(id, 'delete'))}
    </li>`;
  }
}
