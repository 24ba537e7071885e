import { randomUUID } from 'node:crypto';
import { untilAborted } from '../../platform/abort.ts';
import type { Ask, Reply } from '../../protocol/interaction.ts';
import type { Status } from '../../protocol/state.ts';

/** Questions that wait for the user, shown one at a time. They live here, so they outlast a reload of the panel. */
export class Asks {
  readonly #waiting = new Map<string, { ask: Ask; from?: string; answer(reply: Reply): void }>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get current(): Status['ask'] {
    for (const [id, { ask, from }] of this.#waiting) return { id, ask, from };
    return null;
  }

  /** Rejects when the signal comes first. */
  async ask(ask: Ask, signal: AbortSignal, from?: string): Promise<Reply> {
    const id = randomUUID();
    const reply = new Promise<Reply>((answer) => this.#waiting.set(id, { ask, from, answer }));
    this.#onChange();
    try {
      return await untilAborted(reply, signal);
    } finally {
      this.#waiting.delete(id);
      this.#onChange();
    }
  }

  answer(id: string, reply: Reply): void {
    this.#waiting.get(id)?.answer(reply);
  }
}
