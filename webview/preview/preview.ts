// What a rewind or restore would do, for the user to adjust and then apply or cancel.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import type { Preview, RewindRequest } from '../../src/protocol/timeline.ts';
import { FILES_PER_PAGE, showMore } from '../controls/file-list.ts';
import { icon, iconButton } from '../controls/icon.ts';
import { isComposing } from '../controls/ime.ts';
import { notice } from '../controls/notice.ts';
import { partStyles } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import '../controls/toolkit.ts';
import type { TextArea } from '../controls/toolkit.ts';
import { attempt, host } from '../host.ts';
import { followState, preview } from '../state.ts';
import { isTicked } from './files.ts';
import { tick } from './tick.ts';

type Rewind = Extract<RewindRequest, { kind: 'rewind' }>;

/** The same through every new plan for one rewind. */
function identityOf({ request, title }: Preview): string {
  return JSON.stringify(request?.kind === 'rewind' ? request.to : (request ?? title));
}

function outcome({ files }: Preview): string {
  const unsettled = files.filter(({ choice }) => choice === null).length;
  if (unsettled > 0)
    return unsettled === 1 ? t('Settle 1 conflict first') : t('Settle {0} conflicts first', unsettled);
  const count = (wanted: string) => files.filter((file) => file.action === wanted && isTicked(file)).length;
  const [changed, created, deleted] = [count('change'), count('create'), count('delete')];
  const parts = [
    changed > 0 && t('{0} to change', changed.toLocaleString()),
    created > 0 && t('{0} to create', created.toLocaleString()),
    deleted > 0 && t('{0} to delete', deleted.toLocaleString()),
  ];
  return parts.filter(Boolean).join(' · ') || t('No file will change');
}

@customElement('mulligan-preview')
export class RewindPreview extends LitElement {
  static override styles = [
    sharedStyles,
    partStyles,
    css`
      :host,
      section {
        display: flex;
        flex-direction: column;
        height: 100%;
        min-height: 0;
      }
      header,
      .content,
      footer {
        display: grid;
        grid-template-columns: minmax(0, 1fr);
        align-content: start;
        gap: 6px;
        padding: 10px max(10px, 50% - 380px);
      }
      header {
        border-bottom: 1px solid var(--border);
      }
      header .bar {
        align-items: start;
      }
      h2 {
        font-size: calc(var(--vscode-font-size) + 1px);
        font-weight: 600;
        overflow-wrap: anywhere;
        text-wrap: pretty;
      }
      h2:focus-visible {
        outline: none;
      }
      .content {
        flex: 1;
        gap: 12px;
        overflow-y: auto;
      }
      .options {
        display: flex;
        flex-wrap: wrap;
        gap: 4px 16px;
      }
      .options vscode-checkbox {
        margin: 0;
        font-size: var(--small);
      }
      vscode-text-area {
        width: 100%;
      }
      summary {
        cursor: pointer;
      }
      summary h3 {
        display: inline;
      }
      details li {
        margin: 4px 0 0 14px;
        overflow-wrap: anywhere;
      }
      footer {
        border-top: 1px solid var(--border);
        background: color-mix(in srgb, var(--vscode-foreground) 3%, var(--surface));
      }
      footer .bar {
        gap: 6px;
      }
      footer vscode-button {
        flex: 0 1 180px;
      }
    `,
  ];

  /** The new plan that has been asked for, or `applying`. */
  @state() private pending?: Rewind | 'applying';
  @state() private leftAloneLimit = FILES_PER_PAGE;
  @query('h2') private heading?: HTMLElement;
  #identity?: string;
  /** The user's wording of the lesson, which outlasts a new plan. */
  #lesson?: string;

  constructor() {
    super();
    followState(this);
  }

  protected override willUpdate(): void {
    const identity = preview ? identityOf(preview) : undefined;
    if (identity === this.#identity) return;
    this.#identity = identity;
    // A bisect goes on after its preview has closed.
    this.#lesson = this.pending = undefined;
    this.leftAloneLimit = FILES_PER_PAGE;
    // Only within the page: the user may be typing in a file, or in the panel's other copy.
    if (preview) requestAnimationFrame(() => document.hasFocus() && this.focus());
  }

  /** Not on Apply: the agent can propose a rewind while the user is typing. */
  override focus(): void {
    this.heading?.focus();
  }

  async #waitFor(pending: Rewind | 'applying', request: () => Promise<void>): Promise<void> {
    if (this.pending) return;
    this.pending = pending;
    await attempt(request());
    if (this.pending === pending) this.pending = undefined;
  }

  #apply({ id, lesson, files }: Preview): void {
    if (files.some(({ choice }) => choice === null)) return;
    const kept = lesson === undefined ? undefined : (this.#lesson ?? lesson);
    void this.#waitFor('applying', () => host.applyPreview({ id, lesson: kept }));
  }

