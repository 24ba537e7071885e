// The timeline: toolbar, rail and details, and the selection that ties them together.
import { t } from '@vscode/l10n';
import { html, LitElement, nothing } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import type { Update } from '../../src/protocol/state.ts';
import type { ChangedFile, Point, Range, TimelineNode } from '../../src/protocol/timeline.ts';
import { icon } from '../controls/icon.ts';
import { isComposing } from '../controls/ime.ts';
import { partStyles } from '../controls/parts.ts';
import { sharedStyles } from '../controls/styles.ts';
import { attempt, host, updates } from '../host.ts';
import { followState, revealItem, selectNode, showView, status, viewRequests } from '../state.ts';
import { hasFiles, pointName } from './describe.ts';
import './details.ts';
import type { Comparison, DetailsListener, Subject, TimelineDetails } from './details.ts';
import { emptyState, emptyStyles } from './empty.ts';
import './list.ts';
import type { ListListener, TimelineList } from './list.ts';
import { TimelineModel } from './model.ts';
import { isAhead, reachOf } from './reach.ts';
import { nodeId, type Row, type RunningAgent } from './rows.ts';
import { timelineStyles } from './timeline.styles.ts';
import './toolbar.ts';
import type { TimelineToolbar, ToolbarListener } from './toolbar.ts';

const TWO_PANES_FROM_WIDTH = 620;
const DIFF_FOLLOWS_AFTER_MS = 150;

type Selection = { id: string } & (
  | { kind: 'node' | 'outside'; node: TimelineNode }
  | { kind: 'running'; agent: RunningAgent }
  | { kind: 'now' }
);

@customElement('mulligan-timeline')
export class Timeline extends LitElement {
  static override styles = [sharedStyles, partStyles, emptyStyles, timelineStyles];

  @state() private selection?: Selection;
  @state() private justBefore = true;
  @state() private comparison?: Comparison;
  /** Set while the user picks the checkpoint to compare this point with. */
  @state() private pickingFor?: Point;
  @state() private wide = false;

  @query('mulligan-timeline-toolbar') private toolbar!: TimelineToolbar;
  @query('mulligan-timeline-list') private list?: TimelineList;
  @query('mulligan-timeline-details') private details?: TimelineDetails;

  readonly #model = new TimelineModel(this);
  #diffTimer?: number;

  constructor() {
    super();
    followState(this);
    updates.follow(this, (update) => this.#take(update));
    selectNode.follow(this, (number) => void this.#selectNumber(number));
    viewRequests.follow(this, (view) => view === 'timeline' && this.#focusList());
    this.addEventListener('keydown', (event) => this.#onKey(event));
    new ResizeObserver(() => {
      if (this.clientWidth > 0) this.wide = this.clientWidth >= TWO_PANES_FROM_WIDTH;
    }).observe(this);
  }

  readonly #listListener: ListListener = {
    select: (row, how) => {
      const subject = how === 'compare' ? this.#subject() : undefined;
      const from = this.pickingFor ?? (subject?.kind === 'node' ? subject.point : undefined);
      if (from && how !== 'step') return this.#compareWith(from, row);
      this.#select(row);
      if (from) return;
      if (row.kind === 'node' && row.node.onBranch && row.node.itemId) revealItem.send(row.node.itemId);
      if (how === 'step')
        this.#diffTimer = setTimeout(() => void this.#openDiff(row, true), DIFF_FOLLOWS_AFTER_MS);
    },
    enter: (row) => (this.pickingFor ? this.#compareWith(this.pickingFor, row) : this.details?.focus()),
    open: (row) => {
      const agent = row.kind === 'running' ? row.agent : row.kind === 'node' ? row.node.agent : undefined;
      void (agent ? attempt(host.openAgent({ id: agent.id })) : this.#openDiff(row));
    },
    fold: (turn, folded) => this.#model.fold(turn, folded),
    loadEarlier: () => void this.#model.loadEarlier(),
  };

  readonly #detailsListener: DetailsListener = {
    setBefore: (before) => (this.justBefore = before),
    compare: (range) => this.#compare(range),
    pickOther: (from) => {
      this.pickingFor = from;
      this.#focusList();
    },
    showInChat: (itemId) => {
      showView('chat');
      revealItem.send(itemId);
    },
    close: () => this.#stepOut(),
  };

  readonly #toolbarListener: ToolbarListener = {
    search: (filter) => {
      const { selection } = this;
      this.#model.search(filter);
      if (!filter && selection?.kind === 'node') void this.#selectNumber(selection.node.number);
      else this.#showEnd();
    },
    foldAll: (folded) => this.#model.foldAll(folded),
    showAllChanges: () => this.#compare({ kind: 'session' }),
    focusList: () => this.#focusList(),
  };

  #take(update: Update): void {
    this.#model.take(update, this.list?.following ?? true);
    if (update.type !== 'reset') return;
    this.#showEnd();
    // What had the focus is about to go.
    if (this.matches(':focus-within')) this.#focusList();
  }

  #showEnd(): void {
    this.pickingFor = undefined;
    this.#select();
    this.list?.showEnd();
  }

  #select(selection?: Selection): void {
    clearTimeout(this.#diffTimer);
    if (selection?.id !== this.selection?.id) this.justBefore = true;
    this.selection = selection;
    this.comparison = undefined;
  }

  async #selectNumber(number: number): Promise<void> {
    const node = await this.#model.uncover(number);
    if (!node) return;
    this.#select({ id: nodeId(number), kind: 'node', node });
    this.list?.showSelected();
  }

