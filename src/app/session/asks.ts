import { randomUUID } from 'node:crypto';
import { untilAborted } from '../../platform/abort.ts';
import type { Ask, Reply } from '../../protocol/interaction.ts';

/** Questions that wait for the user, shown one at a time. They live here, so they outlast a reload of the panel. */
export class Asks {
  readonly #waiting = new Map<string, { ask: Ask; answer(reply: Reply): void }>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  get current(): { id: string; ask: Ask } | null {
    for (const [id, { ask }] of this.#waiting) return { id, ask };
    return null;
  }

  /** Rejects when the signal comes first. */
  async ask(ask: Ask, signal: AbortSignal): Promise<Reply> {
    const id = randomUUID();
    const reply = new Promise<Reply>((answer) => this.#waiting.set(id, { ask, answer }));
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
