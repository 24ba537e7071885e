// The actions for the whole timeline, its search, and the progress of long work.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import { keyed } from 'lit/directives/keyed.js';
import type { Progress } from '../../src/protocol/state.ts';
import type { TimelineFilter } from '../../src/protocol/timeline.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { partStyles, toggle } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import { textField } from '../controls/text-field.ts';
import type { TextField } from '../controls/toolkit.ts';
import { attempt, host } from '../host.ts';
import { followState, status } from '../state.ts';
import './line-form.ts';
import type { LineQuestion } from './line-form.ts';

export interface ToolbarListener {
  /** Nothing closes the search. */
  search(filter?: TimelineFilter): void;
  foldAll(folded: boolean): void;
  showAllChanges(): void;
  focusList(): void;
}

@customElement('mulligan-timeline-toolbar')
export class TimelineToolbar extends LitElement {
  static override styles = [
    sharedStyles,
    partStyles,
    css`
      :host {
        display: block;
      }
      :host > * {
        border-bottom: 1px solid var(--border);
      }
      .tools {
        gap: 2px;
        padding: 4px 6px;
      }
      .strip {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        gap: 6px;
        padding: 8px 10px;
      }
      [role='search'] {
        grid-template-columns: repeat(auto-fit, minmax(210px, 1fr));
        align-items: center;
      }

      .green {
        flex-wrap: wrap;
        gap: 0 6px;
        padding: 5px 10px;
        background: color-mix(in srgb, var(--added) 9%, transparent);
        font-size: var(--small);
      }
      .green mulligan-icon {
        color: var(--added);
        font-size: 14px;
      }
      .green .link {
        flex: 1 0 auto;
      }
      progress {
        width: 100%;
      }
    `,
  ];

  @property({ attribute: false }) listener!: ToolbarListener;
  /** Present while the search is open. */
  @property({ attribute: false }) filter?: TimelineFilter;
  @property({ attribute: false }) folded = false;
  @property({ attribute: false }) empty = false;

  @state() private question?: LineQuestion;
  @query('vscode-text-field') private searchField?: TextField;
  #lastCommand = '';

  constructor() {
    super();
    followState(this);
  }

  openSearch(): void {
    this.listener.search(this.filter ?? {});
    requestAnimationFrame(() => this.searchField?.focus());
  }

  #closeSearch(): void {
    this.listener.search();
    this.listener.focusList();
  }

  #ask(question: Omit<LineQuestion, 'answer'>, act: (text: string) => Promise<unknown>): void {
    const answer = (text?: string) => {
      this.question = undefined;
      this.listener.focusList();
      if (text !== undefined) void attempt(act(text));
    };
    this.question = { ...question, answer };
  }

  askForCheckpoint(): void {
    this.#ask(
      {
        label: t('Checkpoint name'),
        hint: t('Saves the files and the conversation as they are now. The name is optional.'),
        action: t('Save'),
      },
      (name) => host.takeCheckpoint({ name: name || undefined }),
    );
  }

  #askForBisect(): void {
    const question = {
      label: t('Command, such as npm test'),
      hint: t(
        'Bisect finds the first checkpoint at which a command fails. Your files end up as they are now.',
      ),
      action: t('Start'),
      value: this.#lastCommand,
      required: true,
    };
    this.#ask(question, (command) => {
      this.#lastCommand = command;
      return host.bisect({ command });
    });
  }

  override render() {
    const { filter, folded, listener, question } = this;
    return html`<div class="bar tools" role="group" aria-label=${t('Timeline actions')} ?hidden=${this.empty}>
        ${status.viewing ? html`<span class="grow"></span>` : this.#renderSessionTools()}
        ${iconButton(folded ? 'expand-all' : 'collapse-all', folded ? t('Unfold all turns') : t('Fold all turns'), () => listener.foldAll(!folded))}
        ${
          filter
            ? iconButton('search-stop', t('Close search'), () => this.#closeSearch())
            : iconButton('search', t('Search and filter'), () => this.openSearch())
        }
      </div>
      ${question && keyed(question, html`<mulligan-line-form class="strip" .question=${question}></mulligan-line-form>`)}
      ${filter && this.#renderSearch(filter)}
      ${status.progress ? this.#renderProgress(status.progress) : this.#renderLastGreen()}`;
  }

  #renderSessionTools() {
    return html`<button
        class="text-button"
        ?disabled=${!status.canUndo}
        @click=${() => attempt(host.rewind({ kind: 'undo' }))}
      >
        ${icon('redo')}${t('Undo rewind')}
      </button>
      <span class="grow"></span>
      ${iconButton('diff-multiple', t('All changes in this session'), () => this.listener.showAllChanges())}
      ${iconButton('bookmark', t('Take a checkpoint'), () => this.askForCheckpoint())}
      ${iconButton('bug', t('Bisect'), () => this.#askForBisect())}`;
  }

  #renderSearch(filter: TimelineFilter) {
    const change = (part: TimelineFilter) => this.listener.search({ ...filter, ...part });
    const field = (key: 'text' | 'file', label: string) =>
      textField({
        label,
        onInput: (value) => change({ [key]: value }),
        onEnter: () => this.listener.focusList(),
        onEscape: () => this.#closeSearch(),
      });
    return html`<div class="strip" role="search">
      ${field('text', t('Search checkpoints'))} ${field('file', t('Filter by file'))}
      <div class="toggles">
        ${toggle(t('Failures'), filter.failures === true, () => change({ failures: !filter.failures }))}
        ${toggle(t('Changed files only'), filter.changes === true, () => change({ changes: !filter.changes }))}
      </div>
    </div>`;
  }

  #renderProgress({ label, fraction }: Progress) {
    return html`<div class="strip">
      <div class="bar">
        ${icon('loading')}<span class="grow" role="status">${label}</span>
        <button class="text-button" @click=${() => attempt(host.stop())}>${t('Cancel')}</button>
      </div>
      ${fraction === undefined ? nothing : html`<progress aria-label=${label} value=${fraction}></progress>`}
    </div>`;
  }

  #renderLastGreen() {
    const number = status.lastGreen;
    if (number === null || status.viewing) return nothing;
    return html`<div class="bar green">
      ${icon('pass')}
      <button
        class="link"
        title=${t('The tests last passed at #{0}.', number)}
        @click=${() => attempt(host.rewind({ kind: 'rewind', to: { number }, mode: 'both' }))}
      >
        ${t('Rewind to last green')}
      </button>
      <span class="muted">#${number}</span>
    </div>`;
  }
}
