// A turn as the session runs it: the agent's loop, given the log, the queue, the hooks, the limits and the user.
import { t } from '@vscode/l10n';
import { runCalls } from '../../agent/calls.ts';
import { type Prefix, textOf } from '../../agent/context.ts';
import { runTurn, type Turn } from '../../agent/loop.ts';
import { ModelError, type ModelReply } from '../../model/model.ts';
import { untilAborted } from '../../platform/abort.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import type { Notice } from '../../protocol/chat.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { RecordOf } from '../../session/records.ts';
import { compactWithHooks, displayedText, reviewSettings, startSessionOnce } from '../customize/lifecycle.ts';
import { repair } from '../session/repair.ts';
import type { Ending, Session } from '../session/session.ts';
import { offerProjectSettings } from './approvals.ts';
import { SessionCall } from './call-scope.ts';
import { TurnLimits } from './limits.ts';
import { addPrompt, type Message } from './prompt.ts';
import { TurnScope } from './scope.ts';
import { brief, type Briefing, briefOnFiles, loadBriefing } from './setup.ts';
import { nameSession } from './title.ts';
import { TurnTools } from './tools.ts';
import { wake } from './turn.ts';

/** A person is waiting, so a slow MCP server is left to connect later. A script would rather have its tools. */
const SERVER_PATIENCE_MS = { editor: 1500, script: 15_000 };

/** How long the hooks that follow a Stop may hold it up. */
const STOP_GRACE_MS = 3000;

export class SessionTurn implements Turn {
  readonly conversation: Conversation;
  readonly signal: AbortSignal;
  readonly #session: Session;
  readonly #scope: TurnScope;
  readonly #tools: TurnTools;
  readonly #briefing: Briefing;
  readonly #limits: TurnLimits;
  readonly #prompts: RecordOf<'prompt'>[] = [];
  #replies = 0;
  #stopHookActive = false;
  /** Why it ended before the model did. */
  #halted?: string;

  private constructor(scope: TurnScope, tools: TurnTools, briefing: Briefing) {
    this.conversation = scope.session.conversation;
    this.signal = scope.signal;
    this.#session = scope.session;
    this.#scope = scope;
    this.#tools = tools;
    this.#briefing = briefing;
    this.#limits = new TurnLimits(scope);
  }

  /** Rejects only before `onAccepted`; later failures are logged. */
  static async run(
    session: Session,
    signal: AbortSignal,
    message: Message | undefined,
    onAccepted: () => void,
  ): Promise<void> {
    const { workspace } = session;
    if (workspace.worktree?.exists === false)
      throw new UserError(t("This session's worktree was removed. Start a new session to go on."));
    if (session.delegation) {
      await repair(session);
      const servers =
        session.delegation.kind.mcpServers?.filter((server) => typeof server !== 'string') ?? [];
      session.mcp.configure(servers);
      if (servers.length > 0) await untilAborted(session.mcp.settled(SERVER_PATIENCE_MS.script), signal);
    } else {
      await workspace.reloadSettings();
      await workspace.model();
      workspace.store.retry();
      await repair(session);
      await reviewSettings(session, signal);
      await offerProjectSettings(session, signal);
      workspace.startServers();
      if (!session.conversation.branch.lastReply)
        await untilAborted(
          workspace.mcp.settled(SERVER_PATIENCE_MS[workspace.host.editor ? 'editor' : 'script']),
          signal,
        );
    }
    session.recovery.catchUp();
    const scope = new TurnScope(session, signal);
    try {
      const tools = new TurnTools(scope);
      const turn = new SessionTurn(scope, tools, await loadBriefing(session, tools.offered));
      await startSessionOnce(scope);
      if (message) await turn.#addPrompt(message);
      onAccepted();
      if (!session.delegation && !signal.aborted) session.team.resume();
      await turn.#runToEnd();
    } finally {
      scope.end();
    }
  }

