// File and folder names for @-completion. The list lives in a worker, so a keystroke never holds up the host.
import { Worker } from 'node:worker_threads';
import { createBirpc, type BirpcReturn } from 'birpc';
import type { PathList, PathMatch } from './path-list.ts';

/** A workspace up to this size is listed again within a keystroke. A larger one catches up in the background. */
const QUICK_TO_LIST = 5_000;
/** File events can be missed, so no list is trusted for longer. */
const MAX_AGE_MS = 30_000;
const IDLE_MS = 10 * 60_000;

interface Running {
  worker: Worker;
  list: BirpcReturn<Pick<PathList, 'refresh' | 'search'>, object>;
  idle: NodeJS.Timeout;
  size: number;
  listedAt: number;
  listing?: Promise<void>;
}

export class FileIndex {
  readonly #roots: readonly string[];
  #running: Running | undefined;

  constructor(roots: readonly string[]) {
    this.#roots = roots;
  }

  async search(query: string): Promise<PathMatch[]> {
    const running = (this.#running ??= this.#start());
    running.idle.refresh();
    if (Date.now() - running.listedAt > MAX_AGE_MS) running.listing ??= this.#refresh(running);
    if (running.size <= QUICK_TO_LIST) await running.listing;
    return running.list.search(query);
  }

  /** A file was made or deleted. Costs nothing until the next search. */
  invalidate(): void {
    if (this.#running) this.#running.listedAt = 0;
  }

  dispose(): void {
    if (this.#running) this.#stop(this.#running);
  }

  #start(): Running {
    const worker = new Worker(new URL('./mentions.worker.ts', import.meta.url), {
      workerData: this.#roots,
      resourceLimits: { maxYoungGenerationSizeMb: 8 },
    });
    const running: Running = {
      worker,
      list: createBirpc(
        {},
        {
          post: (message) => worker.postMessage(message),
          on: (receive) => worker.on('message', receive),
          timeout: -1,
        },
      ),
      idle: setTimeout(() => this.#stop(running), IDLE_MS).unref(),
      size: 0,
      listedAt: 0,
    };
    worker.on('error', (error) => this.#stop(running, error));
    return running;
  }

  #refresh(running: Running): Promise<void> {
    running.listedAt = Date.now();
    const listing = running.list.refresh().then((size) => {
      running.size = size;
      running.listing = undefined;
    });
    // The next search starts afresh, and fails in front of the user if the cause is still there.
    listing.catch(() => this.#stop(running));
    return listing;
  }

  #stop(running: Running, cause?: Error): void {
    if (this.#running === running) this.#running = undefined;
    clearTimeout(running.idle);
    running.list.$close(cause);
    void running.worker.terminate();
  }
}
