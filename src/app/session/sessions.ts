// The sessions that are open in this process, and the one on show.
import { type FSWatcher, watch } from 'node:fs';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { SessionSummary, Update } from '../../protocol/state.ts';
import type { Point } from '../../protocol/timeline.ts';
import { listSessions, sessionIds } from '../../session/catalog.ts';
import { SessionLog } from '../../session/session-log.ts';
import { SessionBusyError } from '../../session/writer-lock.ts';
import type { Worktree } from '../agents/worktree.ts';
import { startupStep } from '../startup-step.ts';
import { beginFork, forkLog, newLog } from '../transfer/fork.ts';
import { importLog } from '../transfer/import.ts';
import type { Workspace } from '../workspace.ts';
import { deleteSession } from './deletion.ts';
import { needsRepair, repair } from './repair.ts';
import { Session, type SessionListener } from './session.ts';

const SHOWN_KEY = 'session';

export interface ShownListener {
  update(update: Update): void;
  changed(): void;
  reset(): void;
}

export class Sessions {
  readonly workspace: Workspace;
  #main: Session;
  /** A subagent of the main session that is on show in its place. */
  #agent?: Session;
  readonly #open = new Map<string, Session>();
  readonly #loading = new Set<Session>();
  readonly #closing = new Set<Promise<void>>();
  readonly #listener: ShownListener;
  readonly #sessionListener: SessionListener;
  /** Text that a session out of sight has handed back to the composer. */
  readonly #heldDrafts = new Map<string, Update[]>();
  #watcher?: FSWatcher;
  /** Counts the choices of what to show, so that a session that is slow to load does not replace a later one. */
  #choices = 0;

  constructor(workspace: Workspace, listener: ShownListener) {
    this.workspace = workspace;
    this.#listener = listener;
    this.#sessionListener = {
      changed: () => {
        // The teammate on show may have been woken.
        const stepId = this.#agent?.delegation?.stepId;
        const running = stepId === undefined ? undefined : this.#main.subagents.running.get(stepId);
        if (stepId !== undefined && running && running !== this.#agent) this.showAgent(stepId);
        listener.changed();
      },
      reset: (session) => session === this.shown && listener.reset(),
      update: (session, update) => {
        if (session === this.shown) listener.update(update);
        else if (update.type === 'compose')
          this.#heldDrafts.set(session.id, [...(this.#heldDrafts.get(session.id) ?? []), update]);
      },
    };
    this.#main = this.#add(newLog(workspace));
  }

  get main(): Session {
    return this.#main;
  }

  get shown(): Session {
    return this.#agent ?? this.#main;
  }

