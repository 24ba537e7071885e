import type { TimelineNode } from '../protocol/timeline.ts';
import type { Files, RecordOf } from './records.ts';

export interface Checkpoint {
  number: number;
  entry: RecordOf<'prompt' | 'result' | 'manual' | 'rewind'>;
  /** The checkpoint before it on its branch, and the prompt checkpoint of its turn. */
  parent: number | null;
  turn: number | null;
  /** Absent until its scan has ended. */
  files?: Files;
  name?: string;
  bisect?: TimelineNode['bisect'];
  /** What its reply cost or, for a prompt, its whole turn. */
  cost?: number | null;
}

/** What its notes say of its files is put together when it is asked for, as they may not have been parsed yet. */
export class LoggedCheckpoint implements Checkpoint {
  readonly number: number;
  readonly entry: Checkpoint['entry'];
  readonly parent: number | null;
  readonly turn: number | null;
  name?: string;
  bisect?: Checkpoint['bisect'];
  cost?: number | null;
  #files?: Files;
  #unread?: RecordOf<'checkpoint'>[];

  constructor(number: number, entry: Checkpoint['entry'], previous: Checkpoint | undefined) {
    this.number = number;
    this.entry = entry;
    this.parent = previous?.number ?? null;
    this.turn = entry.type === 'prompt' ? number : (previous?.turn ?? null);
  }

  get files(): Files | undefined {
    for (const { files } of this.#unread ?? []) if (files) this.#files = { ...this.#files, ...files };
    this.#unread = undefined;
    return this.#files;
  }

  set files(files: Files) {
    this.#files = files;
    this.#unread = undefined;
  }

  apply(note: RecordOf<'checkpoint'>): void {
    const { name, bisect } = note;
    if (name !== undefined) this.name = name || undefined;
    if (bisect !== undefined) this.bisect = bisect ?? undefined;
    if (this.#unread) this.#unread.push(note);
    else this.#unread = [note];
  }
}
