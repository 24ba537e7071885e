import { Worker } from 'node:worker_threads';
import { t } from '@vscode/l10n';
import { createBirpc, type BirpcReturn } from 'birpc';
import { messageOf, UserError } from '../platform/errors.ts';
import type { CallerFunctions, ProblemCause, WorkerFunctions } from './store.worker.ts';
import { describeProblem } from './wording.ts';

type Remote = BirpcReturn<WorkerFunctions, CallerFunctions>;

/** The caller's end of a store worker. It keeps the process alive only while a call is under way. */
export class StoreThread {
  readonly #worker: Worker;
  readonly #remote: Remote;
  #calls = 0;
  #ended?: Error;

  constructor(progress: CallerFunctions['progress'] = () => undefined) {
    this.#worker = new Worker(new URL('./store.worker.ts', import.meta.url), {
      // Node still calls its SQLite experimental.
      execArgv: ['--no-warnings'],
      // Under a limit, V8 collects sooner rather than growing.
      resourceLimits: { maxYoungGenerationSizeMb: 12, maxOldGenerationSizeMb: 1024 },
    });
    this.#remote = createBirpc<WorkerFunctions, CallerFunctions>(
      { progress },
      {
        post: (message) => this.#worker.postMessage(message),
        on: (listener) => this.#worker.on('message', listener),
        timeout: -1,
      },
    );
    const stopped = (cause: unknown) =>
      this.#end(
        new UserError(t('The file history stopped working: {0}. Reopen the workspace.', messageOf(cause))),
      );
    this.#worker.on('error', stopped).on('exit', stopped).unref();
  }

  #end(reason: Error): void {
    if (this.#ended) return;
    this.#ended = reason;
    void Promise.all(this.#remote.$rejectPendingCalls(({ reject }) => reject(reason)));
  }

  async call<T>(request: (remote: Remote) => Promise<T>): Promise<T> {
    if (this.#ended) throw this.#ended;
    if (this.#calls++ === 0) this.#worker.ref();
    try {
      return await request(this.#remote);
    } catch (error) {
      const problem = error instanceof Error && (error.cause as Partial<ProblemCause> | undefined)?.problem;
      throw problem ? new UserError(describeProblem(problem)) : error;
    } finally {
      if (--this.#calls === 0 && !this.#ended) this.#worker.unref();
    }
  }

  async stop(reason: Error = new Error('The store is closed.')): Promise<void> {
    this.#end(reason);
    await this.#worker.terminate();
  }
}

/** Runs `work` on a worker of its own. Aborting ends the worker, which is as safe as any kill. */
export async function onThread<T>(
  work: (thread: StoreThread) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const thread = new StoreThread();
  const abort = () => void thread.stop(signal?.reason as Error);
  signal?.addEventListener('abort', abort);
  try {
    return await work(thread);
  } finally {
    signal?.removeEventListener('abort', abort);
    await thread.stop();
  }
}
