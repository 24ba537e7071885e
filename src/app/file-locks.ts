/** Keeps two agents of this process from reading and rewriting one file at the same moment. */
export class FileLocks {
  readonly #last = new Map<string, Promise<void>>();

  /** Waits for those that asked earlier. Gives the function that lets the next one go. */
  async take(paths: readonly string[]): Promise<() => void> {
    const earlier = paths.flatMap((path) => this.#last.get(path) ?? []);
    const { promise: released, resolve } = Promise.withResolvers<void>();
    for (const path of paths) this.#last.set(path, released);
    await Promise.all(earlier);
    return () => {
      for (const path of paths) if (this.#last.get(path) === released) this.#last.delete(path);
      resolve();
    };
  }
}
