// Runs a session's hooks. What they write is part of a step, what they say is logged, and what they ask is done.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { modelNamed } from '../../agent/subagents.ts';
import type { Hook, HookInput } from '../../customize/hooks/config.ts';
import { EVENTS, type HookEvent } from '../../customize/hooks/events.ts';
import { createHooks, type HookRun, type Hooks } from '../../customize/hooks/hooks.ts';
import type { Outcome } from '../../customize/hooks/outcome.ts';
import type { PermissionQuery } from '../../permissions/access.ts';
import type { NewEntry } from '../../session/records.ts';
import type { Session } from '../session/session.ts';
import { Step } from '../session/step.ts';
import { ModelCalls } from '../turn/model-calls.ts';
import { wake } from '../turn/turn.ts';

const NOTHING: Outcome = { context: [], messages: [] };

export interface HookOptions {
  /** The step that caused the event. Without one, a hook that changes files gets a node of its own. */
  step?: Step;
  /** The call that a handler's `if` is tested on. */
  query?: PermissionQuery;
}

export class SessionHooks {
  /** A hook has asked for the turn to end, for this reason. */
  stopReason?: string;
  readonly #session: Session;
  #hooks?: Hooks;
  /** For the log, at the next gap. */
  readonly #entries: NewEntry[] = [];
  readonly #observed: [HookEvent, HookInput][] = [];
  readonly #notifying = new Set<Promise<unknown>>();
  readonly #finished = new Map<HookEvent, HookRun[]>();

  constructor(session: Session) {
    this.#session = session;
  }

  has(event: HookEvent, details: HookInput = {}): boolean {
    const value = details[EVENTS[event].matches ?? ''];
    const isOff = this.#session.delegation?.withoutHooks;
    return !isOff && this.#engine.has(event, typeof value === 'string' ? value : undefined, this.#extra);
  }

  /** Gives the function that removes them. */
  add(hooks: readonly Hook[]): () => void {
    return this.#engine.add(hooks);
  }

