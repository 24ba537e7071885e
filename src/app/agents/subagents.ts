// A subagent is a session with a parent. Its steps lie below the parent's step in the store, so they are the
// parent's own for a rewind, and can be reverted as one.
import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { textOf } from '../../agent/context.ts';
import {
  type AgentKind,
  agentKinds,
  EXPLORE,
  MAX_DEPTH,
  MAX_RUNNING,
  modelNamed,
} from '../../agent/subagents.ts';
import { untilAborted } from '../../platform/abort.ts';
import { messageOf, UserError } from '../../platform/errors.ts';
import { SessionLog } from '../../session/session-log.ts';
import type { Member } from '../../session/team.ts';
import { type AgentRequest, GENERAL_AGENT } from '../../tools/agent.ts';
import { ToolError, type ToolOutput } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';
import type { Step } from '../session/step.ts';
import { startTurn } from '../turn/turn.ts';
import { holdsUnmergedWork } from './merge.ts';
import { beginLog, rewindLog } from './starting-point.ts';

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
  /** It works in a git worktree of its own. */
  isolated?: boolean;
  /** Its name in the team. */
  teammate?: string;
}

type Answer = ToolOutput & { content: string };

export function agentLog(directory: string, stepId: string): SessionLog {
  const id = /[\da-f-]{36}$/.exec(stepId)?.[0] ?? 'unknown';
  return new SessionLog(path.join(directory, 'agents'), id);
}

export class Subagents {
  /** By the step that started each. */
  readonly running = new Map<string, Session>();
  /** What stops each and waits for its end. One that is still being set up is here already. */
  readonly #runs = new Map<string, () => Promise<void>>();
  readonly #closing = new Map<string, Promise<void>>();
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

