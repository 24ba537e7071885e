import { t } from '@vscode/l10n';
import { UserError } from '../platform/errors.ts';
import { addUsage, NO_USAGE, type Usage } from '../protocol/usage.ts';
import { Branch } from './branch.ts';
import { type Checkpoint, LoggedCheckpoint } from './checkpoint.ts';
import {
  type Entry,
  isEntry,
  type LogRecord,
  type NewEntry,
  type Note,
  type Options,
  type RecordOf,
} from './records.ts';
import { ReviewMarks } from './review-marks.ts';

/** An entry in the tree. */
interface Place {
  entry: Entry;
  parent?: Place;
  /** The newest checkpoint at or before it on its branch. */
  checkpoint?: Checkpoint;
  /** What the reply cost, if it is one, or is a team's entry that follows one. */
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
  /** By id. Ids and numbers count up from 1, and arrays fill several times faster than maps. */
  readonly #places: Place[] = [];
  readonly #byNumber: (LoggedCheckpoint | undefined)[] = [];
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
    for (let place = this.#place(id); place; place = place.parent) entries.push(place.entry);
    return new Branch(entries.toReversed());
  }

  find(number: number | null | undefined): Checkpoint | undefined {
    return typeof number === 'number' ? this.#byNumber[number] : undefined;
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
    const upTo = this.header?.agent?.inheritedUpTo;
    return upTo !== undefined && entry.id <= upTo;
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

  #place(id: number | null): Place | undefined {
    return id === null ? undefined : this.#places[id];
  }

  #applyEntry(entry: Entry): void {
    const { id, type } = entry;
    let { parent: parentId } = entry;
    if (this.#places[id]) return;
    // When its parent's line is lost, an entry follows whatever came before that.
    if (parentId !== null && !this.#places[parentId]) entry.parent = parentId = this.#head;
    const parent = this.#place(parentId);
    const place: Place = { entry, parent, checkpoint: parent?.checkpoint, cost: undefined };
    this.#places[id] = place;
    this.#lastId = Math.max(this.#lastId, id);
    if (parentId === this.#head) this.#branch?.add(entry);
    else this.#branch = undefined;
    this.#head = id;

    switch (type) {
      case 'reply':
        return this.#charge(place, entry.usage);
      case 'team':
        place.cost = parent?.cost;
        break;
      case 'notice':
        if (entry.wasHeld) this.held.shift();
        break;
      case 'prompt':
      case 'manual':
        this.#addCheckpoint(place, entry);
        break;
      case 'result': {
        const checkpoint = this.#addCheckpoint(place, entry, entry.stepId);
        if (checkpoint) checkpoint.cost = parent?.cost;
        break;
      }
      case 'rewind':
        this.lastRewind = this.#addCheckpoint(place, entry, entry.stepId) ?? this.lastRewind;
        if (entry.moveTo !== undefined) this.#moveHead(entry.moveTo);
        break;
      default:
    }
  }

  #addCheckpoint(place: Place, entry: Checkpoint['entry'], stepId?: string): Checkpoint | undefined {
    const number = entry.mark?.number;
    if (number === undefined || number <= this.#lastNumber || this.isInherited(entry)) return undefined;
    const checkpoint = new LoggedCheckpoint(number, entry, place.checkpoint);
    if (stepId !== undefined) {
      this.#byStep.set(stepId, checkpoint);
      const begun = this.begun.get(stepId);
      this.begun.delete(stepId);
      if (begun) checkpoint.files = { from: begun.from };
    }
    this.#lastNumber = number;
    this.#byNumber[number] = checkpoint;
    this.checkpoints.push(checkpoint);
    return (place.checkpoint = checkpoint);
  }

  #charge(reply: Place, usage: Usage): void {
    const { cost } = usage;
    const prompt = this.find(reply.checkpoint?.turn);
    this.#spend(usage);
    reply.cost = cost;
    if (prompt) prompt.cost = cost === null || prompt.cost === null ? null : (prompt.cost ?? 0) + cost;
  }

  #spend(usage: Usage): void {
    this.usage = addUsage(this.usage, usage);
    this.knownCost += usage.cost ?? 0;
  }

  #moveHead(id: number | null): void {
    // An entry whose line is lost stands for the one before it.
    this.#head =
      id === null || this.#places[id]
        ? id
        : (Object.values(this.#places).findLast(({ entry }) => entry.id < id)?.entry.id ?? null);
    this.#branch = undefined;
  }

  #applyNote(note: Note): void {
    switch (note.type) {
      case 'session':
        this.header ??= note;
        break;
      case 'checkpoint':
        this.#lastNumber = Math.max(this.#lastNumber, note.number);
        this.#byNumber[note.number]?.apply(note);
        break;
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
        this.#byNumber[note.number] = undefined;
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
