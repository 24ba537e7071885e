import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import type { TimelineNode } from '../protocol/timeline.ts';
import { addUsage, NO_USAGE, type Usage } from '../protocol/usage.ts';
import { Branch } from './branch.ts';
import {
  type Entry,
  type Files,
  isEntry,
  type LogRecord,
  type NewEntry,
  type Note,
  type Options,
  type RecordOf,
} from './records.ts';
import { ReviewMarks } from './review-marks.ts';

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

/** Everything that a session's records add up to. It is the same whether they are read back or made live. */
export class Conversation {
  header?: RecordOf<'session'>;
  options: Options = {};
  usage = NO_USAGE;
  /** What the calls with a known price have cost. */
  knownCost = 0;
  /** In the order of their numbers. */
  readonly checkpoints: Checkpoint[] = [];
  lastRewind?: Checkpoint;
  readonly begun = new Map<string, RecordOf<'begun'>>();
  readonly held: RecordOf<'held'>[] = [];
  readonly review = new ReviewMarks();
  readonly #entries = new Map<number, Entry>();
  /** For each entry, the newest checkpoint at or before it on its branch. */
  readonly #checkpointAt = new Map<number, Checkpoint | undefined>();
  readonly #byNumber = new Map<number, Checkpoint>();
  readonly #byStep = new Map<string, Checkpoint>();
  readonly #write: (record: LogRecord) => void;
  readonly #listeners = new Set<(record: LogRecord) => void>();
  #head: number | null = null;
  /** Built when it is asked for, so that reading a log with many rewinds stays linear. */
  #branch?: Branch;
  #lastId = 0;
  #lastNumber = 0;

  /** `write` stores a record, and throws if it cannot. */
  constructor(write: (record: LogRecord) => void) {
    this.#write = write;
  }

