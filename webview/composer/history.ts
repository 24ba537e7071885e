import { attempt, host } from '../host.ts';

/** Steps through earlier prompts, and back to what was being typed. */
export class PromptHistory {
  /** The typed text, then the prompts, newest first. */
  #entries: string[] = [];
  #index = 0;

  /** Whether `text` is an earlier prompt that has been recalled and not edited. */
  showing(text: string): boolean {
    return this.#index > 0 && this.#entries[this.#index] === text;
  }

  async older(text: string): Promise<string> {
    if (!this.showing(text)) {
      this.#entries = [text, ...((await attempt(host.promptHistory())) ?? [])];
      this.#index = 0;
    }
    this.#index = Math.min(this.#index + 1, this.#entries.length - 1);
    return this.#entries[this.#index] ?? text;
  }

  newer(): string {
    return this.#entries[--this.#index] ?? '';
  }
}