  /** How many run below this session, or are about to. */
  get count(): number {
    return [...this.running.values()].reduce((sum, child) => sum + child.subagents.count, this.#runs.size);
  }

  kindNamed(name = GENERAL_AGENT): AgentKind {
    const kind = this.kinds.find((each) => each.name.toLowerCase() === name.toLowerCase());
    if (!kind)
      throw new ToolError(
        'badParameters',
        `There is no agent named ${name}. The agents are: ${this.kinds.map((each) => each.name).join(', ')}.`,
      );
    return kind;
  }

  /** `signal` stops it, unless it runs in the background. */
  start(request: AgentRequest, step: Step, signal: AbortSignal): Promise<ToolOutput> {
    const parent = this.#session;
    const kind = this.kindNamed(request.subagent_type);
    if (parent.depth >= MAX_DEPTH)
      throw new ToolError('badParameters', `Subagents nest at most ${MAX_DEPTH} deep. Do this yourself.`);
    if (parent.root.subagents.count >= MAX_RUNNING) {
      throw new ToolError(
        'badParameters',
        `${MAX_RUNNING} subagents are running already. Wait for one to finish, or do this yourself.`,
      );
    }

    const model = kind.forks ? undefined : modelNamed(request.model ?? kind.model);
    const stepId = step.delegate(kind.name);
    const isolated = (request.isolation ?? kind.isolation) === 'worktree';
    const delegation = { parent, stepId, kind, label: request.description, model, isolated };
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

  /** Runs a teammate until it is idle again. */
  async resume({ name, stepId, agent, prompt, model, isolated, head }: Member): Promise<Answer> {
    const parent = this.#session;
    // If its definition has gone, so have the limits that it set.
    const kind = this.kinds.find((each) => each.name === agent) ?? { ...EXPLORE, name: agent };
    const delegation = {
      parent,
      stepId,
      kind,
      isolated,
      label: name,
      teammate: name,
      model: modelNamed(model ?? kind.model),
    };
    return this.#run(delegation, prompt, parent.closed, head);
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
    if (isError) throw new UserError(content);
    return content;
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

  /** At any depth. */
  async stop(stepId: string): Promise<void> {
    const below = [...this.running.values()].map((child) => child.subagents.stop(stepId));
    await Promise.all([this.#runs.get(stepId)?.(), ...below]);
  }

  /** A stopped one lets go of its log and its worktree a little later. */
  async closed(stepId: string): Promise<void> {
    await this.#closing.get(stepId);
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#runs.values()].map((stop) => stop()));
  }

  /** Never rejects. A teammate's log goes on from `head`. */
  async #run(
    delegation: Delegation,
    prompt: string,
    signal: AbortSignal,
    head?: number | null,
  ): Promise<Answer> {
    const { parent, stepId, kind, teammate } = delegation;
    const stopper = new AbortController();
    const stopped = AbortSignal.any([signal, stopper.signal]);
    const ended = Promise.withResolvers<void>();
    this.#runs.set(stepId, () => (stopper.abort(new UserError(t('Stopped.'))), ended.promise));
    let child: Session | undefined;
    let release: (() => void) | undefined;
    const stop = () => void child?.stop();
    stopped.addEventListener('abort', stop);
    let output: Answer;
    try {
      release = parent.log.hold();
      const log = agentLog(parent.workspace.directory, stepId);
      if (log.file.isEmpty && head)
        throw new UserError(t('Its log was deleted with the session that started it.'));
      if (log.file.isEmpty) await beginLog(log, delegation, stopped);
      else if (head !== log.conversation.branch.head) rewindLog(log, head ?? null);
      child = parent.child(log, delegation);
      this.running.set(stepId, child);
      child.conversation.onRecord((record) => {
        if (record.type === 'reply' || record.type === 'spent')
          parent.conversation.note({ type: 'spent', usage: record.usage });
      });
      stopped.throwIfAborted();
      const text = [kind.initialPrompt, prompt].filter(Boolean).join('\n\n');
      const hasBegun = teammate !== undefined && log.conversation.branch.turn !== null;
      // It has been briefed, and its start hooks have run.
      child.hasStarted = hasBegun;
      await startTurn(child, hasBegun ? undefined : { text, attachments: [] });
      await child.idle();
      output = outcomeOf(child);
    } catch (error) {
      output = {
        content: `The subagent could not start: ${messageOf(error)}`,
        isError: true,
        killed: stopped.aborted,
      };
    }
    stopped.removeEventListener('abort', stop);
    const finished = finish(child, output)
      .catch((error: unknown) => parent.workspace.report(error))
      .finally(() => {
        this.running.delete(stepId);
        this.#runs.delete(stepId);
        this.#closing.delete(stepId);
        parent.background.delete(finished);
        release?.();
        parent.changed();
        parent.team.dispatch();
      });
    this.#closing.set(stepId, finished);
    // Its checkpoints may be queued behind a first snapshot, which Stop does not wait for.
    await untilAborted(finished, stopped).catch(async () => {
      if (this.#closing.has(stepId)) parent.background.add(finished);
      await child?.stopBackground();
    });
    ended.resolve();
    return output;
  }
}

async function finish(child: Session | undefined, output: Answer): Promise<void> {
  await child?.close();
  if (child && child.workspace !== child.delegation?.parent.workspace)
    output.content += await leaveWorktree(child);
}

/** Gives what its parent has to know. A teammate keeps its worktree for its next task. */
async function leaveWorktree({ workspace, delegation }: Session): Promise<string> {
  const { parent, teammate } = delegation!;
  const worktree = workspace.worktree!;
  const isRemoved =
    teammate === undefined &&
    (await worktree.removeIfMerged(parent).catch((error: unknown) => workspace.report(error)));
  if (isRemoved) return '';
  if (teammate === undefined || (await holdsUnmergedWork(worktree)))
    parent.addNews({ type: 'notice', forUser: { level: 'info', text: worktree.keptText } });
  await workspace.store.close();
  return `\n\nIts changes are in the worktree at ${workspace.roots[0]}, not in the workspace. Do not copy them: the user brings them back with /worktree merge ${worktree.name}`;
}

function outcomeOf({ conversation, ending }: Session): Answer {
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
