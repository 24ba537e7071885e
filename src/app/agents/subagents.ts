// A subagent is a session with a parent. Its steps lie below the parent's step in the store, so they are the
// parent's own for a rewind, and can be reverted as one.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { textBlock, textOf } from '../../agent/context.ts';
import {
  type AgentKind,
  agentKinds,
  EXPLORE,
  MAX_DEPTH,
  MAX_RUNNING,
  modelNamed,
} from '../../agent/subagents.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import { NO_USAGE } from '../../protocol/usage.ts';
import type { Conversation } from '../../session/conversation.ts';
import { type Entry, LOG_VERSION } from '../../session/records.ts';
import { SessionLog } from '../../session/session-log.ts';
import { type AgentRequest, GENERAL_AGENT } from '../../tools/agent.ts';
import { ToolError, type ToolOutput } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import type { Step } from '../session/step.ts';
import { startTurn } from '../turn/turn.ts';

/** What makes a session a subagent. */
export interface Delegation {
  parent: Session;
  /** The parent's step that started it. */
  stepId: string;
  kind: AgentKind;
  label: string;
  model?: string;
  /** It judges for a hook, so it must not set off hooks itself. */
  withoutHooks?: boolean;
}

export function agentLog(directory: string, stepId: string): SessionLog {
  const id = /[\da-f-]{36}$/.exec(stepId)?.[0] ?? 'unknown';
  return new SessionLog(path.join(directory, 'agents'), id);
}

/** The logs of the subagents that a conversation started, and of theirs. Those that it inherited are another's. */
export function agentLogsStartedBy(directory: string, { checkpoints, header }: Conversation): SessionLog[] {
  return checkpoints.flatMap(({ entry }) => {
    if (entry.type !== 'result' || !entry.agent || entry.stepId === undefined) return [];
    if (header?.inherits && entry.time <= header.created) return [];
    const log = agentLog(directory, entry.stepId);
    return [log, ...agentLogsStartedBy(directory, log.conversation)];
  });
}

