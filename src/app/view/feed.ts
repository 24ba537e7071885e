import type { PanelState, Status, Update } from '../../protocol/state.ts';

/** Sends updates to whoever listens. Of the status, only the fields that have changed go out. */
export class Feed {
  readonly #listeners = new Set<(update: Update) => void>();
  readonly #status: () => Status | undefined;
  readonly #sent = new Map<string, string>();
  #isDue = false;

  constructor(status: () => Status | undefined) {
    this.#status = status;
  }

  listen(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  send(update: Update): void {
    if (update.type === 'status') this.#changedFields(update.status);
    for (const listener of this.#listeners) listener(update);
  }

  reset(state: PanelState): void {
    this.#changedFields(state.status);
    this.send({ type: 'reset', state });
  }

  /** Several changes in a row make one update. */
  statusChanged(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      const status = this.#changedFields(this.#status() ?? {});
      if (Object.keys(status).length > 0) this.send({ type: 'status', status });
    });
  }

  #changedFields(status: Partial<Status>): Partial<Status> {
    const changed = Object.entries(status).filter(([field, value]) => {
      const json = JSON.stringify(value);
      return this.#sent.get(field) !== json && this.#sent.set(field, json);
    });
    return Object.fromEntries(changed);
  }
}