  get branch(): Branch {
    return (this.#branch ??= this.branchTo(this.#head));
  }

  get nextNumber(): number {
    return this.#lastNumber + 1;
  }

  branchTo(id: number | null): Branch {
    const entries: Entry[] = [];
    for (let entry = this.entry(id); entry; entry = this.entry(entry.parent)) entries.push(entry);
    return new Branch(entries.toReversed());
  }

  entry(id: number | null): Entry | undefined {
    return id === null ? undefined : this.#entries.get(id);
  }

  find(number: number | null | undefined): Checkpoint | undefined {
    return typeof number === 'number' ? this.#byNumber.get(number) : undefined;
  }

  /** Like `find`, for a number that the user gave. */
  checkpoint(number: number): Checkpoint {
    const found = this.find(number);
    if (found) return found;
    const [first, last] = [this.checkpoints[0], this.checkpoints.at(-1)];
    throw new UserError(
      first && last
        ? t('There is no checkpoint {0}. Choose one from {1} to {2}.', number, first.number, last.number)
        : t('There is no checkpoint {0}: this session has none yet. Send a prompt first.', number),
    );
  }

  isInherited(entry: Entry): boolean {
    return entry.id <= (this.header?.agent?.inheritedUpTo ?? 0);
  }

  /** For a subagent's step, the checkpoint of the call that started it. */
  checkpointOfStep(stepId: string): Checkpoint | undefined {
    const cut = stepId.lastIndexOf('/');
    return this.#byStep.get(stepId) ?? (cut === -1 ? undefined : this.checkpointOfStep(stepId.slice(0, cut)));
  }

  /** Hears of each record that this process adds. */
  onRecord(listener: (record: LogRecord) => void): void {
    this.#listeners.add(listener);
  }

  append<Added extends NewEntry>(added: Added): RecordOf<Added['type']> {
    const entry = { ...added, id: this.#lastId + 1, parent: this.#head, time: Date.now() } as Entry;
    this.#add(entry);
    return entry as RecordOf<Added['type']>;
  }

  note(note: Note): void {
    this.#add(note);
  }

  #add(record: LogRecord): void {
    this.#write(record);
    this.apply(record);
    for (const listener of this.#listeners) listener(record);
  }

  apply(record: LogRecord): void {
    if (isEntry(record)) this.#applyEntry(record);
    else this.#applyNote(record);
  }

  #applyEntry(entry: Entry): void {
    if (this.#entries.has(entry.id)) return;
    // When its parent's line is lost, an entry follows whatever came before that.
    if (entry.parent !== null && !this.#entries.has(entry.parent)) entry.parent = this.#head;
    this.#entries.set(entry.id, entry);
    this.#lastId = Math.max(this.#lastId, entry.id);
    if (entry.parent === this.#head) this.#branch?.add(entry);
    else this.#branch = undefined;
    this.#head = entry.id;

    const previous = entry.parent === null ? undefined : this.#checkpointAt.get(entry.parent);
    this.#checkpointAt.set(entry.id, this.#addCheckpoint(entry, previous) ?? previous);
    if (entry.type === 'reply') {
      this.#spend(entry.usage);
      const prompt = this.find(previous?.turn);
      const { cost } = entry.usage;
      if (prompt) prompt.cost = cost === null || prompt.cost === null ? null : (prompt.cost ?? 0) + cost;
    }
    if (entry.type === 'notice' && entry.wasHeld) this.held.shift();
    if (entry.type === 'rewind' && entry.moveTo !== undefined) this.#moveHead(entry.moveTo);
  }

  #addCheckpoint(entry: Entry, previous: Checkpoint | undefined): Checkpoint | undefined {
    if (!('mark' in entry) || !entry.mark || entry.mark.number <= this.#lastNumber || this.isInherited(entry))
      return undefined;
    const { number } = entry.mark;
    const turn = entry.type === 'prompt' ? number : (previous?.turn ?? null);
    const checkpoint: Checkpoint = { number, entry, parent: previous?.number ?? null, turn };
    let parent = this.entry(entry.parent);
    while (parent?.type === 'team') parent = this.entry(parent.parent);
    if (entry.type === 'result' && parent?.type === 'reply') checkpoint.cost = parent.usage.cost;
    if (entry.type === 'rewind') this.lastRewind = checkpoint;
    if ('stepId' in entry && entry.stepId !== undefined) {
      this.#byStep.set(entry.stepId, checkpoint);
      const begun = this.begun.get(entry.stepId);
      this.begun.delete(entry.stepId);
      if (begun) checkpoint.files = { from: begun.from };
    }
    this.#lastNumber = number;
    this.#byNumber.set(number, checkpoint);
    this.checkpoints.push(checkpoint);
    return checkpoint;
  }

  #spend(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    this.knownCost += usage.cost ?? 0;
  }

  #moveHead(id: number | null): void {
    // An entry whose line is lost stands for the one before it.
    this.#head =
      id === null || this.#entries.has(id)
        ? id
        : ([...this.#entries.keys()].findLast((each) => each < id) ?? null);
    this.#branch = undefined;
  }

  #applyNote(note: Note): void {
    switch (note.type) {
      case 'session':
        this.header ??= note;
        break;
      case 'checkpoint': {
        this.#lastNumber = Math.max(this.#lastNumber, note.number);
        const checkpoint = this.find(note.number);
        if (!checkpoint) break;
        if (note.files) checkpoint.files = { ...checkpoint.files, ...note.files };
        if (note.name !== undefined) checkpoint.name = note.name || undefined;
        if (note.bisect !== undefined) checkpoint.bisect = note.bisect ?? undefined;
        break;
      }
      case 'lostFiles': {
        const checkpoint = this.find(note.number);
        if (checkpoint) checkpoint.files = { changes: checkpoint.files?.changes, problem: note.problem };
        break;
      }
      case 'begun':
        this.begun.set(note.stepId, note);
        break;
      case 'ended':
        this.begun.delete(note.stepId);
        break;
      case 'withdrawn': {
        const checkpoint = this.checkpoints.at(-1);
        if (checkpoint?.number !== note.number) break;
        this.checkpoints.pop();
        this.#byNumber.delete(note.number);
        this.#moveHead(checkpoint.entry.parent);
        break;
      }
      case 'held':
        this.held.push(note);
        break;
      case 'moved':
        this.#moveHead(note.head);
        break;
      case 'options': {
        const { type: _type, ...options } = note;
        this.options = { ...this.options, ...options };
        break;
      }
      case 'spent':
        this.#spend(note.usage);
        break;
      case 'reviewed':
      case 'keptHunk':
        this.review.apply(note);
        break;
    }
  }
}
