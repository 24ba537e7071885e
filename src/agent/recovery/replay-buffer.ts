import { clipMiddle } from '../../text/clip.ts';
import type { Attempt } from './attempt.ts';

export const REPLAY_CAPACITY = 128;
const MAX_OUTPUT_CHARS = 100_000;

/** The last calls of the present branch. It holds nothing that the log does not, and is rebuilt from it. */
export class ReplayBuffer {
  #attempts: Attempt[] = [];

  add(attempt: Attempt): void {
    const fits = attempt.output.length <= MAX_OUTPUT_CHARS;
    this.#attempts.push(
      fits ? attempt : { ...attempt, output: clipMiddle(attempt.output, MAX_OUTPUT_CHARS) },
    );
    if (this.#attempts.length > REPLAY_CAPACITY) this.#attempts.shift();
  }

  /** On resume and after a rewind. */
  rebuild(branch: readonly Attempt[]): void {
    this.#attempts = [];
    for (const attempt of branch.slice(-REPLAY_CAPACITY)) this.add(attempt);
  }

  /** Oldest first. */
  attempts(): Attempt[] {
    return [...this.#attempts];
  }
}
