// The conversation. Only the rows near the viewport exist, in normal flow, so no height is ever guessed and the
// browser's scroll anchoring holds the line being read while rows come and go.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { guard } from 'lit/directives/guard.js';
import { repeat } from 'lit/directives/repeat.js';
import type { ChatItem } from '../../src/protocol/chat.ts';
import type { Update } from '../../src/protocol/state.ts';
import { icon } from '../controls/icon.ts';
import { noticeStyles } from '../controls/notice.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host, updates } from '../host.ts';
import { followState, revealItem, status } from '../state.ts';
import { chipStyles } from './chip.ts';
import { diffStyles } from './diff.ts';
import { ItemList } from './item-list.ts';
import { renderItem } from './items.ts';
import { toolCardStyles } from './tool-card.styles.ts';
import { transcriptStyles } from './transcript.styles.ts';
import './welcome.ts';

/** Rows added at a time. */
const STEP = 20;
/** Rows are added when less than this many pixels are left, and dropped at twice the distance. */
const MARGIN = 1000;
/** Items held while following the end. */
const MAX_ITEMS = 500;
/** Scrolling down to within this many pixels of the end follows it again. */
const NEAR_END = 24;
/** How long after the user's wheel, key or finger a scroll counts as theirs. */
const INPUT_MS = 500;

@customElement('mulligan-transcript')
export class Transcript extends LitElement {
  static override styles = [
    sharedStyles,
    noticeStyles,
    chipStyles,
    diffStyles,
    toolCardStyles,
    transcriptStyles,
  ];

  @query('.scroller') private scroller!: HTMLElement;
  @query('.rows') private rows!: HTMLElement;
  @state() private following = true;
  /** The rendered items are those from `start` up to `end`, or up to the last while following. */
  @state() private start = 0;
  @state() private end = 0;
  @state() private marked?: string;
  readonly #list = new ItemList();
  /** What the user has opened or closed. It outlives the row. */
  readonly #opened = new Map<string, boolean>();
  /** The scroll position, and the furthest possible one, when last seen. */
  #seen = { top: 0, furthest: 0 };
  #lastInput = -Infinity;
  #loading?: Promise<boolean>;