export class Subagents {
  /** By the step that started each. */
  readonly running = new Map<string, Session>();
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  get kinds(): AgentKind[] {
    return agentKinds(this.#session.workspace.settings.agents);
  }

  /** All that run below this session, at any depth. */
  get descendants(): Session[] {
    return [...this.running.values()].flatMap((child) => [child, ...child.subagents.descendants]);
  }

  /** `signal` stops it, unless it runs in the background. */
  start(request: AgentRequest, step: Step, signal: AbortSignal): Promise<ToolOutput> {
    const parent = this.#session;
    const name = request.subagent_type ?? GENERAL_AGENT;
    const kind = this.kinds.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (!kind)
      throw new ToolError(
        'badParameters',
        `There is no agent named ${name}. The agents are: ${this.kinds.map((each) => each.name).join(', ')}.`,
      );
    if (parent.depth >= MAX_DEPTH)
      throw new ToolError('badParameters', `Subagents nest at most ${MAX_DEPTH} deep. Do this yourself.`);
    if (parent.root.subagents.descendants.length >= MAX_RUNNING) {
      throw new ToolError(
        'badParameters',
        `${MAX_RUNNING} subagents are running already. Wait for one to finish, or do this yourself.`,
      );
    }

    const model = kind.forks ? undefined : modelNamed(request.model ?? kind.model);
    const stepId = step.delegate(kind.name);
    const delegation = { parent, stepId, kind, label: request.description, model };
    // A subagent's own helpers end with it, so only the main agent's can stay in the background.
    if (!(request.run_in_background ?? kind.background) || parent.delegation)
      return this.#run(delegation, request.prompt, signal);
    const done = this.#run(delegation, request.prompt, parent.closed);
    const id = `agent-${stepId.slice(-6)}`;
    return Promise.resolve({
      content: `The subagent runs in the background as ${id}. Its answer will come in a notice: go on with other work, or end your turn.`,
      background: { id, done },
    });
  }

  /** For a hook that needs to look at the workspace before it decides. */
  async judge(prompt: string, model: string | undefined, signal: AbortSignal): Promise<string> {
    const { workspace } = this.#session;
    const stepId = randomUUID();
    const delegation = {
      parent: this.#session,
      stepId,
      kind: EXPLORE,
      label: t('Hook'),
      model: modelNamed(model),
      withoutHooks: true,
    };
    const { content, isError } = await this.#run(delegation, prompt, signal);
    agentLog(workspace.directory, stepId).delete();
    const text = typeof content === 'string' ? content : textOf(content);
    if (isError) throw new UserError(text);
    return text;
  }

  /** One that is running, or else one read from its log. */
  open(stepId: string): Session {
    const parent = this.#session;
    const running = this.descendants.find((child) => child.delegation?.stepId === stepId);
    if (running) return running;
    const log = agentLog(parent.workspace.directory, stepId);
    const { agent } = log.conversation.header ?? {};
    if (!agent)
      throw new UserError(t("This subagent's log is not here. It stays with the session that started it."));
    const owner = stepId.includes('/') ? parent.root.subagents.open(path.posix.dirname(stepId)) : parent.root;
    return owner.child(log, {
      parent: owner,
      stepId,
      label: agent.label,
      kind: { name: agent.name, description: '' },
    });
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running.values()].map((child) => child.stop()));
  }

  /** Never rejects. */
  async #run(delegation: Delegation, prompt: string, signal: AbortSignal): Promise<ToolOutput> {
    const { parent, stepId, kind, label } = delegation;
    const log = agentLog(parent.workspace.directory, stepId);
    const child = parent.child(log, delegation);
    const stop = () => void child.stop();
    const release = parent.log.hold();
    this.running.set(stepId, child);
    signal.addEventListener('abort', stop);
    child.conversation.onRecord((record) => {
      if (record.type === 'reply' || record.type === 'spent')
        parent.conversation.note({ type: 'spent', usage: record.usage });
    });
    try {
      const inherited = kind.forks ? inheritance(parent) : [];
      const agent = { name: kind.name, label, inheritedUpTo: inherited.at(-1)?.id };
      log.fill([{ type: 'session', version: LOG_VERSION, created: Date.now(), agent }, ...inherited]);
      signal.throwIfAborted();
      await startTurn(child, {
        text: [kind.initialPrompt, prompt].filter(Boolean).join('\n\n'),
        attachments: [],
      });
      await child.idle();
      return outcomeOf(child);
    } catch (error) {
      return {
        content: `The subagent could not start: ${messageOf(error)}`,
        isError: true,
        killed: signal.aborted,
      };
    } finally {
      signal.removeEventListener('abort', stop);
      await child.close().catch((error: unknown) => parent.workspace.report(error));
      this.running.delete(stepId);
      release();
      parent.changed();
    }
  }
}

/** What the parent's model reads now, with its open calls answered. */
function inheritance({ conversation: { branch } }: Session): Entry[] {
  const start = branch.contextStart;
  const earlier = [branch.setup, ...branch.lessons].filter(
    (entry) => entry && branch.indexOf(entry.id) < start,
  ) as Entry[];
  const entries = [...earlier, ...branch.entries.slice(start)]
    .toSorted((a, b) => a.id - b.id)
    .map((entry): Entry =>
      entry.type === 'reply'
        ? { ...entry, usage: NO_USAGE }
        : entry.type === 'rewind'
          ? { ...entry, moveTo: undefined }
          : entry,
    );
  const content = [textBlock('This call goes on in the main conversation. You are a fork of it.')];
  for (const { id: toolUseId, name: tool } of branch.unanswered) {
    const id = (entries.at(-1)?.id ?? 0) + 1;
    entries.push({
      type: 'result',
      id,
      parent: null,
      time: Date.now(),
      toolUseId,
      tool,
      label: '',
      status: 'done',
      content,
    });
  }
  return entries.map((entry, index) => ({ ...entry, parent: entries[index - 1]?.id ?? null }));
}

function outcomeOf({ conversation, ending }: Session): ToolOutput {
  const { lastReply } = conversation.branch;
  const said = lastReply && !conversation.isInherited(lastReply) ? textOf(lastReply.content).trim() : '';
  const steps = conversation.checkpoints.length - 1;
  const summary = steps === 1 ? t('1 step') : t('{0} steps', steps);
  if (ending?.kind === 'finished')
    return { content: said || 'The subagent finished without an answer.', summary };
  const why = ending?.kind === 'stopped' ? 'The user stopped it.' : (ending?.reason ?? '');
  const content = `The subagent did not finish. ${why} What it changed so far remains.${said && `\n\nIts last words:\n${said}`}`;
  return { content, summary, isError: true, killed: ending?.kind === 'stopped' };
}
