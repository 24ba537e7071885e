// All that the store does happens here, off the caller's thread.
import { parentPort } from 'node:worker_threads';
import { createBirpc } from 'birpc';
import type {
  ApplyRequest,
  ChangeQuery,
  Ownership,
  RestoreRequest,
  ScanProgress,
  Side,
  StepRef,
  StepScope,
  Limits,
  Store,
} from './api.ts';
import {
  beginStep,
  captureNothing,
  captureWorkspace,
  endStep,
  hasSnapshot,
  noteEditorSave,
} from './capture.ts';
import { blame, history } from './blame.ts';
import { Engine, type StoreOptions } from './engine.ts';
import { withLimits } from './limits.ts';
import { clear, pruneNow, pruneWhenDue, relink, status, verify } from './maintenance.ts';
import { unpackPair } from './packing.ts';
import { problemOf, StoreProblem, type Problem } from './problems.ts';
import { changes, changesAcross } from './queries.ts';
import { forget, retain } from './retention.ts';

const PROGRESS_EVERY_MS = 100;

let opened: Engine | undefined;
const scans = new Map<number, AbortController>();

function engine(): Engine {
  if (!opened) throw new Error('The store is not open.');
  return opened;
}

async function scan(id: number, reports: boolean) {
  const controller = new AbortController();
  const { signal } = controller;
  scans.set(id, controller);
  let reportedAt = 0;
  const onProgress = (progress: ScanProgress) => {
    if (
      !reports ||
      ((progress.files === 0 || progress.files < progress.totalFiles) &&
        Date.now() - reportedAt < PROGRESS_EVERY_MS)
    )
      return;
    reportedAt = Date.now();
    void caller.progress(id, progress);
  };
  try {
    return await engine().exclusively((parts) => captureWorkspace(parts, { signal, onProgress }), signal);
  } finally {
    scans.delete(id);
  }
}

function read(hash: string): Uint8Array {
  const { contents, db } = engine().parts;
  const draft = engine().restores.draft(hash);
  const bytes = draft ? new Uint8Array(draft) : unpackPair([], contents.chain(hash)).after;
  if (!bytes)
    throw new StoreProblem(
      contents.has(hash) ? { code: 'damaged', directory: db.directory } : { code: 'pruned' },
    );
  return bytes;
}

async function close(): Promise<void> {
  // A first snapshot can take minutes, and the next one reuses what it has stored.
  if (scans.size > 0 && !hasSnapshot(engine().parts))
    for (const controller of scans.values()) controller.abort();
  await engine().close();
}

const functions = {
  open: async (options: StoreOptions) => void (opened = await Engine.open(options)),
  close,
  scan,
  setLimits: (limits: Partial<Limits>) =>
    engine().exclusively(({ db }) => db.updateMeta({ limits: withLimits(db.meta.limits, limits) })),
  cancelScan: (id: number) => scans.get(id)?.abort(),
  current: () => engine().inTurn(captureNothing),
  beginStep: (step: StepRef, scope: StepScope) =>
    engine().exclusively((parts) => beginStep(parts, step, scope)),
  detachStep: (step: StepRef) => engine().inTurn(({ steps }) => steps.detach(step)),
  endStep(step: StepRef, end: Parameters<Store['endStep']>[1]) {
    const capture = engine().exclusively((parts) => endStep(parts, step, end));
    // Even if that fails, the step must not be credited with whatever happens later.
    const stopped = engine().inTurn(({ steps }) => steps.stop(step));
    return Promise.all([capture, stopped]).then(([result]) => result);
  },
  noteEditorSave: (file: string) => engine().exclusively((parts) => noteEditorSave(parts, file)),

  changes: (query: ChangeQuery) => engine().exclusively((parts) => changes(parts, query)),
  changesAcross: (from: Side, to: Side | 'now', paths?: string[]) =>
    engine().exclusively((parts) => changesAcross(parts, from, to, paths)),
  read,
  history: (file: string) => engine().inTurn((parts) => history(parts, file)),
  blame: (file: string, unsaved?: Uint8Array) => engine().exclusively((parts) => blame(parts, file, unsaved)),

  planRestore: (request: RestoreRequest) => engine().exclusively(() => engine().restores.plan(request)),
  applyRestore: (request: ApplyRequest) => engine().exclusively(() => engine().restores.apply(request)),
  discardPlan: (planId: string) => engine().inTurn(() => engine().restores.discard(planId)),
  takeRecovered: (sessionId: string) => engine().takeRecovered(sessionId),

  retain: (checkpoint: Parameters<Store['retain']>[0]) =>
    engine().inTurn((parts) => retain(parts, checkpoint)),
  pruned: (sessionId: string) =>
    engine().parts.db.column<number>(
      'SELECT number FROM checkpoints WHERE session = ? AND pruned',
      sessionId,
    ),
  oldestPosition: () => engine().parts.db.meta.floor,
  hold: (sessionId: string) => engine().hold(sessionId),
  release: (sessionId: string) => engine().release(sessionId),
  forget: (sessionId: string, heirs: string[]) =>
    engine().exclusively((parts) => forget(parts, sessionId, heirs)),

  exportHistory: (own: Ownership) =>
    engine().exclusively(async (parts) => (await import('./transfer.ts')).exportHistory(parts, own)),
  privateAmong: (own: Ownership, paths: string[]) =>
    engine().exclusively(async (parts) => (await import('./privacy.ts')).privateAmong(parts, own, paths)),
  privateVersions: (own: Ownership) =>
    engine().exclusively(async (parts) => (await import('./privacy.ts')).privateVersions(parts, own)),
  importHistory: (importId: string, sessionId: string, bundle: Uint8Array) =>
    engine().exclusively(async (parts) =>
      (await import('./transfer.ts')).importHistory(parts, importId, sessionId, bundle),
    ),

  status,
  pruneNow,
  pruneWhenDue,
  verify,
  clear,
  relink,
};

export type WorkerFunctions = typeof functions;

export interface CallerFunctions {
  progress(scanId: number, progress: ScanProgress): void;
}

/** Cloning an error for another thread keeps its `cause`, but neither its class nor its other fields. */
export interface ProblemCause {
  problem: Problem;
}

const caller = createBirpc<CallerFunctions, WorkerFunctions>(functions, {
  // Bytes that are returned are the caller's from then on.
  post: (message: { r?: unknown }) =>
    parentPort?.postMessage(
      message,
      message.r instanceof Uint8Array ? [message.r.buffer as ArrayBuffer] : [],
    ),
  on: (listener) => parentPort?.on('message', listener),
  eventNames: ['progress'],
  resolver:
    (_name, call) =>
    async (...args: unknown[]) => {
      try {
        return await call(...args);
      } catch (error) {
        const problem = problemOf(error, opened?.parts.db.directory ?? directoryIn(args[0]));
        throw problem ? new Error(problem.code, { cause: { problem } satisfies ProblemCause }) : error;
      }
    },
});

/** Until a store is open, every call names one in its first argument. */
function directoryIn(argument: unknown): string {
  return typeof argument === 'string' ? argument : (argument as StoreOptions).directory;
}
