import { randomUUID } from 'node:crypto';
import { mkdtemp, writeFile } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { messageOf } from '../../platform/errors.ts';
import { describeHandler, type Handler, type Hook, type HookCallback, type HookInput } from './config.ts';
import { compileMatcher, EVENTS, type HookEvent } from './events.ts';
import { runHandler, type HandlerServices } from './handlers.ts';
import { interpret, merge, type Answer, type Outcome } from './outcome.ts';

export interface HookRun {
  event: HookEvent;
  label: string;
  status: 'running' | 'done' | 'blocked' | 'failed' | 'stopped';
  /** Why it blocked or failed. */
  detail?: string;
  /** Nothing waits for it, so it may end while the session is idle. */
  inBackground: boolean;
}

export interface HookHost extends HandlerServices {
  /** What every input holds: `session_id`, `transcript_path`, `cwd`, `permission_mode`. */
  commonInput(): HookInput;
  /** When a hook starts, and again when it ends. */
  onRun?(run: HookRun): void;
  /** Stands around a background hook, so that what it writes can be told. It must run `work`, and not reject. */
  aroundBackground?<Result>(event: HookEvent, work: () => Promise<Result>): Promise<Result>;
  /** A background hook has ended. Its context is for the next turn; with `wake`, that turn should start now. */
  onBackground?(outcome: Outcome, wake: boolean): void;
}

interface RunOptions {
  /** Tests a handler's `if` against the call. Without it, handlers that have one do not run. */
  matchesRule?: (rule: string) => Promise<boolean>;
  /** Hooks for this run only, such as a subagent's own. */
  extra?: readonly Hook[];
}

const DEFAULT_SECONDS: Record<string, number> = { prompt: 30, agent: 60 };
const MAX_TEXT = 10_000;
const MAX_CONTINUATIONS = 8;
const MAX_TIMER_MS = 2 ** 31 - 1;

const runsInBackground = (handler: Handler) =>
  handler.type === 'command' && Boolean(handler.async || handler.asyncRewake);
const wakes = (handler: Handler, answer?: Answer) =>
  handler.type === 'command' && handler.asyncRewake === true && answer?.code === 2;

/** For another extension's hook. Throws if the matcher is not valid. */
export function callbackHook(name: string, event: HookEvent, callback: HookCallback, matcher?: string): Hook {
  return {
    id: randomUUID(),
    event,
    matches: compileMatcher(matcher),
    handler: { type: 'callback', name, callback },
    variables: {},
  };
}

/** Lives as long as its session, and follows the settings as they change. */
export class Hooks {
  private readonly host: HookHost;
  private readonly added = new Set<Hook>();
  private readonly spent = new Set<string>();
  private readonly continuations = new Map<string, number>();
  private readonly background = new Set<Promise<void>>();
  private readonly closing = new AbortController();

  constructor(host: HookHost) {
    this.host = host;
  }

  /** Adds a skill's hooks or callbacks. Gives the function that removes them. */
  add(hooks: readonly Hook[]): () => void {
    for (const hook of hooks) this.added.add(hook);
    return () => hooks.forEach((hook) => this.added.delete(hook));
  }

  has(event: HookEvent, matchValue?: string, extra?: readonly Hook[]): boolean {
    return this.matching(event, matchValue, extra).length > 0;
  }

  /** Runs the matching hooks at once. Never rejects: a hook that fails is reported, and by default blocks nothing. */
  async run(
    event: HookEvent,
    details: HookInput,
    signal: AbortSignal,
    { matchesRule, extra }: RunOptions = {},
  ): Promise<Outcome> {
    const value = details[EVENTS[event].matches ?? ''];
    const chosen = new Map<string, Hook>();
    for (const hook of this.matching(event, typeof value === 'string' ? value : '', extra)) {
      if (hook.handler.if === undefined || (await matchesRule?.(hook.handler.if))) chosen.set(hook.id, hook);
    }
    if (chosen.size === 0 || signal.aborted) return merge([]);

    const input = { ...this.host.commonInput(), ...details, hook_event_name: event };
    const awaited = [...chosen.values()].flatMap((hook) => {
      const { handler } = hook;
      if (handler.once && this.added.has(hook)) this.spent.add(hook.id);
      if (!runsInBackground(handler)) return this.runOne(hook, input, signal);
      this.runInBackground(hook, input);
      return [];
    });
    const outcome = merge((await Promise.all(awaited)).map((result) => result.outcome));
    return this.bounded(EVENTS[event].continues ? this.limitContinuations(outcome, input) : outcome);
  }

