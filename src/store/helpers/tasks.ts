// Work that needs no database, so that any thread can do it.
import { unpackPair, type Chain, type UnpackedPair } from '../packing.ts';
import { readBatch, type ReadJob, type ReadResult } from '../scan/read.ts';

interface Signatures {
  read: { job: ReadJob; result: ReadResult };
  unpack: { job: [before: Chain, after: Chain]; result: UnpackedPair };
}

export type Task = keyof Signatures;
export type Job<Name extends Task> = Signatures[Name]['job'];
export type Result<Name extends Task> = Signatures[Name]['result'];

const TASKS: { [Name in Task]: (jobs: Job<Name>[]) => Promise<Result<Name>[]> } = {
  read: readBatch,
  unpack: async (jobs) => jobs.map(([before, after]) => unpackPair(before, after)),
};

export function runTask<Name extends Task>(task: Name, jobs: Job<Name>[]): Promise<Result<Name>[]> {
  return TASKS[task](jobs);
}
