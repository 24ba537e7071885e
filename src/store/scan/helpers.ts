import os from 'node:os';
import { Worker } from 'node:worker_threads';
import { readBatch, type ReadJob, type ReadResult } from './read.ts';
import type { HelperRequest } from './scan.worker.ts';
import type { Watched } from './stamps.ts';

/** More threads than this gain little, and each costs memory. */
const MAX_HELPERS = 3;
/** Batches sent ahead, so that a helper has work while the store's thread is writing. */
const BATCHES_AHEAD = 8;

interface Helper {
  worker: Worker;
  /** Each is given its results, or nothing if the helper died. */
  waiting: ((results?: ReadResult[]) => void)[];
}

/** Threads that share sweeping and reading with the store's own. All that they do, it can do without them. */
export class Helpers {
  #helpers?: Set<Helper>;

  start(): Set<Helper> {
    const count = Math.min(os.availableParallelism() - 1, MAX_HELPERS);
    return (this.#helpers ??= new Set(Array.from({ length: count }, () => this.#spawn())));
  }

  #spawn(): Helper {
    const worker = new Worker(new URL('./scan.worker.ts', import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 512 },
    });
    const helper: Helper = { worker, waiting: [] };
    const retire = () => {
      this.#helpers?.delete(helper);
      for (const settle of helper.waiting.splice(0)) settle();
    };
    worker.on('message', (results: ReadResult[]) => helper.waiting.shift()?.(results));
    worker.on('error', retire).on('exit', retire);
    return helper;
  }

  sweep(board: Int32Array, updates: (Watched | number)[]): void {
    for (const { worker } of this.start()) worker.postMessage({ board, updates } satisfies HelperRequest);
  }

  /** Nothing if every helper has enough to do. Towards the end that is less, so that all threads finish together. */
  read(jobs: ReadJob[], batchesLeft: number): Promise<ReadResult[]> | undefined {
    const [helper] = [...this.start()].toSorted((a, b) => a.waiting.length - b.waiting.length);
    if (!helper || helper.waiting.length >= Math.min(BATCHES_AHEAD, batchesLeft / 2)) return undefined;
    helper.worker.postMessage({ jobs } satisfies HelperRequest);
    return new Promise((resolve) => helper.waiting.push((results) => resolve(results ?? readBatch(jobs))));
  }

  async close(): Promise<void> {
    await Promise.all([...(this.#helpers ?? [])].map(({ worker }) => worker.terminate()));
  }
}
