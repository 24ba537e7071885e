// The frame of the panel: the tabs, which view is in front, and the keys that work everywhere.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { ifDefined } from 'lit/directives/if-defined.js';
import './chat/chat.ts';
import { moveFocus } from './controls/focus.ts';
import { icon, iconButton } from './controls/icon.ts';
import { isComposing } from './controls/ime.ts';
import { notice, noticeStyles } from './controls/notice.ts';
import { sharedStyles } from './controls/styles.ts';
import { attempt, failures, host, succeeds, updates } from './host.ts';
import './preview/preview.ts';
import './sessions.ts';
import { shellStyles } from './shell.styles.ts';
import { boot, followState, preview, showView, status, view, viewRequests } from './state.ts';
import './timeline/timeline.ts';

const DOUBLE_ESCAPE_MS = 600;
const wide = matchMedia('(min-width: 820px)');

@customElement('mulligan-shell')
export class Shell extends LitElement {
  static override styles = [sharedStyles, noticeStyles, shellStyles];

  @query('mulligan-preview') private previewView!: HTMLElement;
  @state() private failure: string | null = null;
  #lastEscape = -Infinity;
  #hadPreview = false;

  constructor() {
    super();
    followState(this);
    failures.follow(this, (message) => (this.failure = message));
    updates.follow(this, (update) => {
      const settled = update.type === 'status' && update.status.needs === null;
      if (settled || update.type === 'reset') this.failure = null;
    });
    wide.addEventListener('change', () => this.requestUpdate());
    window.addEventListener('keydown', (event) => this.#onKey(event));
    window.addEventListener('focus', () => requestAnimationFrame(() => this.#catchFocus()));
  }

  override updated(): void {
    if (this.#hadPreview && !preview && document.hasFocus()) viewRequests.send(view);
    this.#hadPreview = preview !== null;
  }

  /** The editor focuses the page as a whole; hand that on to the view in front. */
  #catchFocus(): void {
    const nowhere = document.activeElement === document.body && !document.body.matches(':active');
    if (nowhere && document.hasFocus()) {
      if (preview) this.previewView.focus();
      else viewRequests.send(view);
    }
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== 'Escape' || event.defaultPrevented || event.repeat || isComposing(event)) return;
    if (preview || view === 'sessions') return;
    const inChat = wide.matches ? !this.renderRoot.querySelector('#timeline:focus-within') : view === 'chat';
    if (!inChat) return;
    if (event.timeStamp - this.#lastEscape < DOUBLE_ESCAPE_MS) showView('timeline');
    else if (status.activity !== 'idle') void attempt(host.stop());
    this.#lastEscape = event.timeStamp;
  }

  async #newSession(): Promise<void> {
    if (await succeeds(host.newSession())) showView('chat');
  }

  override render() {
    const sessions = view === 'sessions';
    const chatShown = wide.matches ? !sessions : view === 'chat' && !preview;
    const timelineShown = !preview && (wide.matches || view === 'timeline');
    const role = wide.matches ? 'region' : 'tabpanel';
    return html`
      ${preview || sessions ? nothing : this.#agentBar()}
      <header ?inert=${preview !== null && !wide.matches}>
        ${wide.matches ? nothing : this.#tabs()}
        <h1 class="ellipsis ${boot.layout}" title=${status.title}>${status.title || 'Mulligan'}</h1>
        ${iconButton('add', t('New session'), () => this.#newSession())} ${this.#sessionsButton()}
        ${
          boot.layout === 'side'
            ? iconButton('link-external', t('Open in an editor tab'), () =>
                attempt(host.runAction({ action: 'openInTab' })),
              )
            : nothing
        }
      </header>
      <main class=${wide.matches ? 'wide' : ''}>
        <div id="chat" role=${role} aria-label=${t('Chat')} ?inert=${!chatShown}>
          <mulligan-chat></mulligan-chat>
        </div>
        <div id="timeline" role=${role} aria-label=${t('Timeline')} ?inert=${!timelineShown}>
          <mulligan-timeline></mulligan-timeline>
        </div>
        <div id="sessions" ?inert=${!sessions || (preview !== null && !wide.matches)}>
          ${sessions ? html`<mulligan-sessions></mulligan-sessions>` : nothing}
        </div>
        <div id="preview" ?inert=${!preview}><mulligan-preview></mulligan-preview></div>
      </main>
      ${
        this.failure === null
          ? nothing
          : html`<div class="failure" role="alert">
              ${notice(
                { level: 'error', text: this.failure },
                iconButton('close', t('Dismiss'), () => {
                  this.failure = null;
                  viewRequests.send(view);
                }),
              )}
            </div>`
      }
    `;
  }

  #agentBar() {
    const { viewing } = status;
    if (!viewing) return nothing;
    const back = async () => {
      if (await succeeds(host.openAgent({ id: null }))) viewRequests.send(view);
    };
    return html`<nav aria-label=${t('Subagent')}>
      <div class="agent" title=${viewing.label}>
        ${icon('hubot')}<strong class="ellipsis">${viewing.label}</strong
        ><span class="ellipsis">${viewing.name}</span>
      </div>
      <button class="text-button" @click=${back}>${icon('arrow-left')}${t('Back to the session')}</button>
    </nav>`;
  }

  #tabs() {
    const onKey = (event: KeyboardEvent) =>
      moveFocus(event, this.renderRoot.querySelectorAll('[role=tab]'), 'horizontal')?.click();
    const tab = (name: 'chat' | 'timeline', label: string) => {
      const calling = name === 'chat' && view !== 'chat' && status.ask !== null;
      return html`<button
        role="tab"
        aria-controls=${name}
        aria-selected=${view === name}
        aria-description=${ifDefined(calling ? t('Waiting for you') : undefined)}
        tabindex=${(name === 'timeline') === (view === 'timeline') ? 0 : -1}
        @click=${(event: MouseEvent) => showView(name, { focus: event.detail > 0 })}
      >
        ${label}${calling ? html`<span class="dot waiting"></span>` : nothing}
      </button>`;
    };
    return html`<div role="tablist" @keydown=${onKey}>
      ${tab('chat', t('Chat'))}${tab('timeline', t('Timeline'))}
    </div>`;
  }

  #sessionsButton() {
    const { working, waiting } = status.elsewhere;
    const busy = working + waiting > 0;
    return html`<button
      class="icon-button"
      aria-label=${t('Sessions')}
      title=${busy ? t('Sessions: {0} working, {1} waiting for you', working, waiting) : t('Sessions')}
      aria-pressed=${view === 'sessions'}
      @click=${() => showView(view === 'sessions' ? 'chat' : 'sessions')}
    >
      ${icon('comment-discussion')}${busy ? html`<span class="dot ${waiting ? 'waiting' : ''}"></span>` : nothing}
    </button>`;
  }
}