  #cancel(): void {
    if (this.pending !== 'applying') void attempt(host.cancelPreview());
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== 'Escape') return;
    event.stopPropagation();
    // One stray key must not throw away a lesson or a merge that the user has written.
    const written = this.#lesson !== undefined || preview?.files.some(({ choice }) => choice === 'edited');
    if (!written && !event.defaultPrevented && !isComposing(event)) this.#cancel();
  }

  override render() {
    const plan = preview;
    if (!plan) return nothing;
    const { files, proposedBecause, request } = plan;
    const blocked = this.pending !== undefined || files.some(({ choice }) => choice === null);
    const drafting = typeof this.pending === 'object' && this.pending.lesson && plan.lesson === undefined;
    const doing =
      this.pending === 'applying' ? t('Applying…') : drafting ? t('Drafting the lesson…') : t('Planning…');
    return html`<section aria-label=${t('Rewind preview')} @keydown=${this.#onKey}>
      <header>
        <div class="bar">
          <h2 class="grow" tabindex="-1">${plan.title}</h2>
          ${
            files.length > 0
              ? iconButton('diff-multiple', t('Open all in the diff editor'), () =>
                  attempt(host.openPreviewDiff({})),
                )
              : nothing
          }
        </div>
        <p class="muted">${plan.conversation}</p>
      </header>
      <div class="content">
        ${proposedBecause && notice({ level: 'info', text: t('The agent proposes this rewind: {0}', proposedBecause) })}
        ${plan.warnings.map((text) => notice({ level: 'warning', text }))}
        ${plan.lesson === undefined ? nothing : this.#renderLesson(plan.lesson)}
        <mulligan-preview-files
          .files=${files}
          .incoming=${plan.incoming === true}
          ?hidden=${files.length === 0}
        ></mulligan-preview-files>
        ${this.#renderLeftAlone(plan)}
      </div>
      <footer>
        ${request?.kind === 'rewind' ? this.#renderOptions(plan, request) : nothing}
        <p class="bar" role="status">${this.pending ? html`${icon('loading')}${doing}` : outcome(plan)}</p>
        <div class="bar">
          <vscode-button ?disabled=${blocked} @click=${() => this.#apply(plan)}>${t('Apply')}</vscode-button>
          <vscode-button
            appearance="secondary"
            ?disabled=${this.pending === 'applying'}
            @click=${this.#cancel}
          >
            ${t('Cancel')}
          </vscode-button>
        </div>
        <small class="muted" ?hidden=${!request}>${t('You can undo this afterwards.')}</small>
      </footer>
    </section>`;
  }

  #renderOptions({ lesson }: Preview, request: Rewind) {
    const shown =
      typeof this.pending === 'object' ? this.pending : { ...request, lesson: lesson !== undefined };
    const writesFiles = shown.mode !== 'conversation';
    const option = (name: string, ticked: boolean, otherwise: Partial<Rewind>) => {
      const next = { ...shown, ...otherwise };
      return tick({
        name,
        showName: true,
        ticked,
        change: () => this.#waitFor(next, () => host.rewind(next)),
      });
    };

    // With neither files nor a lesson a rewind has no preview, so the last of the two cannot be switched off.
    return html`<div class="options">
      ${writesFiles ? option(t('Exact: also undo others’ changes'), shown.exact === true, { exact: !shown.exact }) : nothing}
      ${shown.mode === 'both' ? option(t('Keep the lesson'), shown.lesson === true, { lesson: !shown.lesson }) : nothing}
      ${shown.lesson ? option(t('Leave the files as they are'), !writesFiles, { mode: writesFiles ? 'conversation' : 'both' }) : nothing}
    </div>`;
  }

  #renderLesson(draft: string) {
    return html`<div>
      <vscode-text-area
        rows="12"
        resize="vertical"
        .value=${this.#lesson ?? draft}
        @input=${(event: { target: TextArea }) => (this.#lesson = event.target.value)}
        >${t('Lesson for the agent')}</vscode-text-area
      >
      <small class="muted"
        >${t('The agent reads this, so that it does not make the same mistake again.')}</small
      >
    </div>`;
  }

  #renderLeftAlone({ leftAlone }: Preview) {
    if (leftAlone.length === 0) return nothing;
    return html`<details open>
      <summary class="muted"><h3>${t('Left alone')} (${leftAlone.length.toLocaleString()})</h3></summary>
      <ul>
        ${leftAlone.slice(0, this.leftAloneLimit).map(({ name, reason }) => html`<li>${name}<br /><small class="muted">${reason}</small></li>`)}
      </ul>
      ${showMore(leftAlone.length - this.leftAloneLimit, () => (this.leftAloneLimit += FILES_PER_PAGE))}
    </details>`;
  }
}
