// The scrolling list of rows. All rows have one height, so only those in view exist and paging moves nothing.
import { t } from '@vscode/l10n';
import { css, html, LitElement, nothing, type PropertyValues } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import { repeat } from 'lit/directives/repeat.js';
import { sharedStyles } from '../controls/styles.ts';
import { markStyles } from './marks.ts';
import { railStyles } from './rail.ts';
import { fateOf, type Reach } from './reach.ts';
import { rowContent, rowStyles } from './row.ts';
import type { Row } from './rows.ts';

const ONE_LINE_FROM_WIDTH = 560;
const OVERSCAN_ROWS = 6;
const LOAD_AHEAD_ROWS = 30;

export interface ListListener {
  /** `step` is a move by keyboard, `compare` a click with Ctrl or Cmd. */
  select(row: Row, how: 'click' | 'step' | 'compare'): void;
  /** Enter. */
  enter(row: Row): void;
  /** A double click. */
  open(row: Row): void;
  fold(turn: number, folded: boolean): void;
  loadEarlier(): void;
}

@customElement('mulligan-timeline-list')
export class TimelineList extends LitElement {
  static override styles = [
    sharedStyles,
    railStyles,
    markStyles,
    rowStyles,
    css`
      :host {
        display: block;
        container-type: inline-size;
      }
      [role='tree'] {
        height: 100%;
        overflow: hidden auto;
        overflow-anchor: none;
      }
      [role='tree'][aria-activedescendant] {
        outline: none;
      }
      .sheet {
        position: relative;
      }
    `,
  ];

  @property({ attribute: false }) rows: readonly Row[] = [];
  @property({ attribute: false }) listener!: ListListener;
  @property({ attribute: false }) selected?: string;
  @property({ attribute: false }) reach?: Reach;
  /** Which edge of the selected row a rewind would cut at. */
  @property({ attribute: false }) cut?: 'above' | 'below';
  @property({ attribute: false }) activity = '';
  @property({ attribute: false }) more = false;

  @state() private oneLine = false;
  @state() private height = 0;
  @state() private firstInView = 0;
  @query('[role=tree]') private scroller!: HTMLElement;

  /** The scroll position in rows, which outlasts a change of row height and being hidden. */
  #position = 0;
  #atEnd = true;
  #revealSelected = false;

