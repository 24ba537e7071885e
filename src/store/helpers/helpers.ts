import os from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { MB } from '../limits.ts';
import type { Watched } from '../scan/stamps.ts';
import type { HelperRequest } from './helper.worker.ts';
import { runTask, type Job, type Result, type Task } from './tasks.ts';

/** More threads than this gain little, and each costs memory. */
const MAX_HELPERS = 3;
const BATCH = { files: 64, bytes: MB };
/** Starting a thread takes as long as reading this much. */
const WORTH_SHARING = { files: 500, bytes: 16 * MB };
/** Larger files stay on the store's thread, so that only one is in memory at a time. */
const LARGEST_SENT = 3 * MB;
/** Batches sent ahead, so that a helper has work while the store's thread is writing. Unpacked ones are large. */
const BATCHES_AHEAD = { read: 40, unpack: 8 };

interface Helper {
  worker: Worker;
  /** Each is given its results, or nothing if the helper died. */
  waiting: ((results?: unknown[]) => void)[];
}

/** The jobs for some files, and what the store's thread does with their results. */
interface Batch<Name extends Task> {
  jobs: Job<Name>[];
  absorb(results: Result<Name>[]): void;
}

/** Threads that share sweeps and tasks with the store's own. All that they do, it can do without them. */
export class Helpers {
  #helpers?: Set<Helper>;

  start(): Set<Helper> {
    const count = Math.min(os.availableParallelism() - 1, MAX_HELPERS);
    return (this.#helpers ??= new Set(Array.from({ length: count }, () => this.#spawn())));
  }

  /** Lets them get ready, if there will be enough to read. */
  expect(files: number): void {
    if (files >= WORTH_SHARING.files) this.start();
  }

  #spawn(): Helper {
    const worker = new Worker(new URL('./helper.worker.ts', import.meta.url), {
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 512 },
    });
    const helper: Helper = { worker, waiting: [] };
    const retire = () => {
      this.#helpers?.delete(helper);
      for (const settle of helper.waiting.splice(0)) settle();
    };
    worker.on('message', (results: unknown[]) => helper.waiting.shift()?.(results));
    worker.on('error', retire).on('exit', retire);
    return helper;
  }

  sweep(board: Int32Array, updates: (Watched | number)[]): void {
    const helpers = [...this.start()];
    for (const [index, { worker }] of helpers.entries()) {
      const share = (index + 1) / (helpers.length + 1);
      worker.postMessage({ board, share, updates } satisfies HelperRequest);
    }
  }

  /** Runs `task` for all of `files`, a batch at a time and in any order. Nothing is absorbed after a failure. */
  async share<Name extends Task, File extends { size: number }>(
    task: Name,
    files: File[],
    prepare: (files: File[]) => Batch<Name>,
  ): Promise<void> {
    const bytes = files.reduce((sum, file) => sum + file.size, 0);
    const shared =
      files.length >= WORTH_SHARING.files || (files.length > BATCH.files && bytes >= WORTH_SHARING.bytes);
    const sent: Promise<void>[] = [];
    const arrived: [Batch<Name>, Result<Name>[]][] = [];
    const absorb = () => arrived.splice(0).forEach(([batch, results]) => batch.absorb(results));
    const groups = [...inGroups(files)];
    for (const [index, group] of groups.entries()) {
      if (index > 0) await setImmediate();
      absorb();
      const batch = prepare(group);
      const sendable = shared && batch.jobs.length > 0 && group.every((file) => file.size <= LARGEST_SENT);
      const remote = sendable && this.#send(task, batch.jobs, groups.length - index - 1);
      if (remote) sent.push(remote.then((results) => void arrived.push([batch, results])));
      else batch.absorb(await runTask(task, batch.jobs));
    }
    for (const batch of sent) await batch.then(absorb);
  }

  /** Nothing if every helper has enough to do. Towards the end that is less, so that all threads finish together. */
  #send<Name extends Task>(task: Name, jobs: Job<Name>[], batchesLeft: number) {
    const [helper] = [...this.start()].toSorted((a, b) => a.waiting.length - b.waiting.length);
    if (!helper || helper.waiting.length >= Math.min(BATCHES_AHEAD[task], batchesLeft / 2)) return undefined;
    helper.worker.postMessage({ task, jobs } satisfies HelperRequest);
    return new Promise<Result<Name>[]>((resolve) =>
      helper.waiting.push((results) =>
        resolve((results as Result<Name>[] | undefined) ?? runTask(task, jobs)),
      ),
    );
  }

  async close(): Promise<void> {
    const helpers = [...(this.#helpers ?? [])];
    // What a cancelled scan left with them is not to be done over.
    for (const { waiting } of helpers) waiting.length = 0;
    await Promise.all(helpers.map(({ worker }) => worker.terminate()));
  }
}

function* inGroups<File extends { size: number }>(files: File[]): Generator<File[]> {
  let start = 0;
  let bytes = 0;
  for (const [index, file] of files.entries()) {
    bytes += file.size;
    if (index + 1 - start >= BATCH.files || bytes >= BATCH.bytes || index + 1 === files.length) {
      yield files.slice(start, index + 1);
      start = index + 1;
      bytes = 0;
    }
  }
}
