import { parentPort } from 'node:worker_threads';
import { sweep, type Watched } from '../scan/stamps.ts';
import type { Job, Result, Task } from './tasks.ts';

/** An update is a folder's new listing, or the id of one that has gone. */
export type HelperRequest =
  { board: Int32Array; share: number; updates: (Watched | number)[] } | { task: Task; jobs: Job<Task>[] };

const folders = new Map<number, Watched>();
let working = Promise.resolve();

function movableBuffer(result: Result<Task>): ArrayBuffer[] {
  const bytes = 'state' in result ? result.packed?.data : result.after;
  return bytes ? [bytes.buffer as ArrayBuffer] : [];
}

parentPort?.on('message', (request: HelperRequest) => {
  if ('task' in request) {
    working = working.then(async () => {
      // A helper that only sweeps starts sooner without it.
      const { runTask } = await import('./tasks.ts');
      const results = await runTask(request.task, request.jobs);
      parentPort?.postMessage(results, results.flatMap(movableBuffer));
    });
    return;
  }
  for (const update of request.updates) {
    if (typeof update === 'number') folders.delete(update);
    else folders.set(update.id, update);
  }
  sweep(request.board, folders, request.share);
});
