// A turn as the session runs it: the agent's loop, given the log, the queue, the limits and the user.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { runCalls } from '../../agent/calls.ts';
import type { Prefix } from '../../agent/context.ts';
import { runTurn, type Turn } from '../../agent/loop.ts';
import { ModelError, type ModelReply } from '../../model/model.ts';
import { messageOf } from '../../platform/errors.ts';
import type { Notice } from '../../protocol/chat.ts';
import type { Conversation } from '../../session/conversation.ts';
import type { RecordOf } from '../../session/records.ts';
import { requestRewind } from '../rewind/rewinds.ts';
import { repair } from '../session/repair.ts';
import type { Session } from '../session/session.ts';
import { Approvals, offerProjectSettings } from './approvals.ts';
import { SessionCall } from './call-scope.ts';
import { ModelCalls } from './model-calls.ts';
import { buildPrompt, type Message } from './prompt.ts';
import { brief, type Briefing, briefOnFiles, loadBriefing } from './setup.ts';
import { nameSession } from './title.ts';
import { toolContext } from './tool-context.ts';
import { toolsOf } from './tools.ts';

/** Starts a turn or, while the session is at work, queues the message for the next gap between tool calls. */
export async function sendMessage(session: Session, message: Message): Promise<void> {
  await session.preview?.close();
  if (!session.isBusy) return startTurn(session, message);
  session.queue.push({ id: randomUUID(), draft: message });
  session.changed();
  // The work in hand may end without another gap.
  void session.idle().then(async () => {
    const next = session.isBusy || session.closed.aborted ? undefined : session.queue.shift();
    if (!next) return;
    await startTurn(session, next.draft).catch((error: unknown) => {
      session.transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) });
      for (const { draft } of [next, ...session.queue.splice(0)]) session.emit({ type: 'compose', draft });
      session.changed();
    });
  });
}

/**
 * Starts a turn; without a message, the model is asked again. Resolves once the message is in the log, and
 * rejects with nothing changed if it cannot be. The turn goes on until the session is idle.
 */
export function startTurn(session: Session, message?: Message): Promise<void> {
  return new Promise((accepted, refused) => {
    session
      .run(async (signal) => {
        const turn = await SessionTurn.prepare(session, signal);
        if (message) await turn.addPrompt(message);
        accepted();
        await turn.run();
        return signal.aborted;
      })
      .then((wasStopped) => showProposal(session, wasStopped))
      .catch((error: unknown) => {
        refused(error as Error);
        session.workspace.report(error);
      });
  });
}

async function showProposal(session: Session, wasStopped: boolean): Promise<void> {
  const { proposal } = session.recovery;
  session.recovery.proposal = undefined;
  if (!proposal || wasStopped || !session.workspace.host.editor || session.isBusy || session.queue.length > 0)
    return;
  const request = { kind: 'rewind', to: proposal.to, mode: 'both', lesson: true } as const;
  await requestRewind(session, request, { proposedBecause: proposal.reason, lesson: proposal.lesson });
}

class SessionTurn implements Turn {
  readonly conversation: Conversation;
  readonly signal: AbortSignal;
  readonly #session: Session;
  readonly #briefing: Briefing;
  readonly #models: ModelCalls;
  readonly #approvals: Approvals;
  #prompts: RecordOf<'prompt'>[] = [];
  #replies = 0;
  /** Since the user last agreed to go on. */
  #steps = 0;

  private constructor(session: Session, signal: AbortSignal, briefing: Briefing) {
    this.conversation = session.conversation;
    this.signal = signal;
    this.#session = session;
    this.#briefing = briefing;
    this.#models = new ModelCalls(session, signal);
    this.#approvals = new Approvals(session, this.#models, signal);
  }

  static async prepare(session: Session, signal: AbortSignal): Promise<SessionTurn> {
    const { workspace } = session;
    await workspace.reloadSettings();
    await workspace.model();
    await offerProjectSettings(session, signal);
    workspace.retryStore();
    await repair(session);
    session.recovery.catchUp();
    const briefing = await loadBriefing(session);
    workspace.setInstructionProblems(briefing.problems);
    return new SessionTurn(session, signal, briefing);
  }

