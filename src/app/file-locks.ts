import { untilAborted } from '../platform/abort.ts';

/** Keeps two agents of this process from reading and rewriting one file at the same moment. */
export class FileLocks {
  readonly #last = new Map<string, Promise<void>>();

  /** Waits for those that asked earlier. Gives the function that lets the next one go. */
  async take(paths: readonly string[], signal?: AbortSignal): Promise<() => void> {
    const earlier = Promise.all(paths.flatMap((path) => this.#last.get(path) ?? []));
    const { promise: released, resolve } = Promise.withResolvers<void>();
    for (const path of paths) this.#last.set(path, released);
    const release = () => {
      for (const path of paths) if (this.#last.get(path) === released) this.#last.delete(path);
      resolve();
    };
    try {
      await (signal ? untilAborted(earlier, signal) : earlier);
    } catch (error) {
      // Whoever is next must still wait for those before.
      void earlier.then(release);
      throw error;
    }
    return release;
  }
}
