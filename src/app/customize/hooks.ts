// Runs a session's hooks. What they write is part of a step, what they say is logged, and what they ask is done.
import { randomUUID } from 'node:crypto';
import { t } from '@vscode/l10n';
import { modelNamed } from '../../agent/subagents.ts';
import type { Hook, HookInput } from '../../customize/hooks/config.ts';
import { EVENTS, type HookEvent } from '../../customize/hooks/events.ts';
import { Hooks, type HookRun } from '../../customize/hooks/hooks.ts';
import type { Outcome } from '../../customize/hooks/outcome.ts';
import { PermissionUpdate } from '../../customize/hooks/permission-updates.ts';
import type { PermissionQuery } from '../../permissions/access.ts';
import { messageOf } from '../../platform/errors.ts';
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
  /** What hooks have added for the rest of the session. */
  readonly rules: { allow?: string[]; deny?: string[] }[] = [];
  readonly #session: Session;
  #hooks?: Hooks;
  /** For the log, at the next gap. */
  readonly #entries: NewEntry[] = [];
  readonly #observed: [HookEvent, HookInput][] = [];
  readonly #notifying = new Set<Promise<unknown>>();
  /** The labels of hooks that went well, which share one line. */
  readonly #finished = new Map<HookEvent, string[]>();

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
    const outcome = await step
      .openUnasked(signal)
      .then(() => this.#run(event, details, signal, options.query))
      .finally(() => step.close());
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
    if (this.has('Checkpoint') || this.has('FileChanged')) await checkpointer.settled(signal);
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
      await step.openUnasked(closed).catch(report);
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
    return (this.#hooks ??= new Hooks({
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
      callMcpTool: (...call) => session.mcp.callForText(...call),
      onRun: (run) => this.#follow(run),
      aroundBackground: (event, work) => this.#detached(event, work),
      onBackground: (outcome, wakes) => this.#tell(saidBy(outcome), wakes),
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
    // A line below every reply would say nothing.
    if (quiet.length > 0 && event !== 'MessageDisplay')
      this.#entries.push(notice('info', describeRun({ event, status: 'done', label: quiet.join(', ') })));
    this.#entries.push(...saidBy(outcome));
    this.stopReason ??= outcome.stop;
    for (const update of outcome.updatedPermissions ?? []) await this.#updatePermissions(update);
    return outcome;
  }

  /** Only what "Always allow" could have saved is saved. Anything else ends with the session. */
  async #updatePermissions(written: unknown): Promise<void> {
    const { root, rights, workspace } = this.#session;
    const warn = (text: string) => void this.#entries.push(notice('warning', text));
    const update = PermissionUpdate.safeParse(written).data;
    if (!update)
      return warn(t('A hook cannot make this change to the permissions: {0}', JSON.stringify(written)));
    if (update.type === 'setMode') return root.configure({ mode: update.mode });
    const rules = { [update.behavior]: update.rules };
    root.hooks.rules.push(rules);
    for (const each of new Set([rights, root.rights])) each.extend(rules);
    if (update.behavior !== 'allow' || update.destination !== 'localSettings') return;
    await workspace.home.policy
      .allowAlways(update.rules)
      .catch((error: unknown) => warn(t('The rule could not be saved: {0}', messageOf(error))));
  }

  /** For what comes while the session may be idle. */
  #tell(entries: NewEntry[], wakes = false): void {
    const session = this.#session;
    try {
      for (const entry of entries) session.addNews(entry);
      if (wakes) wake(session);
    } catch (error) {
      session.workspace.report(error);
    }
  }

  #follow(run: HookRun): void {
    const { event, status, inBackground } = run;
    if (status === 'stopped' || (inBackground && status === 'running')) return;
    const text = describeRun(run);
    if (inBackground) this.#tell([notice(status === 'done' ? 'info' : 'warning', text)]);
    else if (status === 'running') this.#session.setLive({ progress: { label: text } });
    else if (status === 'done') this.#finished.set(event, [...(this.#finished.get(event) ?? []), run.label]);
    else this.#entries.push(notice('warning', text));
  }
}

const notice = (level: 'info' | 'warning', text: string): NewEntry => ({
  type: 'notice',
  forUser: { level, text },
});

function describeRun({ event, label, status, detail = '' }: Omit<HookRun, 'inBackground'>): string {
  if (status === 'failed') return t('The {0} hook "{1}" failed: {2}', event, label, detail);
  if (status === 'blocked') return t('The {0} hook "{1}" objected: {2}', event, label, detail);
  return t('{0} hook: {1}', event, label);
}

function saidBy({ context, messages }: Outcome): NewEntry[] {
  return [
    ...context.map((text): NewEntry => ({ type: 'notice', forModel: `A hook says:\n${text}` })),
    ...messages.map((text) => notice('info', text)),
  ];
}
