// The checkpoints that the panel holds: the newest ones, reaching back as far as has been asked for.
import type { TimelineNode, TimelinePage } from '../../src/protocol/timeline.ts';

type FetchPage = (before: number) => Promise<TimelinePage | undefined>;

export class Pages {
  /** Oldest first, and a new array after every change. */
  nodes: readonly TimelineNode[];
  more: boolean;
  readonly #fetch: FetchPage;
  #loading?: Promise<boolean>;

  constructor({ nodes, more }: TimelinePage, fetch: FetchPage) {
    this.nodes = nodes;
    this.more = more;
    this.#fetch = fetch;
  }

  find(number: number): TimelineNode | undefined {
    return this.nodes[this.#indexOf(number)];
  }

  /** Appends a new node or replaces a loaded one. */
  take(node: TimelineNode): void {
    const index = this.#indexOf(node.number);
    if (index >= 0) this.nodes = this.nodes.with(index, node);
    else if (node.number > (this.nodes.at(-1)?.number ?? -1)) this.nodes = [...this.nodes, node];
  }

  /** Resolves to whether it is worth asking again. */
  loadEarlier(): Promise<boolean> {
    this.#loading ??= this.#load().finally(() => (this.#loading = undefined));
    return this.#loading;
  }

  async loadBackTo(number: number): Promise<void> {
    while (number < (this.nodes[0]?.number ?? 0) && (await this.loadEarlier()));
  }

  /** Lets go of all but the newest; they are fetched again if wanted. */
  keepNewest(count: number): void {
    if (this.nodes.length <= count) return;
    this.nodes = this.nodes.slice(-count);
    this.more = true;
  }

  async #load(): Promise<boolean> {
    const before = this.nodes[0]?.number;
    if (!this.more || before === undefined) return false;
    const page = await this.#fetch(before);
    if (!page) return false;
    // If nodes were let go meanwhile, this page would leave a gap.
    if (this.nodes[0]?.number === before) {
      this.nodes = [...page.nodes, ...this.nodes];
      this.more = page.more;
    }
    return this.more;
  }

  #indexOf(number: number): number {
    let [low, high] = [0, this.nodes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.nodes[middle]!.number < number) low = middle + 1;
      else high = middle;
    }
    return this.nodes[low]?.number === number ? low : -1;
  }
}
