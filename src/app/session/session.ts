// An open session: its log, the one piece of work that it may have in hand, and what the panel is told of both.
import { t } from '@vscode/l10n';
import type { McpServers } from '../../customize/mcp/servers.ts';
import { DEFAULT_MODEL } from '../../model/model.ts';
import { UserError } from '../../platform/errors.ts';
import { isInside } from '../../platform/paths.ts';
import type { Draft, Notice } from '../../protocol/chat.ts';
import type { Ask, Effort, Reply } from '../../protocol/interaction.ts';
import type { Activity, Progress, Status, Update } from '../../protocol/state.ts';
import { titleFromPrompt } from '../../session/catalog.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { LogRecord, NewEntry, Options } from '../../session/records.ts';
import type { SessionLog } from '../../session/session-log.ts';
import type { Ownership } from '../../store/api.ts';
import { createToolbox } from '../../tools/index.ts';
import { AgentServers } from '../agents/servers.ts';
import { type Delegation, Subagents } from '../agents/subagents.ts';
import { Team } from '../agents/team.ts';
import { Worktree } from '../agents/worktree.ts';
import { Review } from '../changes/review.ts';
import { observeRecord } from '../customize/events.ts';
import { SessionHooks } from '../customize/hooks.ts';
import { endSession } from '../customize/lifecycle.ts';
import type { PendingPreview } from '../rewind/preview.ts';
import { Recovery } from '../turn/recovery.ts';
import { showRecord } from '../view/records.ts';
import { Transcript } from '../view/transcript.ts';
import type { Workspace } from '../workspace.ts';
import { Asks } from './asks.ts';
import { Checkpointer } from './checkpointer.ts';
import { Rights } from './rights.ts';

export interface SessionListener {
  update(session: Session, update: Update): void;
  /** Something in the status may have changed. */
  changed(): void;
  /** The conversation is on another branch. */
  reset(session: Session): void;
}

/** How the last turn ended. */
export type Ending = { kind: 'finished' } | { kind: 'stopped' } | { kind: 'halted'; reason: string };

/** Named as any cancellation is, so that the editor does not report it as a failure. */
class Stopped extends UserError {
  override name = 'AbortError';
}

export class Session {
  readonly delegation?: Delegation;
  readonly workspace: Workspace;
  readonly log: SessionLog;
  readonly conversation: Conversation;
  readonly transcript: Transcript;
  readonly checkpointer = new Checkpointer(this);
  readonly rights = new Rights(this);
  readonly review = new Review(this);
  readonly recovery = new Recovery(this);
  readonly hooks = new SessionHooks(this);
  readonly subagents = new Subagents(this);
  /** Shared with its subagents. */
  readonly team: Team;
  readonly mcp: McpServers;
  readonly asks = new Asks(() => this.changed());
  readonly toolbox = createToolbox();
  /** Background commands and subagents that have not been accounted for yet. */
  readonly background = new Set<Promise<void>>();
  queue: { id: string; draft: Draft }[] = [];
  preview?: PendingPreview;
  ending?: Ending;
  /** A skill's choices, for the rest of the turn. */
  overrides: { model?: string; effort?: Effort } = {};
  /** It has had a turn in this process. */
  hasStarted = false;
  /** Figures that only the status shows. */
  live: Pick<Status, 'retry' | 'rateLimits'> & { progress: Progress | null; contextWindow?: number } = {
    retry: null,
    rateLimits: [],
    progress: null,
  };
  /** Context limits that the server has named, by model. */
  readonly learnedWindows = new Map<string, number>();
  /** What the session had cost when the user last agreed to go past its budget. */
  budgetRaisedAt = 0;
  readonly #closing = new AbortController();
  readonly closed = this.#closing.signal;
  readonly #listener: SessionListener;
  #work?: { controller: AbortController; done: Promise<unknown> };
  #news: NewEntry[] = [];

