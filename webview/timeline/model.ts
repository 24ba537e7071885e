// What the timeline shows, kept in step with the host: the loaded checkpoints, the search and the folded turns.
import type { ReactiveControllerHost } from 'lit';
import type { Update } from '../../src/protocol/state.ts';
import type { TimelineFilter, TimelineNode, TimelinePage } from '../../src/protocol/timeline.ts';
import { attempt, host } from '../host.ts';
import { status } from '../state.ts';
import { Pages } from './pages.ts';
import { foldsAway, graphRows, matchRows, type Row } from './rows.ts';

const SEARCH_DELAY_MS = 150;
const KEPT_WHILE_FOLLOWING = 300;

function pagesOf(first: TimelinePage, filter?: TimelineFilter): Pages {
  return new Pages(first, (before) => attempt(host.findNodes({ before, filter })));
}

export class TimelineModel {
  all = pagesOf({ nodes: [], more: false });
  /** Present while the search is open. */
  filter?: TimelineFilter;
  /** Present once a filter that asks for something has been answered. */
  matches?: Pages;
  allFolded = false;

  readonly #element: ReactiveControllerHost;
  /** The turns that differ from `allFolded`. */
  readonly #exceptions = new Set<number>();
  #rows?: Row[];
  #searchTimer?: number;

  constructor(element: ReactiveControllerHost) {
    this.#element = element;
  }

  get shown(): Pages {
    return this.matches ?? this.all;
  }

  get rows(): Row[] {
    this.#rows ??= this.matches
      ? matchRows(this.matches.nodes)
      : graphRows(
          this.all.nodes,
          { head: status.head, agents: status.viewing ? [] : status.agents },
          (turn) => this.allFolded !== this.#exceptions.has(turn),
        );
    return this.#rows;
  }

  find(number: number): TimelineNode | undefined {
    return this.all.find(number) ?? this.matches?.find(number);
  }

  /** While the user is `following` the newest rows, old ones are let go, so a long run costs no more than a short one. */
  take(update: Update, following: boolean): void {
    if (update.type === 'reset') {
      this.all = pagesOf(update.state.timeline);
      this.#exceptions.clear();
      this.search();
    } else if (update.type === 'node') {
      if (following && (this.#rows?.length ?? Infinity) > 2 * KEPT_WHILE_FOLLOWING) {
        this.all.keepNewest(KEPT_WHILE_FOLLOWING);
      }
      this.all.take(update.node);
      if (this.matches?.find(update.node.number)) this.matches.take(update.node);
      else if (this.matches) void this.#lookForNewMatches(this.matches);
      this.#changed();
    } else if (update.type === 'status' && ('head' in update.status || 'agents' in update.status)) {
      this.#changed();
    }
  }

  search(filter?: TimelineFilter): void {
    this.filter = filter;
    clearTimeout(this.#searchTimer);
    if (filter && Object.values(filter).some(Boolean)) {
      this.#searchTimer = setTimeout(() => void this.#runSearch(filter), SEARCH_DELAY_MS);
    } else {
      this.matches = undefined;
    }
    this.#changed();
  }

  fold(turn: number, folded: boolean): void {
    if (folded === this.allFolded) this.#exceptions.delete(turn);
    else this.#exceptions.add(turn);
    this.#changed();
  }

  foldAll(folded: boolean): void {
    this.allFolded = folded;
    this.#exceptions.clear();
    this.#changed();
  }

  async loadEarlier(): Promise<void> {
    const { shown } = this;
    const { nodes } = shown;
    await shown.loadEarlier();
    if (shown.nodes !== nodes) this.#changed();
  }

  /** Pages back, unfolds and leaves the search, as far as is needed to give this checkpoint a row. */
  async uncover(number: number): Promise<TimelineNode | undefined> {
    if (this.matches && !this.matches.find(number)) this.search();
    await this.shown.loadBackTo(number);
    const node = this.find(number);
    if (node && node.turn !== null && foldsAway(node)) this.fold(node.turn, false);
    this.#changed();
    return node;
  }

  async #runSearch(filter: TimelineFilter): Promise<void> {
    const page = await attempt(host.findNodes({ filter }));
    if (!page || filter !== this.filter) return;
    this.matches = pagesOf(page, filter);
    this.#changed();
  }

  async #lookForNewMatches(matches: Pages): Promise<void> {
    const { filter } = this;
    const page = await attempt(host.findNodes({ filter }));
    if (!page || filter !== this.filter) return;
    for (const node of page.nodes) matches.take(node);
    this.#changed();
  }

  #changed(): void {
    this.#rows = undefined;
    this.#element.requestUpdate();
  }
}