  async addPrompt(message: Message): Promise<void> {
    const session = this.#session;
    const context = toolContext(session, this.#models, this.signal);
    const prompt = await buildPrompt(session, message, context, await this.contextWindow());
    brief(session, this.#briefing);
    const entry = this.conversation.append({ ...prompt, mark: session.checkpointer.mark() });
    session.checkpointer.scanFor(entry.mark.number);
    this.#prompts.push(entry);
  }

  async run(): Promise<void> {
    const session = this.#session;
    let failure: unknown;
    await runTurn(this).catch((error: unknown) => (failure = error));
    try {
      if (this.signal.aborted) {
        const forUser = { level: 'info', text: t('Stopped.') } as const;
        this.conversation.append({ type: 'notice', forUser, forModel: 'The user stopped you here.' });
      } else if (failure !== undefined) {
        await this.#fail(failure);
      }
      if (this.#replies > 0)
        this.conversation.append({ type: 'turnEnd', model: this.#models.model, usage: this.#models.usage });
    } catch (error) {
      session.transcript.addAside({ kind: 'notice', level: 'error', text: messageOf(error) });
    }
    if (this.signal.aborted || failure !== undefined) {
      for (const { draft } of session.queue.splice(0)) session.emit({ type: 'compose', draft });
    }
    if (this.#replies > 0) nameSession(session);
  }

  async respond(context: Prefix, key: string): Promise<ModelReply> {
    const reply = await this.#models.reply(context, key);
    this.#replies++;
    return reply;
  }

  contextWindow(): Promise<number> {
    return this.#models.contextWindow();
  }

  limitWindow(tokens: number): void {
    this.#session.learnedWindows.set(this.#models.model, tokens);
  }

  async compact(): Promise<void> {
    await this.#models.compact();
    brief(this.#session, this.#briefing);
  }

  async beforeRequest(): Promise<boolean> {
    const session = this.#session;
    if (!(await this.#isWithinLimits())) return false;
    session.deliverNews();
    for (let queued; (queued = session.queue.shift());) {
      const { draft } = queued;
      await this.addPrompt(draft).catch((error: unknown) => {
        session.tellUser({ level: 'warning', text: messageOf(error) });
        session.emit({ type: 'compose', draft });
      });
    }
    brief(session, this.#briefing);
    return this.conversation.branch.awaitsReply;
  }

  async runCalls(cutCalls: readonly string[]): Promise<boolean> {
    const session = this.#session;
    const { branch } = this.conversation;
    const start = branch.entries.length;
    const contextWindow = await this.contextWindow();
    this.#steps += branch.unanswered.length;
    await runCalls(branch.unanswered, cutCalls, {
      tools: toolsOf(session),
      roots: session.workspace.roots,
      signal: this.signal,
      open: (call) => {
        const context = toolContext(session, this.#models, this.signal);
        return new SessionCall(call, { session, approvals: this.#approvals, context, contextWindow });
      },
    });
    const results = branch.entries.slice(start).filter((entry) => entry.type === 'result');
    await briefOnFiles(
      session,
      results.flatMap((result) => Object.keys(result.state?.seen ?? {})),
    );

    const stuck = await session.recovery.findStuck(results.at(-1)?.diff !== undefined);
    if (!stuck || this.signal.aborted) return true;
    const forUser =
      stuck.action === 'stop' ? ({ level: 'warning', text: stuck.forUser } as const) : undefined;
    this.conversation.append({ type: 'notice', forModel: stuck.forModel, forUser });
    if (forUser) session.recovery.proposal = { to: stuck.proposal, reason: stuck.forUser.split('\n', 1)[0]! };
    return !forUser;
  }

  hasMore(): Promise<boolean> {
    return Promise.resolve(this.#session.queue.length > 0);
  }

  async #isWithinLimits(): Promise<boolean> {
    const session = this.#session;
    const { maxSteps, sessionBudget } = session.workspace.preferences;
    const spent = this.conversation.usage.cost ?? 0;
    const isOverBudget = sessionBudget > 0 && spent >= session.budgetRaisedAt + sessionBudget;
    if (!isOverBudget && (maxSteps === 0 || this.#steps < maxSteps)) return true;

    const text = isOverBudget
      ? t('This session has cost ${0}, and its budget is ${1}.', spent.toFixed(2), sessionBudget.toFixed(2))
      : t('The agent has taken {0} steps in this turn.', this.#steps);
    if (!(await session.confirm({ text, details: [], yes: t('Go on'), no: t('Stop here') }, this.signal))) {
      session.tellUser({ level: 'warning', text: `${text} ${t('Send a message to go on.')}` });
      return false;
    }
    if (isOverBudget) session.budgetRaisedAt = spent;
    else this.#steps = 0;
    return true;
  }

  async #fail(error: unknown): Promise<void> {
    const session = this.#session;
    session.workspace.report(error);
    const kind = error instanceof ModelError ? error.kind : undefined;
    const notice: Notice = { level: 'error', text: messageOf(error) };
    const [prompt, ...others] = this.#prompts;
    const neverArrived = (kind === 'authentication' || kind === 'unreachable') && this.#replies === 0;
    if (neverArrived && prompt && others.length === 0 && session.workspace.host.editor) {
      this.conversation.note({ type: 'withdrawn', number: prompt.mark.number });
      session.reset();
      session.transcript.addAside({
        kind: 'notice',
        ...notice,
        action: kind === 'authentication' ? 'setApiKey' : 'openSettings',
      });
      session.emit({ type: 'compose', draft: { text: prompt.text, attachments: prompt.attachments } });
    } else {
      session.tellUser({ ...notice, action: kind === 'authentication' ? 'setApiKey' : kind && 'retry' });
    }
  }
}
