import type { ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import type { Todo } from '../protocol/interaction.ts';
import type { Entry, RecordOf, Told } from './records.ts';
import { COORDINATOR, TeamState } from './team.ts';

function isForModel(entry: Entry): boolean {
  if (entry.type === 'notice') return entry.forModel !== undefined;
  if (entry.type === 'result') return !entry.unasked;
  return ['prompt', 'summary', 'lesson'].includes(entry.type);
}

/** One path from the start of the tree, with what follows from it. Adding an entry costs the same at any length. */
export class Branch {
  readonly entries: Entry[] = [];
  setup?: RecordOf<'setup'>;
  compaction?: RecordOf<'compaction'>;
  lastReply?: RecordOf<'reply'>;
  /** Thinking is bound to all that came before it, so replies up to this entry are sent without theirs. */
  thinkingAfter = 0;
  readonly lessons: RecordOf<'lesson'>[] = [];
  /** The newest checkpoint, and the newest prompt checkpoint. */
  checkpoint: number | null = null;
  turn: number | null = null;
  /** The latest test run that passed, and whether a later one has failed. */
  lastGreen: number | null = null;
  testsFail = false;
  told: Told = {};
  cwd?: string;
  todos: Todo[] = [];
  team?: TeamState;
  /** By id. */
  readonly #indexes: number[] = [];
  readonly #seen = new Map<string, string>();
  /** How many entries `#seen` has taken in. */
  #seenUpTo = 0;

  constructor(entries: Iterable<Entry> = []) {
    for (const entry of entries) this.add(entry);
  }

  get head(): number | null {
    return this.entries.at(-1)?.id ?? null;
  }

  /** -1 if the entry is not on this branch. */
  indexOf(id: number | null): number {
    return (id === null ? undefined : this.#indexes[id]) ?? -1;
  }

  has(id: number): boolean {
    return this.#indexes[id] !== undefined;
  }

  /** Where the entries that the model still reads in full begin. */
  get contextStart(): number {
    if (!this.compaction) return 0;
    const { id, keepFrom } = this.compaction;
    if (keepFrom !== null && this.has(keepFrom)) return this.indexOf(keepFrom);
    // The line of the first kept entry may be lost.
    let start = this.indexOf(id);
    while ((this.entries[start - 1]?.id ?? 0) > (keepFrom ?? Infinity)) start--;
    return start;
  }

  /** Calls of the last reply that have no result yet. */
  get unanswered(): ToolUseBlockParam[] {
    if (!this.lastReply) return [];
    const since = this.entries.slice(this.indexOf(this.lastReply.id) + 1);
    if (since.some(({ type }) => type === 'prompt')) return [];
    const answered = new Set(since.map((entry) => entry.type === 'result' && entry.toolUseId));
    const calls = this.lastReply.content.filter((block) => block.type === 'tool_use');
    return calls.filter(({ id }) => !answered.has(id));
  }

  /** The model has not answered the last thing that it is to read. */
  get awaitsReply(): boolean {
    const last = this.entries.findLast((entry) =>
      entry.type === 'reply' ? entry.content.length > 0 : isForModel(entry),
    );
    return last !== undefined && last.type !== 'reply';
  }

  /** File hashes as the model last saw them, the most recent last. */
  get seen(): ReadonlyMap<string, string> {
    for (const entry of this.entries.slice(this.#seenUpTo)) {
      for (const [path, hash] of Object.entries(('state' in entry && entry.state?.seen) || {})) {
        this.#seen.delete(path);
        this.#seen.set(path, hash);
      }
    }
    this.#seenUpTo = this.entries.length;
    return this.#seen;
  }

  add(entry: Entry): void {
    this.#indexes[entry.id] = this.entries.length;
    this.entries.push(entry);
    switch (entry.type) {
      case 'setup':
        this.setup = entry;
        this.thinkingAfter = entry.id;
        this.told = { ...entry.told, mode: this.told.mode };
        break;
      case 'compaction':
        this.compaction = entry;
        // Earlier notices went into the summary, so what still holds must be said again.
        this.told = this.setup?.told ?? {};
        this.thinkingAfter = entry.id;
        break;
      case 'dropThinking':
        this.thinkingAfter = entry.id;
        break;
      case 'prompt':
        this.turn = this.checkpoint = entry.mark.number;
        if (this.team) this.team.chatter = 0;
        this.#change(entry.state);
        break;
      case 'reply':
        this.lastReply = entry;
        break;
      case 'result':
        return this.#addResult(entry);
      case 'manual':
      case 'rewind':
        this.checkpoint = entry.mark.number;
        break;
      case 'lesson':
        this.lessons.push(entry);
        break;
      case 'team':
        if (entry.event.kind === 'started') this.team = new TeamState(entry.event.name);
        else if (entry.event.kind === 'ended') this.team = undefined;
        else this.team?.add(entry.id, entry.event, entry.call);
        break;
      case 'notice':
        this.team?.markRead(COORDINATOR, entry.mail);
        if (entry.told) {
          const instructions = { ...this.told.instructions, ...entry.told.instructions };
          this.told = {
            ...this.told,
            ...entry.told,
            instructions,
            lists: { ...this.told.lists, ...entry.told.lists },
          };
        }
        break;
      default:
    }
  }

  #addResult(result: RecordOf<'result'>): void {
    const { mark, test, state } = result;
    this.checkpoint = mark?.number ?? this.checkpoint;
    if (this.team && !result.unasked) this.team.settle(result.toolUseId, result.status === 'done');
    if (test) this.testsFail = !test.passed;
    if (test?.passed) this.lastGreen = this.checkpoint;
    this.#change(state);
  }

  #change(state: RecordOf<'result'>['state']): void {
    this.cwd = state?.cwd ?? this.cwd;
    this.todos = state?.todos ?? this.todos;
  }
}