  #compare(range: Comparison): void {
    this.comparison = range;
    this.#focusList();
    void this.#openComparison(range);
  }

  async #openComparison(range: Comparison): Promise<void> {
    if ((await this.#filesToOpen(range)).length > 0) await attempt(host.openDiff({ range }));
  }

  #compareWith(point: Point, row: Row): void {
    this.pickingFor = undefined;
    if (!('node' in row)) return this.#compare({ kind: 'between', from: point });
    const other = { number: row.node.number };
    const [from, to] = other.number < point.number ? [other, point] : [point, other];
    this.#compare({ kind: 'between', from, to });
  }

  async #openDiff(row: Row, stepping = false): Promise<void> {
    if (!('node' in row) || !hasFiles(row.node)) return;
    const range = { kind: row.kind === 'node' ? 'step' : 'outside', number: row.node.number } as const;
    const [first, second] = await this.#filesToOpen(range);
    // The multi-file diff would take the focus and leave a tab behind at every key.
    if (first) await attempt(host.openDiff({ range, path: stepping || !second ? first.path : undefined }));
  }

  /** None if the user has moved on meanwhile. */
  async #filesToOpen(range: Range): Promise<ChangedFile[]> {
    const { selection } = this;
    const files = (await attempt(host.changedFiles(range))) ?? [];
    return selection === this.selection ? files.filter(({ type }) => type !== 'directory') : [];
  }

  #focusList(): void {
    requestAnimationFrame(() => this.list?.focus());
  }

  /** Leaves the innermost of picking, comparing and selecting. */
  #stepOut(): void {
    if (this.pickingFor) this.pickingFor = undefined;
    else if (this.comparison) this.comparison = undefined;
    else this.#select();
    this.#focusList();
  }

  #onKey(event: KeyboardEvent): void {
    if (event.defaultPrevented || isComposing(event)) return;
    if (event.key === 'Escape' && (this.selection || this.comparison)) this.#stepOut();
    else if (event.key === 'F2' && this.details) this.details.startNaming();
    else if (event.key === 'f' && (event.ctrlKey || event.metaKey)) this.toolbar.openSearch();
    else return;
    event.preventDefault();
    event.stopPropagation();
  }

  #subject(): Subject | undefined {
    const { selection, comparison } = this;
    if (comparison) return { kind: 'comparison', range: comparison };
    if (!selection || selection.kind === 'now' || this.pickingFor) return undefined;
    if (selection.kind === 'running') {
      const agent = status.agents.find(({ id }) => id === selection.agent.id);
      return agent && { kind: 'running', agent };
    }
    const node = this.#model.find(selection.node.number) ?? selection.node;
    if (selection.kind === 'outside') return { kind: 'outside', node };
    const before = (node.kind === 'tool' && this.justBefore) || undefined;
    return { kind: 'node', node, point: { number: node.number, before } };
  }

  override render() {
    const model = this.#model;
    const empty = model.all.nodes.length === 0;
    const subject = this.#subject();
    return html`<mulligan-timeline-toolbar
        .listener=${this.#toolbarListener}
        .filter=${model.filter}
        .folded=${model.allFolded}
        .empty=${empty}
      ></mulligan-timeline-toolbar>
      ${this.pickingFor && this.#renderPicking(this.pickingFor)}
      ${
        empty
          ? emptyState(status.needs === 'folder' ? undefined : () => this.toolbar.askForCheckpoint())
          : html`<div class="panes ${this.wide ? 'wide' : ''}">
              ${this.#renderList(subject)} ${this.#renderDetails(subject)}
            </div>`
      }`;
  }

  #renderPicking(from: Point) {
    return html`<div class="bar picking" role="status">
      ${icon('git-compare')}
      <span class="grow">${t('Pick a checkpoint to compare with {0}', pointName(from))}</span>
      <button class="text-button" @click=${this.#stepOut}>${t('Cancel')}</button>
    </div>`;
  }

  #renderList(subject?: Subject) {
    const model = this.#model;
    if (model.rows.length === 0)
      return html`<p class="empty muted" role="status">${t('No checkpoint matches.')}</p>`;
    const target = subject?.kind === 'node' && !status.viewing ? subject : undefined;
    const activity = { idle: '', working: t('Working…'), waiting: t('Waiting for your answer') }[
      status.activity
    ];
    return html`<mulligan-timeline-list
      .listener=${this.#listListener}
      .rows=${model.rows}
      .more=${model.shown.more}
      .selected=${this.selection?.id}
      .reach=${target && reachOf(target.node, target.point, (number) => model.find(number))}
      .cut=${target && (isAhead(target.node, target.point) ? 'above' : 'below')}
      .activity=${activity}
    ></mulligan-timeline-list>`;
  }

  #renderDetails(subject?: Subject) {
    if (subject) {
      return html`<mulligan-timeline-details
        class="details"
        .listener=${this.#detailsListener}
        .subject=${subject}
        .revision=${status.activity === 'working' ? undefined : this.#model.all.nodes}
        .roomy=${this.wide}
        .inAgent=${status.viewing !== null}
      ></mulligan-timeline-details>`;
    }
    if (!this.wide) return nothing;
    return html`<div class="details empty muted">
      <p>${t('Pick a checkpoint to see what it changed and to rewind to it.')}</p>
      <p><small>${t('The arrow keys step through checkpoints while the diff editor follows.')}</small></p>
    </div>`;
  }
}