  /** Costs nothing when no hook listens. Call it as the log's writer, and `log` afterwards. */
  async run(
    event: HookEvent,
    details: HookInput,
    signal: AbortSignal,
    options: HookOptions = {},
  ): Promise<Outcome> {
    if (signal.aborted || !this.has(event, details)) return NOTHING;
    const step = options.step ?? new Step(this.#session, `hook-${randomUUID()}`);
    // A guard has to run, and chat has to go on, even when the store is down.
    const outcome = await step.around(
      'anything',
      signal,
      () => this.#run(event, details, signal, options.query),
      false,
    );
    if (!options.step) await step.logIfChanged('Hook', event);
    return outcome;
  }

  /** For an event in the middle of a call, whose step is open already. */
  runWithinStep(event: HookEvent, details: HookInput, signal: AbortSignal): Promise<Outcome> {
    return this.has(event, details) ? this.#run(event, details, signal) : Promise.resolve(NOTHING);
  }

  /** For an event that nothing waits on. Its hooks run at the next gap, where their writes can be told apart. */
  observe(event: HookEvent, details: HookInput): void {
    if (this.has(event, details)) this.#observed.push([event, details]);
  }

  /** Runs at once, beside whatever else is going on. */
  notify(type: string, message: string): void {
    const details = { notification_type: type, message };
    const { closed, workspace } = this.#session;
    if (!this.has('Notification', details)) return;
    const running = this.#detached('Notification', () => this.#run('Notification', details, closed))
      .catch((error: unknown) => workspace.report(error))
      .finally(() => this.#notifying.delete(running));
    this.#notifying.add(running);
  }

  /** Runs the hooks of observed events, and logs what hooks have said. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const { checkpointer } = this.#session;
    if (this.has('Checkpoint') || this.has('FileChanged')) await checkpointer.settled();
    for (const [event, details] of this.#observed.splice(0)) await this.run(event, details, signal);
    this.log();
  }

  log(): void {
    for (const entry of this.#entries.splice(0)) this.#session.conversation.append(entry);
  }

  async dispose(): Promise<void> {
    await Promise.all([this.#hooks?.dispose(), ...this.#notifying]);
  }

  /** A hook that nothing waits for is a step of its own, like a command in the background. */
  async #detached<Result>(event: HookEvent, work: () => Promise<Result>): Promise<Result> {
    const { log, closed, workspace } = this.#session;
    const report = (error: unknown) => workspace.report(error);
    const step = new Step(this.#session, `hook-${randomUUID()}`);
    const release = log.hold();
    try {
      await step.open('anything', closed, false).catch(report);
      step.detach();
      return await work();
    } finally {
      step.close(closed.aborted);
      await step.logIfChanged('Hook', event).catch(report);
      release();
    }
  }

  get #extra(): Hook[] {
    const { workspace, delegation } = this.#session;
    return [...workspace.callbackHooks, ...(delegation?.kind.hooks ?? [])];
  }

  get #engine(): Hooks {
    const session = this.#session;
    const { workspace } = session;
    return (this.#hooks ??= createHooks({
      settings: () => workspace.settings,
      environment: () => workspace.environment(),
      commonInput: () => ({
        session_id: session.root.id,
        transcript_path: session.root.log.file.path,
        cwd: session.cwd,
        permission_mode: session.rights.mode,
        model: session.model,
        ...(session.delegation && { agent_id: session.id, agent_type: session.delegation.kind.name }),
      }),
      askSmallModel: (prompt, { model, signal }) =>
        new ModelCalls(session, signal).askSmallModel(prompt, modelNamed(model)),
      runAgent: (prompt, { model, signal }) => session.subagents.judge(prompt, model, signal),
      callMcpTool: (server, tool, input, signal) => session.mcp.callForText(server, tool, input, signal),
      onRun: (run) => this.#follow(run),
      aroundBackground: (event, work) => this.#detached(event, work),
      onBackground: (outcome, wakes) => {
        try {
          for (const entry of saidBy(outcome)) session.addNews(entry);
          if (wakes) wake(session);
        } catch (error) {
          workspace.report(error);
        }
      },
    }));
  }

  async #run(
    event: HookEvent,
    details: HookInput,
    signal: AbortSignal,
    query?: PermissionQuery,
  ): Promise<Outcome> {
    const session = this.#session;
    const matchesRule = query && ((rule: string) => session.rights.policy.matches(rule, query));
    const outcome = await session.workspace.traces.span('hook', event, () =>
      this.#engine.run(event, details, signal, { matchesRule, extra: this.#extra }),
    );
    session.setLive({ progress: null });
    const quiet = this.#finished.get(event) ?? [];
    this.#finished.delete(event);
    if (quiet.length > 0) {
      const text = t('{0} hook: {1}', event, quiet.map(({ label }) => label).join(', '));
      this.#entries.push({ type: 'notice', forUser: { level: 'info', text } });
    }
    this.#entries.push(...saidBy(outcome));
    this.stopReason ??= outcome.stop;
    return outcome;
  }

  #follow(run: HookRun): void {
    const { event, label, status, detail = '' } = run;
    if (status === 'running')
      return this.#session.setLive({ progress: { label: t('{0} hook: {1}', event, label) } });
    if (status === 'done') return void this.#finished.set(event, [...(this.#finished.get(event) ?? []), run]);
    if (status === 'stopped') return;
    const text =
      status === 'failed'
        ? t('The {0} hook "{1}" failed: {2}', event, label, detail)
        : t('The {0} hook "{1}" objected: {2}', event, label, detail);
    this.#entries.push({ type: 'notice', forUser: { level: 'warning', text } });
  }
}

function saidBy({ context, messages }: Outcome): NewEntry[] {
  return [
    ...context.map((text): NewEntry => ({ type: 'notice', forModel: `A hook says:\n${text}` })),
    ...messages.map((text): NewEntry => ({ type: 'notice', forUser: { level: 'info', text } })),
  ];
}
