import { attempt, host } from '../host.ts';

/** Steps through earlier prompts. It starts only from an empty box, so it never replaces what was typed. */
export class PromptHistory {
  /** Newest first. */
  #prompts: string[] = [];
  #index = -1;

  /** Whether `text` is an earlier prompt that has been recalled and not edited. */
  showing(text: string): boolean {
    return this.#prompts[this.#index] === text;
  }

  async older(text: string): Promise<string> {
    if (!this.showing(text)) {
      this.#prompts = (await attempt(host.promptHistory())) ?? [];
      this.#index = -1;
    }
    this.#index = Math.min(this.#index + 1, this.#prompts.length - 1);
    return this.#prompts[this.#index] ?? text;
  }

  newer(): string {
    return this.#prompts[--this.#index] ?? '';
  }
}