  readonly #resizes = new ResizeObserver(([entry]) => {
    const { width = 0, height = 0 } = entry?.contentRect ?? {};
    if (height > 0) this.oneLine = width >= ONE_LINE_FROM_WIDTH;
    this.#revealSelected = true;
    this.height = height;
  });

  /** Whether the list stays at its end as rows arrive. */
  get following(): boolean {
    return this.#atEnd && (this.selected === undefined || this.selected === 'now');
  }

  get #rowHeight(): number {
    return this.oneLine ? 28 : 42;
  }

  get #rowsInView(): number {
    return this.height / this.#rowHeight;
  }

  override connectedCallback(): void {
    super.connectedCallback();
    this.#resizes.observe(this);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#resizes.disconnect();
  }

  override focus(): void {
    this.scroller.focus();
  }

  showEnd(): void {
    this.#atEnd = true;
    this.requestUpdate();
  }

  showSelected(): void {
    this.#revealSelected = true;
    this.requestUpdate();
  }

  protected override willUpdate(changed: PropertyValues): void {
    const earlier: readonly Row[] | undefined = changed.get('rows');
    if (earlier) this.#keepPlace(earlier);
    if (this.height === 0) return;

    const end = Math.max(0, this.rows.length - this.#rowsInView);
    if (this.following) this.#position = end;
    const index = changed.has('selected') || this.#revealSelected ? this.#selectedIndex() : -1;
    // A row beyond the selected one stays in sight where there is room.
    const margin = this.#rowsInView > 4 ? 1 : 0;
    if (index >= 0) {
      this.#position = Math.min(
        Math.max(this.#position, index + 1 + margin - this.#rowsInView),
        index - margin,
      );
    }
    this.#revealSelected = false;
    this.#moveTo(Math.min(Math.max(this.#position, 0), end));
  }

  protected override updated(changed: PropertyValues): void {
    if (this.height === 0) return;
    const onlyScrolled = changed.size === 1 && changed.has('firstInView');
    const top = this.#position * this.#rowHeight;
    if (!onlyScrolled && Math.abs(this.scroller.scrollTop - top) >= 1) this.scroller.scrollTop = top;
    if (this.more && this.firstInView < LOAD_AHEAD_ROWS) this.listener.loadEarlier();
  }

  /** Holds the top row in place when rows come or go above it. */
  #keepPlace(earlier: readonly Row[]): void {
    const anchor = earlier[this.firstInView]?.id;
    const index = this.rows.findIndex(({ id }) => id === anchor);
    if (index >= 0) this.#position += index - this.firstInView;
  }

  #moveTo(position: number): void {
    this.#position = position;
    this.#atEnd = position + this.#rowsInView >= this.rows.length - 0.2;
    this.firstInView = Math.floor(position);
  }

  #selectedIndex(): number {
    return this.selected === undefined ? -1 : this.rows.findIndex(({ id }) => id === this.selected);
  }

  #onKey(event: KeyboardEvent): void {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const index = this.#selectedIndex();
    const row = this.rows[index];
    const last = this.rows.length - 1;
    const from = index < 0 ? last : index;
    const page = Math.max(1, Math.floor(this.#rowsInView) - 1);
    const goal = new Map([
      ['ArrowUp', from - 1],
      ['ArrowDown', from + 1],
      ['PageUp', from - page],
      ['PageDown', from + page],
      ['Home', 0],
      ['End', last],
    ]).get(event.key);

    if (goal !== undefined) this.#stepTo(this.rows[Math.min(Math.max(goal, 0), last)]);
    else if (row && event.key === 'Enter') this.listener.enter(row);
    else if (row && event.key === 'ArrowLeft') this.#foldOrGoUp(row);
    else if (row?.kind === 'node' && event.key === 'ArrowRight') this.listener.fold(row.node.number, false);
    else return;
    event.preventDefault();
  }

  #stepTo(row?: Row): void {
    if (row && row.id !== this.selected) this.listener.select(row, 'step');
  }

  #foldOrGoUp(row: Row): void {
    if (row.kind !== 'node') return;
    if (row.turn) this.listener.fold(row.node.number, true);
    else
      this.#stepTo(this.rows.find((other) => other.kind === 'node' && other.node.number === row.node.turn));
  }

  #onClick(event: MouseEvent, row: Row): void {
    const onTwisty = event.target instanceof Element && event.target.closest('.twisty');
    if (onTwisty && row.kind === 'node') this.listener.fold(row.node.number, !row.turn?.folded);
    else if (event.detail === 2) this.listener.open(row);
    else this.listener.select(row, event.ctrlKey || event.metaKey ? 'compare' : 'click');
  }

  override render() {
    const start = Math.max(0, this.firstInView - OVERSCAN_ROWS);
    const shown = this.rows.slice(start, this.firstInView + Math.ceil(this.#rowsInView) + OVERSCAN_ROWS);
    return html`<div
      role="tree"
      tabindex="0"
      class=${this.oneLine ? 'one-line' : ''}
      aria-label=${t('Checkpoints')}
      aria-activedescendant=${shown.find(({ id }) => id === this.selected)?.id ?? nothing}
      @keydown=${this.#onKey}
      @scroll=${() => this.height > 0 && this.#moveTo(this.scroller.scrollTop / this.#rowHeight)}
    >
      <div
        class="sheet"
        .style=${`height: ${this.rows.length * this.#rowHeight}px; --row-height: ${this.#rowHeight}px`}
      >
        ${repeat(
          shown,
          ({ id }) => id,
          (row, offset) => this.#renderRow(row, start + offset),
        )}
      </div>
    </div>`;
  }

  #renderRow(row: Row, index: number) {
    const { reach, activity } = this;
    const selected = row.id === this.selected;
    const node = row.kind === 'node' ? row.node : undefined;
    const aside = 'node' in row && !row.node.onBranch;
    return html`<div
      id=${row.id}
      role="treeitem"
      class="row ${node?.kind} ${aside ? 'aside' : ''} ${node && reach && fateOf(node, reach)}"
      .style=${`top: ${index * this.#rowHeight}px`}
      data-cut=${(selected && this.cut) || nothing}
      aria-level=${node?.kind === 'tool' ? 2 : 1}
      aria-posinset=${index + 1}
      aria-setsize=${this.more ? -1 : this.rows.length}
      aria-selected=${selected}
      aria-expanded=${row.kind === 'node' && row.turn?.steps ? !row.turn.folded : nothing}
      @click=${(event: MouseEvent) => this.#onClick(event, row)}
    >
      ${rowContent(row, { height: this.#rowHeight, reach, activity, above: this.rows[index - 1] })}
    </div>`;
  }
}
