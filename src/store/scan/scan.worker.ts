import { parentPort } from 'node:worker_threads';
import { readBatch, type ReadJob } from './read.ts';
import { sweep, type Watched } from './stamps.ts';

/** An update is a folder's new listing, or the id of one that has gone. */
export type HelperRequest = { board: Int32Array; updates: (Watched | number)[] } | { jobs: ReadJob[] };

const folders = new Map<number, Watched>();
let reading = Promise.resolve();

parentPort?.on('message', (request: HelperRequest) => {
  if ('jobs' in request) {
    reading = reading.then(async () => {
      const results = await readBatch(request.jobs);
      parentPort?.postMessage(
        results,
        results.flatMap(({ packed }) => (packed ? [packed.data.buffer as ArrayBuffer] : [])),
      );
    });
    return;
  }
  for (const update of request.updates) {
    if (typeof update === 'number') folders.delete(update);
    else folders.set(update.id, update);
  }
  sweep(request.board, folders);
});
