// Runs the team of a session: wakes whoever has work or mail, and keeps each teammate's log in step with the session's.
import { t } from '@vscode/l10n';
import { MAX_RUNNING } from '../../agent/subagents.ts';
import { UserError } from '../../platform/errors.ts';
import type { LogRecord } from '../../session/records.ts';
import {
  COORDINATOR,
  MAX_CHATTER,
  MAX_MESSAGE,
  type Member,
  type Message,
  type TeamEvent,
  type TeamState,
} from '../../session/team.ts';
import { clipEnd, clipMiddle } from '../../text/clip.ts';
import { sizeOf } from '../session/checkpointer.ts';
import type { Session } from '../session/session.ts';
import { wake } from '../turn/turn.ts';
import { agentLog } from './subagents.ts';
import { Worktree } from './worktree.ts';

const SHOWN_LENGTH = 300;

export function messageLine({ from, to, text }: Message): string {
  return `${from} → ${to.join(', ')}: ${clipEnd(text, SHOWN_LENGTH)}`;
}

/** The name that a session goes by in the team, if it is on one. */
export function nameInTeam(session: Session): string | undefined {
  if (!session.team.state) return undefined;
  return session.delegation ? session.delegation.teammate : COORDINATOR;
}

export class Team {
  readonly #root: Session;
  /** By the teammate's step. */
  readonly #working = new Map<string, Promise<void>>();
  /** Opening a session or rewinding it starts nobody: the team goes on with the coordinator's next turn. */
  #paused = true;
  /** The teammates, by step, whose end the coordinator need not hear of. */
  readonly #dismissed = new Set<string>();

  /** One that failed or was stopped is not woken again by the same mail. */
  readonly #gaveUpAt = new Map<string, number | undefined>();

  constructor(root: Session) {
    this.#root = root;
  }

  get state(): TeamState | undefined {
    return this.#root.conversation.branch.team;
  }