  constructor(workspace: Workspace, log: SessionLog, listener: SessionListener, delegation?: Delegation) {
    this.delegation = delegation;
    const { worktree } = log.conversation.options;
    this.workspace = worktree === undefined ? workspace : new Worktree(workspace.home, worktree).workspace;
    this.team = delegation?.parent.team ?? new Team(this);
    this.mcp = delegation ? new AgentServers(this.workspace, delegation.parent.mcp) : workspace.mcp;
    this.log = log;
    this.conversation = log.conversation;
    this.#listener = listener;
    this.transcript = new Transcript(this.conversation, (update) => this.emit(update));
    this.conversation.onRecord((record) => this.#follow(record));
    log.onForeignRecords = () => this.reset();
  }

  get id(): string {
    return this.log.id;
  }

  /** The session that the user talks to. */
  get root(): Session {
    return this.delegation?.parent.root ?? this;
  }

  get depth(): number {
    return this.delegation ? this.delegation.parent.depth + 1 : 0;
  }

  get title(): string {
    const first = this.conversation.checkpoints.find(({ entry }) => entry.type === 'prompt')?.entry;
    return this.conversation.options.title ?? (first?.type === 'prompt' ? titleFromPrompt(first.text) : '');
  }

  get model(): string {
    const { host, preferences } = this.workspace;
    if (host.demoModel) return t('Scripted demo');
    const delegated = this.delegation && (this.delegation.model ?? this.delegation.parent.model);
    return (
      this.overrides.model ??
      delegated ??
      this.conversation.options.model ??
      (preferences.model || DEFAULT_MODEL)
    );
  }

  get effort(): Effort | undefined {
    if (this.overrides.effort) return this.overrides.effort;
    if (this.delegation) return this.delegation.kind.effort ?? this.delegation.parent.effort;
    const { effort } = this.conversation.options;
    return (effort === undefined ? this.workspace.preferences.effort : effort) || undefined;
  }

  get cwd(): string {
    const { roots, worktree } = this.workspace;
    const cwd = this.conversation.branch.cwd ?? this.delegation?.parent.cwd ?? roots[0];
    return worktree && !isInside(roots[0], cwd) ? roots[0] : cwd;
  }

  get ownership(): Ownership {
    const { id, conversation } = this.root;
    return { sessions: [{ id }, ...(conversation.header?.inherits ?? [])] };
  }

  child(log: SessionLog, delegation: Delegation): Session {
    return new Session(this.workspace, log, this.#listener, delegation);
  }

  get isBusy(): boolean {
    return this.#work !== undefined;
  }

  /** Aborted when the work in hand is stopped. */
  get stopped(): AbortSignal {
    return this.#work?.controller.signal ?? this.closed;
  }

  get activity(): Activity {
    return this.root.asks.current ? 'waiting' : this.#work ? 'working' : 'idle';
  }

  configure({ ...options }: Options): void {
    if (!this.workspace.host.editor) {
      this.rights.modeOfRun = options.mode ?? this.rights.modeOfRun;
      delete options.mode;
    }
    const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
    if (Object.keys(given).length === 0) return;
    this.log.write((conversation) => conversation.note({ type: 'options', ...given }));
  }

  /** Runs one piece of work as the log's writer: a turn, a summary, a restore. `stop` aborts it. */
  run<Result>(task: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    if (this.#work)
      throw new UserError(t('The agent is still working. Stop it, or wait until it has finished.'));
    const release = this.log.hold();
    const controller = new AbortController();
    const done = Promise.resolve(controller.signal)
      .then(task)
      .finally(() => {
        this.#work = undefined;
        this.setLive({ progress: null, retry: null });
        try {
          this.deliverNews();
        } finally {
          release();
        }
      });
    this.#work = { controller, done: done.catch(() => undefined) };
    this.changed();
    return done;
  }

  async stop(): Promise<void> {
    this.returnQueue();
    while (this.#work) {
      this.#work.controller.abort(new Stopped(t('Stopped.')));
      await this.#work.done;
    }
  }

  async stopBackground(): Promise<void> {
    await Promise.all([
      this.delegation ? undefined : this.team.pause(),
      this.toolbox.stopBackground(),
      this.subagents.stopAll(),
    ]);
    await Promise.all(this.background);
  }

  async idle(): Promise<void> {
    while (this.#work) await this.#work.done;
  }

  /** Runs `next` once the work in hand is over, unless other work has begun by then. */
  whenIdle(next: () => Promise<void>): void {
    this.idle()
      .then(() => (this.isBusy || this.closed.aborted ? undefined : next()))
      .catch((error: unknown) => this.workspace.report(error));
  }

  /** Puts a message back in the composer. */
  compose({ text, attachments }: Draft): void {
    this.emit({ type: 'compose', draft: { text, attachments } });
  }

  /** Hands back the messages that the model never got. */
  returnQueue(): void {
    for (const { draft } of this.queue.splice(0)) this.compose(draft);
    this.changed();
  }

  /** Without an editor there is nobody to ask, and no reply. */
  async ask(ask: Ask, signal: AbortSignal): Promise<Reply | undefined> {
    this.checkpointer.timePasses();
    if (!this.workspace.host.editor) return undefined;
    this.root.hooks.notify(
      ask.kind === 'approval' ? 'permission_prompt' : 'elicitation_dialog',
      t('Mulligan needs your answer.'),
    );
    return this.root.asks.ask(
      ask,
      AbortSignal.any([signal, this.closed]),
      this.delegation && `${this.delegation.kind.name}: ${this.delegation.label}`,
    );
  }

  async confirm(
    question: Omit<Extract<Ask, { kind: 'confirm' }>, 'kind'>,
    signal: AbortSignal,
  ): Promise<boolean> {
    return (await this.ask({ kind: 'confirm', ...question }, signal))?.kind === 'yes';
  }

  /** Adds a line to the transcript that the model does not read. */
  tellUser(notice: Notice): void {
    this.conversation.append({ type: 'notice', forUser: notice });
  }

  /** Adds an entry at once if the session is idle, and otherwise in the next gap between tool calls. */
  addNews(entry: NewEntry): void {
    this.#news.push(entry);
    if (!this.#work) this.log.write(() => this.deliverNews());
  }

  deliverNews(): void {
    for (const note of this.conversation.held.slice())
      this.conversation.append({ ...note, type: 'notice', wasHeld: true });
    for (const entry of this.#news.splice(0)) this.conversation.append(entry);
  }

  setLive(live: Partial<Session['live']>): void {
    this.live = { ...this.live, ...live };
    this.changed();
  }

  async withProgress<Result>(label: string, work: () => Promise<Result>): Promise<Result> {
    this.setLive({ progress: { label } });
    try {
      return await work();
    } finally {
      this.setLive({ progress: null });
    }
  }

  emit(update: Update): void {
    this.#listener.update(this, update);
  }

  changed(): void {
    this.#listener.changed();
  }

  reset(): void {
    this.transcript.dropUnlogged();
    this.root.review.refreshSoon();
    this.#listener.reset(this);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.stop();
    await this.stopBackground();
    await endSession(this).catch((error: unknown) => this.workspace.report(error));
    await this.hooks.dispose();
    if (this.delegation) await this.mcp.close();
    await this.checkpointer.settled();
    await this.log.flushed();
  }

  #follow(record: LogRecord): void {
    showRecord(this, record);
    observeRecord(this, record);
    this.team.follow(this, record);
    this.changed();
  }
}