  async respond(context: Prefix, key: string): Promise<ModelReply & { shown?: string }> {
    const reply = await this.#scope.models.reply(context, key);
    this.#replies++;
    return { ...reply, shown: await displayedText(this.#scope, key, reply) };
  }

  contextWindow(): Promise<number> {
    return this.#scope.models.contextWindow();
  }

  limitWindow(tokens: number): void {
    this.#session.learnedWindows.set(this.#scope.models.model, tokens);
  }

  async compact(): Promise<void> {
    await compactWithHooks(this.#session, this.#scope.models, this.signal);
    brief(this.#session, this.#briefing);
  }

  async beforeRequest(): Promise<boolean> {
    const session = this.#session;
    await session.hooks.catchUp(this.signal);
    const reason = session.hooks.stopReason ?? (await this.#limits.reached(this.#replies));
    if (reason !== undefined) return this.#halt(reason);
    session.deliverNews();
    for (let queued; (queued = session.queue.shift());) {
      const { draft } = queued;
      await this.#addPrompt(draft).catch((error: unknown) => {
        session.tellUser({ level: 'warning', text: messageOf(error) });
        session.compose(draft);
      });
      if (!session.delegation && !this.signal.aborted) session.team.resume();
    }
    brief(session, this.#briefing);
    session.team.deliver(session);
    return this.conversation.branch.awaitsReply;
  }

  async runCalls(cutCalls: readonly string[]): Promise<boolean> {
    const session = this.#session;
    const { branch } = this.conversation;
    const start = branch.entries.length;
    const contextWindow = await this.contextWindow();
    this.#limits.steps += branch.unanswered.length;
    await runCalls(branch.unanswered, cutCalls, {
      resolve: (block) => this.#tools.resolve(block),
      toolNames: this.#tools.offered.map(({ name }) => name),
      roots: session.workspace.roots,
      signal: this.signal,
      open: (call) => new SessionCall(call, this.#scope, contextWindow),
    });
    const results = branch.entries.slice(start).filter((entry) => entry.type === 'result');
    await briefOnFiles(
      session,
      results.flatMap((result) => Object.keys(result.state?.seen ?? {})),
    );
    const tool_calls = results.map(({ tool, toolUseId }) => ({ tool_name: tool, tool_use_id: toolUseId }));
    const { blocked } = await session.hooks.run('PostToolBatch', { tool_calls }, this.signal);
    if (blocked !== undefined) return this.#halt(blocked);

    const stuck = await session.recovery.findStuck(results.at(-1)?.diff !== undefined);
    if (!stuck || this.signal.aborted) return true;
    this.conversation.append({ type: 'notice', forModel: stuck.forModel });
    if (stuck.action === 'warn') return true;
    session.recovery.proposal = { to: stuck.proposal, reason: stuck.forUser.split('\n', 1)[0]! };
    return this.#halt(stuck.forUser);
  }

  async hasMore(): Promise<boolean> {
    const { queue, hooks, delegation, conversation, team } = this.#session;
    if (queue.length > 0 || team.hasMail(this.#session)) return true;
    const details = {
      stop_hook_active: this.#stopHookActive,
      last_assistant_message: textOf(conversation.branch.lastReply?.content ?? []),
      agent_type: delegation?.kind.name,
    };
    let { blocked } = await hooks.run(delegation ? 'SubagentStop' : 'Stop', details, this.signal);
    if (blocked === undefined && delegation?.teammate) {
      const names = { teammate_name: delegation.teammate, team_name: team.state?.name };
      ({ blocked } = await hooks.run('TeammateIdle', { ...details, ...names }, this.signal));
    }
    if (blocked === undefined) return false;
    this.#stopHookActive = true;
    conversation.append({ type: 'notice', forModel: `A hook asks you to go on:\n${blocked}` });
    return true;
  }

  async #addPrompt(message: Message): Promise<void> {
    this.#prompts.push(await addPrompt(this.#scope, message, () => brief(this.#session, this.#briefing)));
  }

  #halt(reason: string): false {
    this.#halted = reason;
    this.#session.tellUser({ level: 'warning', text: reason });
    return false;
  }

  async #runToEnd(): Promise<void> {
    const session = this.#session;
    const { models } = this.#scope;
    let failure: unknown;
    await runTurn(this).catch((error: unknown) => (failure = error));
    const reason = failure === undefined ? this.#halted : messageOf(failure);
    const ending: Ending = this.signal.aborted
      ? { kind: 'stopped' }
      : reason === undefined
        ? { kind: 'finished' }
        : { kind: 'halted', reason };
    session.ending = ending;
    try {
      if (ending.kind === 'stopped') {
        const forUser = { level: 'info', text: t('Stopped.') } as const;
        this.conversation.append({ type: 'notice', forUser, forModel: 'The user stopped you here.' });
        session.hooks.observe('Interrupt', {});
      } else if (failure !== undefined) {
        this.#fail(failure);
        session.hooks.observe('StopFailure', {
          error: failure instanceof ModelError ? failure.kind : 'unknown',
          error_details: reason,
        });
      }
      await session.hooks.catchUp(
        this.signal.aborted
          ? AbortSignal.any([session.closed, AbortSignal.timeout(STOP_GRACE_MS)])
          : this.signal,
      );
      if (this.#replies > 0)
        this.conversation.append({ type: 'turnEnd', model: models.model, usage: models.usage });
    } catch (error) {
      session.transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) });
    }
    if (ending.kind === 'stopped' || failure !== undefined) session.returnQueue();
    if (this.#replies > 0 && !session.delegation) nameSession(session);
    if (session.team.hasMail(session)) wake(session);
  }

  #fail(error: unknown): void {
    const session = this.#session;
    session.workspace.report(error);
    const kind = error instanceof ModelError ? error.kind : undefined;
    const notice: Notice = { level: 'error', text: messageOf(error) };
    const [prompt] = this.#prompts;
    const neverArrived = (kind === 'authentication' || kind === 'unreachable') && this.#replies === 0;
    // Taking the prompt back would take the team's events since then with it.
    const hasComposer =
      session.workspace.host.editor && !session.delegation && !session.team.state?.members.size;
    if (!neverArrived || !hasComposer || prompt?.mark.number !== this.conversation.branch.checkpoint) {
      return session.tellUser({
        ...notice,
        action: kind === 'authentication' ? 'setApiKey' : kind && 'retry',
      });
    }
    this.conversation.note({ type: 'withdrawn', number: prompt.mark.number });
    session.reset();
    session.transcript.addAside({
      kind: 'notice',
      ...notice,
      action: kind === 'authentication' ? 'setApiKey' : 'openSettings',
    });
    session.compose(prompt);
  }
}