  start(name: string): void {
    const present = this.state?.name;
    if (present === name) return;
    if (present !== undefined)
      throw new UserError(t('This session has the team {0}. End it with /team off first.', present));
    if (this.#root.isBusy)
      throw new UserError(t('The agent is still working. Stop it, or wait until it has finished.'));
    this.record({ kind: 'started', name });
  }

  async end(): Promise<void> {
    await Promise.all([this.pause(), this.#root.stop()]);
    for (const member of this.state?.members.values() ?? []) await this.dismiss(member);
    this.record({ kind: 'ended' });
  }

  record(event: TeamEvent, call?: string): void {
    this.#root.log.write((conversation) => conversation.append({ type: 'team', event, call }));
  }

  resume(): void {
    this.#paused = false;
    this.dispatch();
  }

  async pause(): Promise<void> {
    this.#paused = true;
    await Promise.all([...this.#working.keys()].map((stepId) => this.#stop(stepId)));
  }

  async dismiss({ stepId, isolated }: Member): Promise<void> {
    if (this.#working.has(stepId)) this.#dismissed.add(stepId);
    await this.#stop(stepId);
    if (!isolated) return;
    const { workspace, subagents } = this.#root;
    await subagents.closed(stepId);
    const name = agentLog(workspace.directory, stepId).conversation.options.worktree;
    await Worktree.all(workspace.home)
      .find((each) => each.name === name)
      ?.removeIfMerged(this.#root)
      .catch((error: unknown) => workspace.report(error));
  }

  hasMail(session: Session): boolean {
    const name = nameInTeam(session);
    return name !== undefined && this.#isLive && this.state!.unread(name).size > 0;
  }

  /** Call in the gap before a request. */
  deliver(session: Session): void {
    if (!this.hasMail(session)) return;
    for (const [id, message] of this.state!.unread(nameInTeam(session)!)) {
      const text = message.text.replaceAll('</mulligan-notice', '<\\/mulligan-notice');
      session.conversation.append({
        type: 'notice',
        mail: [id],
        forModel: `A message from ${message.from}, who is an agent and not the user:\n\n${text}`,
        forUser: session.delegation && { level: 'info', text: messageLine(message) },
      });
    }
  }

  /** Hears of every record of the session and its subagents. */
  follow(session: Session, record: LogRecord): void {
    if (session === this.#root && record.type === 'rewind' && record.moveTo !== undefined)
      this.#afterRewind();
    if (!this.state) return;
    const { teammate: name, stepId = '' } = session.delegation ?? {};
    if (session === this.#root && (record.type === 'team' || record.type === 'result')) this.dispatch();
    if (name === undefined) return;
    if (record.type === 'checkpoint' && record.files?.changes) this.#credit(session);
    if (!('parent' in record) || this.#dismissed.has(stepId)) return;
    this.record({
      kind: 'reached',
      name,
      head: record.id,
      read: record.type === 'notice' ? record.mail : undefined,
    });
  }

  /** Wakes whoever has something to do. */
  dispatch(): void {
    const [root, state] = [this.#root, this.state];
    if (!state || this.#paused || root.closed.aborted) return;
    if (!this.#isLive) {
      this.#paused = true;
      const text = t(
        'The team has exchanged {0} messages without completing a task, so it is paused. Send a message to go on.',
        MAX_CHATTER,
      );
      return root.addNews({ type: 'notice', forUser: { level: 'warning', text } });
    }
    for (const member of state.members.values()) {
      const { name, stepId } = member;
      const hasNewMail = state.unread(name).size > 0 && this.#newestMail(name) !== this.#gaveUpAt.get(stepId);
      const isLeaving = state.pending.some((event) => event.kind === 'left' && event.name === name);
      const isRunning = this.#working.has(stepId) || root.subagents.running.has(stepId);
      if (isRunning || isLeaving || (member.idle && !hasNewMail)) continue;
      if (root.subagents.count < MAX_RUNNING) this.#wake(member);
    }
    if (this.hasMail(root)) wake(root);
  }

  #newestMail(name: string): number | undefined {
    return [...(this.state?.unread(name).keys() ?? [])].at(-1);
  }

  get #isLive(): boolean {
    return !this.#paused && (this.state?.chatter ?? Infinity) < MAX_CHATTER;
  }

  /** The conversation is on another branch, where the teammates that still work have not come so far. */
  #afterRewind(): void {
    for (const stepId of this.#working.keys()) this.#dismissed.add(stepId);
    this.pause().catch((error: unknown) => this.#root.workspace.report(error));
  }

  async #stop(stepId: string): Promise<void> {
    await this.#root.subagents.stop(stepId);
    await this.#working.get(stepId);
  }

  #wake(member: Member): void {
    const root = this.#root;
    const { name, stepId } = member;
    const done = root.subagents
      .resume(member)
      .then(({ content, isError }) => {
        if (isError) this.#gaveUpAt.set(stepId, this.#newestMail(name));
        // One that a closing window stopped is not idle: it goes on with the session.
        if (this.#dismissed.has(stepId) || root.closed.aborted) return;
        const text = clipMiddle(content, MAX_MESSAGE);
        this.record({
          kind: 'message',
          from: name,
          to: [COORDINATOR],
          means: 'idle',
          text: `(idle) ${text}`,
        });
      })
      .catch((error: unknown) => {
        this.#paused = true;
        root.workspace.report(error);
      })
      .finally(() => {
        this.#dismissed.delete(stepId);
        this.#working.delete(stepId);
        root.background.delete(done);
        this.dispatch();
      });
    this.#working.set(stepId, done);
    root.background.add(done);
  }

  /** A teammate's node stands for all that it has changed so far. */
  #credit({ delegation, workspace, ownership, conversation: own }: Session): void {
    const { conversation, checkpointer } = this.#root;
    const stepId = delegation!.stepId;
    const number = conversation.checkpointOfStep(stepId)?.number;
    const from = own.checkpoints[0]?.files?.position ?? conversation.find(number)?.files?.from;
    if (number === undefined || from === undefined || workspace !== this.#root.workspace) return;
    const credited = workspace.withStore(async (store) => {
      const { position: until } = await store.current();
      const query = { from, to: until, own: { ...ownership, stepIds: [stepId] } };
      return { until, changes: sizeOf(await store.changes(query)) };
    });
    checkpointer.record(number, credited);
  }
}
