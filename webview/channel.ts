import type { ReactiveControllerHost } from 'lit';

/** Carries values between parts of the panel that do not know each other. */
export class Channel<T> {
  readonly #listeners = new Set<(value: T) => void>();

  send(value: T): void {
    for (const listener of this.#listeners) listener(value);
  }

  /** Returns the function that unsubscribes. */
  listen(listener: (value: T) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Listens while the element is in the page. Call it in the constructor. */
  follow(element: ReactiveControllerHost, listener: (value: T) => void): void {
    element.addController({
      hostConnected: () => this.#listeners.add(listener),
      hostDisconnected: () => this.#listeners.delete(listener),
    });
  }
}