  /** For what only the main session can do. */
  mainOnShow(): Session {
    if (this.#agent) throw new UserError(t('A subagent is on show. Go back to the session first.'));
    return this.#main;
  }

  showAgent(stepId: string | null): void {
    this.#agent = stepId === null ? undefined : this.#main.subagents.open(stepId);
    this.#listener.reset();
  }

  get others(): Session[] {
    return [...this.#open.values()].filter((session) => session !== this.#main);
  }

  /** Shows the session that the window showed last, if it is still there. */
  async resume(): Promise<void> {
    const id = this.workspace.host.memory?.get(SHOWN_KEY);
    if (id && (await this.#exists(id))) await this.open(id);
    else this.#show(this.#main);
  }

  async list(query: string): Promise<SessionSummary[]> {
    const wanted = query.trim().toLowerCase();
    const matches = (text: string) => text.toLowerCase().includes(wanted);
    return (await listSessions(this.workspace.directory))
      .filter(({ title, prompts }) => matches(title) || prompts.some(({ text }) => matches(text)))
      .map(({ id, title, updated }) => ({
        id,
        title,
        updated,
        activity: this.#open.get(id)?.activity ?? 'idle',
      }));
  }

  /** A session in a worktree takes over the mode and the model of the one on show. */
  create(worktree?: Worktree): Session {
    const log = newLog(this.workspace);
    const { conversation, rights } = this.#main;
    if (worktree) {
      log.write((created) => {
        created.note({ type: 'options', ...conversation.options, title: undefined, worktree: worktree.name });
        const text = t('This session works in {0}, a copy of your folder.', worktree.root);
        created.append({ type: 'notice', forUser: { level: 'info', text } });
      });
    }
    const session = this.#add(log);
    if (worktree) session.configure({ mode: rights.mode });
    this.#show(session);
    return session;
  }

  /** Shows a session that works in the user's folder: the one on show, the one that made its worktree, or a new one. */
  async leaveWorktree(id = this.#main.workspace.worktree?.sessionId ?? ''): Promise<Session> {
    if (!this.#main.workspace.worktree) return this.#main;
    if (this.#open.has(id) || (await this.#exists(id))) await this.open(id);
    else this.create();
    return this.#main;
  }

  requireStill({ name, workspace }: Worktree): void {
    const all = [...this.#open.values()].flatMap((session) => [session, ...session.subagents.descendants]);
    if (all.some((each) => each.workspace === workspace && (each.isBusy || each.background.size > 0)))
      throw new UserError(t('An agent is still working in the worktree {0}. Stop it, or wait for it.', name));
  }

  async open(id: string): Promise<void> {
    const choice = ++this.#choices;
    const log = this.#open.get(id)?.log ?? (await this.#read(id));
    const session = this.#open.get(id) ?? (await this.#load(log));
    if (choice === this.#choices) this.#show(session);
  }

  async fork(point: Point): Promise<void> {
    const source = this.#main;
    const fork = await this.#load(await forkLog(source, point));
    this.#show(fork);
    await beginFork(fork, source, point);
  }

  async import(file: string, signal: AbortSignal): Promise<void> {
    this.#show(await this.#load(await importLog(this.workspace, file, signal)));
  }

  async rename(id: string, title: string): Promise<void> {
    if (title.trim() === '') throw new UserError(t('A title cannot be blank.'));
    const log = this.#open.get(id)?.log ?? (await this.#read(id));
    log.write((conversation) => conversation.note({ type: 'options', title: title.trim() }));
  }

  async delete(id: string): Promise<void> {
    const session = this.#open.get(id);
    const log = session?.log ?? (await this.#read(id));
    if (session === this.#main) this.create();
    if (session) this.#close(session);
    await Promise.all(this.#closing);
    await deleteSession(this, log);
  }

  /** Follows what another process writes to the session on show. */
  watchShown(): void {
    const { log } = this.#main;
    if (this.#watcher || log.file.isEmpty || !this.workspace.host.editor) return;
    const report = (error: unknown) => this.workspace.report(error);
    const catchUp = () =>
      Promise.resolve()
        .then(() => log.catchUp())
        .catch(report);
    try {
      this.#watcher = watch(log.file.path, { persistent: false }, catchUp).on('error', report);
    } catch (error) {
      report(error);
    }
  }

  async close(): Promise<void> {
    this.#watcher?.close();
    for (const session of this.#open.values()) this.#close(session);
    await Promise.all(this.#closing);
  }

  async #exists(id: string): Promise<boolean> {
    return (await sessionIds(this.workspace.directory)).includes(id);
  }

  async #read(id: string): Promise<SessionLog> {
    if (!(await this.#exists(id))) {
      throw new UserError(
        t('There is no session {0} in this workspace. Pick one from the list of sessions.', id),
      );
    }
    return startupStep(t('the session log'), () => SessionLog.open(this.workspace.directory, id));
  }

  #add(log: SessionLog): Session {
    const session = new Session(this.workspace, log, this.#sessionListener);
    this.#open.set(session.id, session);
    return session;
  }

  /** The conversation opens even if the store does not. */
  async #load(log: SessionLog): Promise<Session> {
    const session = this.#add(log);
    this.#loading.add(session);
    try {
      await session.checkpointer.holdFiles().catch((error: unknown) => this.workspace.report(error));
      if (needsRepair(session)) await session.run(() => repair(session));
    } catch (error) {
      if (!(error instanceof SessionBusyError)) this.workspace.report(error);
    }
    this.#loading.delete(session);
    return session;
  }

  #show(session: Session): void {
    this.#choices++;
    this.#main = session;
    this.#agent = undefined;
    session.log.catchUp();
    this.workspace.host.memory?.set(SHOWN_KEY, session.id);
    this.#watcher?.close();
    this.#watcher = undefined;
    this.watchShown();
    for (const other of this.others.filter((each) => !this.#loading.has(each))) {
      if (!other.isBusy && other.background.size === 0 && !other.preview && !this.#heldDrafts.has(other.id))
        this.#close(other);
    }
    session.review.refreshSoon();
    this.#listener.reset();
    for (const update of this.#heldDrafts.get(session.id) ?? []) this.#listener.update(update);
    this.#heldDrafts.delete(session.id);
  }

  #close(session: Session): void {
    this.#open.delete(session.id);
    const closing = session
      .close()
      .then(() => (this.#open.has(session.id) ? undefined : session.checkpointer.releaseFiles()))
      .catch((error: unknown) => this.workspace.report(error))
      .finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