  /** Ends the hooks that still run in the background. */
  async dispose(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.background);
  }

  private matching(event: HookEvent, value: string | undefined, extra: readonly Hook[] = []): Hook[] {
    const { hooks, restricted } = this.host.settings().hooks;
    const tested = event === 'FileChanged' && value ? path.basename(value) : value;
    const matches = (hook: Hook) =>
      tested === undefined || EVENTS[event].matches === undefined || hook.matches(tested);
    return [...hooks, ...(restricted ? [] : this.added), ...extra].filter(
      (hook) => hook.event === event && !this.spent.has(hook.id) && matches(hook),
    );
  }

  private async runOne(
    hook: Hook,
    input: HookInput,
    signal: AbortSignal,
  ): Promise<{ outcome: Outcome; answer?: Answer }> {
    const { event, handler } = hook;
    const run = {
      event,
      label: handler.statusMessage ?? describeHandler(handler).slice(0, 200).toWellFormed(),
      inBackground: runsInBackground(handler),
    };
    const report = (status: HookRun['status'], detail?: string) =>
      this.host.onRun?.({
        ...run,
        status,
        detail: detail?.slice(0, MAX_TEXT).toWellFormed(),
      });
    const seconds =
      handler.timeout ?? Math.min(DEFAULT_SECONDS[handler.type] ?? 600, EVENTS[event].timeout ?? Infinity);
    const untimed = handler.type === 'command' && handler.async && !handler.asyncRewake;
    const timeout = AbortSignal.timeout(
      untimed ? MAX_TIMER_MS : Math.min(Math.ceil(seconds * 1000), MAX_TIMER_MS),
    );

    report('running');
    const answer = await runHandler(hook, input, this.host, AbortSignal.any([signal, timeout])).catch(
      (error: unknown): Answer => ({
        code: 1,
        stdout: '',
        stderr: timeout.aborted ? t('It did not finish within {0} s.', seconds) : messageOf(error),
      }),
    );
    if (signal.aborted) {
      report('stopped');
      return { outcome: merge([]) };
    }
    const { outcome, failure } = interpret(event, answer);
    const { blocks, continues } = EVENTS[event];
    const failureBlocks =
      handler.onFailure === 'block' ||
      event.startsWith('Worktree') ||
      (event === 'PreModelSwitch' && timeout.aborted);
    if (failure && failureBlocks && !continues && (blocks || event === 'PermissionRequest')) {
      outcome.blocked ??= `The hook ${run.label} failed: ${failure}`;
    }
    if (wakes(handler, answer)) report('blocked', outcome.blocked ?? failure);
    else if (failure) report('failed', failure);
    else report(outcome.blocked === undefined ? 'done' : 'blocked', outcome.blocked);
    return { outcome, answer };
  }

  private runInBackground(hook: Hook, input: HookInput): void {
    const work = () => this.runOne(hook, input, this.closing.signal);
    const running = (this.host.aroundBackground?.(hook.event, work) ?? work()).then(
      async ({ outcome: { context, messages }, answer }) => {
        const wake = wakes(hook.handler, answer);
        if (answer && wake)
          context.push(
            answer.stderr.trim() || answer.stdout.trim() || 'A background hook asks for attention.',
          );
        if (context.length + messages.length > 0)
          this.host.onBackground?.(await this.bounded({ context, messages }), wake);
        this.background.delete(running);
      },
    );
    this.background.add(running);
  }

  private limitContinuations(outcome: Outcome, input: HookInput): Outcome {
    const key = JSON.stringify([input.hook_event_name, input.agent_id]);
    const count = (input.stop_hook_active === false ? 0 : (this.continuations.get(key) ?? 0)) + 1;
    this.continuations.delete(key);
    if (outcome.blocked === undefined) return outcome;
    if (count <= MAX_CONTINUATIONS) {
      this.continuations.set(key, count);
      return outcome;
    }
    const message = t('A hook asked for more work {0} times in a row, and was overruled.', MAX_CONTINUATIONS);
    return { ...outcome, blocked: undefined, messages: [...outcome.messages, message] };
  }

  private async bounded(outcome: Outcome): Promise<Outcome> {
    return {
      ...outcome,
      blocked: outcome.blocked && (await spill(outcome.blocked)),
      context: await Promise.all(outcome.context.map(spill)),
      messages: await Promise.all(outcome.messages.map(spill)),
    };
  }
}

async function spill(text: string): Promise<string> {
  if (text.length <= MAX_TEXT) return text.toWellFormed();
  const start = text.slice(0, MAX_TEXT).toWellFormed();
  try {
    const file = path.join(await mkdtemp(path.join(os.tmpdir(), 'mulligan-hook-')), 'output.txt');
    await writeFile(file, text);
    return `${start}\n[Cut short. All ${text.length} characters are in ${file}]`;
  } catch (error) {
    return `${start}\n[Cut short. The rest could not be saved: ${messageOf(error)}]`;
  }
}