  constructor() {
    super();
    followState(this);
    updates.follow(this, (update) => this.#onUpdate(update));
    revealItem.follow(this, (id) => void this.#reveal(id));
  }

  override firstUpdated(): void {
    const observer = new ResizeObserver(() => this.#onResize());
    observer.observe(this.scroller);
    observer.observe(this.rows);
    for (const type of ['wheel', 'keydown', 'pointerdown', 'touchmove']) {
      this.scroller.addEventListener(type, () => (this.#lastInput = performance.now()), { passive: true });
    }
  }

  /** Shows the newest item, and stays with it. */
  follow(): void {
    const count = this.#list.items.length;
    if (this.end < count) this.start = Math.max(0, count - STEP);
    this.end = count;
    this.following = true;
    void this.updateComplete.then(() => this.#onResize());
  }

  #onUpdate(update: Update): void {
    const list = this.#list;
    const showedLast = this.end >= list.items.length;
    if (!list.apply(update)) return;
    this.requestUpdate();
    if (update.type === 'reset') {
      this.#opened.clear();
      [this.start, this.end, this.marked] = [0, 0, undefined];
      this.follow();
    } else if (this.following) {
      this.end = list.items.length;
      // A hidden page gets no frames, and so drops no rows by distance.
      this.start = Math.min(Math.max(this.start, this.end - MAX_ITEMS / 2), Math.max(0, this.end - 1));
      if (list.items.length > MAX_ITEMS) this.#shift(() => list.forgetBefore(this.start));
    } else if (showedLast && update.type === 'addItem' && this.end - this.start < MAX_ITEMS / 2) {
      this.end++;
    } else {
      this.end = Math.min(this.end, list.items.length);
      this.start = Math.min(this.start, Math.max(0, this.end - 1));
    }
  }

  /** Keeps the same rows rendered while items come or go at the front of the list. */
  #shift(change: () => void): void {
    const before = this.#list.items.length;
    change();
    const added = this.#list.items.length - before;
    this.start += added;
    this.end += added;
  }

  get #distanceToEnd(): number {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    return this.end < this.#list.items.length ? Infinity : scrollHeight - scrollTop - clientHeight;
  }

  #notePosition(): void {
    const { scrollHeight, scrollTop, clientHeight } = this.scroller;
    this.#seen = { top: scrollTop, furthest: scrollHeight - clientHeight };
  }

  #onScroll(): void {
    const before = this.#seen;
    this.#notePosition();
    const moved = this.#seen.top - before.top;
    // The browser also scrolls up by itself, when for a moment there is less to scroll through.
    const byUser =
      this.#seen.furthest === before.furthest ||
      performance.now() - this.#lastInput < INPUT_MS ||
      this.scroller.matches(':active');
    if (moved < 0 && byUser && this.#distanceToEnd > 1) this.following = false;
    else if (moved > 0 && this.#distanceToEnd < NEAR_END) this.following = true;
    this.#fit();
  }

  #onResize(): void {
    if (this.#distanceToEnd <= 1) this.following = true;
    if (this.following) {
      this.scroller.scrollTop = this.scroller.scrollHeight;
      this.#notePosition();
    }
    requestAnimationFrame(() => this.#fit());
  }

  /** Renders the rows that come near, and drops those that are far. */
  #fit(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    if (clientHeight === 0) return;
    const rows = [...this.rows.querySelectorAll<HTMLElement>(':scope > .row')];
    if (rows.length !== this.end - this.start) return;
    const bottom = scrollTop + clientHeight;
    const farAbove = rows.filter((row) => row.offsetTop + row.offsetHeight < scrollTop - 2 * MARGIN).length;
    const farBelow = rows.filter((row) => row.offsetTop > bottom + 2 * MARGIN).length;

    if (scrollTop >= MARGIN) this.start += farAbove;
    else if (this.start > 0) this.#growUp();
    else if (this.#list.more) void this.#loadEarlier().then((loaded) => loaded && this.#fit());

    if (this.following) return;
    if (scrollHeight - bottom >= MARGIN) this.end -= farBelow;
    else this.end = Math.min(this.end + STEP, this.#list.items.length);
  }

  #growUp(): void {
    // Browsers do not anchor at the very top.
    if (this.scroller.scrollTop === 0) this.scroller.scrollTop = 1;
    this.start = Math.max(0, this.start - STEP);
  }

  /** Resolves to whether a page was added. */
  #loadEarlier(): Promise<boolean> {
    const load = async (first: ChatItem | undefined) => {
      const page = first && (await attempt(host.earlierItems({ beforeId: first.id })));
      if (!page || this.#list.items[0]?.id !== first.id) return false;
      this.#shift(() => this.#list.prepend(page));
      return page.items.length > 0;
    };
    return (this.#loading ??= load(this.#list.items[0]).finally(() => (this.#loading = undefined)));
  }

  async #reveal(id: string): Promise<void> {
    this.marked = id;
    while (this.#list.indexOf(id) < 0) {
      if (!this.#list.more || !(await this.#loadEarlier()) || this.marked !== id) return;
    }
    const index = this.#list.indexOf(id);
    const rendered = index >= this.start && index < this.end;
    if (!rendered) {
      this.start = Math.max(0, index - STEP);
      this.end = Math.min(this.#list.items.length, index + 2 * STEP);
    }
    this.following = false;
    await this.updateComplete;
    requestAnimationFrame(() => {
      this.rows.querySelector('.marked')?.scrollIntoView({ block: rendered ? 'nearest' : 'center' });
      this.#notePosition();
      this.#onResize();
    });
  }

  #setOpen(id: string, open: boolean): void {
    this.#opened.set(id, open);
    // Following would push the row away from under the pointer.
    this.following = false;
    this.requestUpdate();
  }

  #onKey(event: KeyboardEvent): void {
    if (event.key !== 'End' || event.target !== this.scroller) return;
    event.preventDefault();
    this.follow();
  }

  override render() {
    const { items } = this.#list;
    const newestUndo = items.findLast((item) => item.kind === 'notice' && item.action === 'undoRewind');
    const newest = items.findLast((item) => item.kind !== 'turnEnd');
    /** A button is offered only while it would do what it says. */
    const actionable = (item: ChatItem) => {
      if (status.viewing) return false;
      if (item.kind !== 'notice') return true;
      if (item.action === 'undoRewind') return item === newestUndo && status.canUndo;
      return item.action !== 'retry' || (item === newest && status.activity === 'idle');
    };
    return html`
      <div
        class="scroller ${this.following ? 'following' : ''}"
        role="log"
        aria-live="off"
        aria-label=${t('Conversation')}
        tabindex="0"
        @scroll=${() => this.#onScroll()}
        @keydown=${(event: KeyboardEvent) => this.#onKey(event)}
      >
        ${items.length === 0 ? html`<mulligan-welcome></mulligan-welcome>` : nothing}
        <div class="rows">
          ${repeat(
            items.slice(this.start, this.end),
            ({ id }) => id,
            (item) => this.#row(item, actionable(item)),
          )}
        </div>
      </div>
      <button
        class="latest"
        ?hidden=${this.following}
        aria-label=${t('Jump to latest')}
        title=${t('Jump to latest')}
        @click=${() => {
          this.follow();
          this.scroller.focus();
        }}
      >
        ${icon('arrow-down')}
      </button>
    `;
  }

  #row(item: ChatItem, actionable: boolean) {
    const open = this.#opened.get(item.id);
    const setOpen = (next: boolean) => this.#setOpen(item.id, next);
    return html`<div class="row ${item.id === this.marked ? 'marked' : ''}" data-kind=${item.kind}>
      ${guard([item, open, actionable], () => renderItem(item, { open, setOpen, actionable }))}
    </div>`;
  }
}
