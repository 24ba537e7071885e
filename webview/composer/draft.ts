// The message being written.
import type { ReactiveControllerHost } from 'lit';
import type { Attachment, Draft } from '../../src/protocol/chat.ts';
import { loadDraft, saveDraft } from './saved-draft.ts';

export class DraftStore {
  text: string;
  attachments: Attachment[];
  readonly #element: ReactiveControllerHost;

  constructor(element: ReactiveControllerHost) {
    this.#element = element;
    ({ text: this.text, attachments: this.attachments } = loadDraft());
  }

  get empty(): boolean {
    return this.text.trim() === '' && this.attachments.length === 0;
  }

  set({ text = this.text, attachments = this.attachments }: Partial<Draft>): void {
    [this.text, this.attachments] = [text, attachments];
    this.#element.requestUpdate();
    saveDraft({ text, attachments });
  }

  /** Adds to what is there, leaving out what is there already. */
  add({ text = '', attachments = [] }: Partial<Draft>): void {
    const typed = this.text.trim();
    const known = new Set(this.attachments.map((attachment) => JSON.stringify(attachment)));
    const joined = typed === '' ? text : `${this.text.trimEnd()}\n\n${text}`;
    this.set({
      text: text === '' || text.trim() === typed ? this.text : joined,
      attachments: [...this.attachments, ...attachments.filter((each) => !known.has(JSON.stringify(each)))],
    });
  }

  /** Takes out what was sent or removed, and keeps whatever was added meanwhile. */
  remove({ text = '', attachments = [] }: Partial<Draft>): void {
    this.set({
      text: text && this.text.startsWith(text) ? this.text.slice(text.length).trimStart() : this.text,
      attachments: this.attachments.filter((attachment) => !attachments.includes(attachment)),
    });
  }
}
