// One tool call from the session's side: its card, its hooks, its approval, its checkpoint and its result entry.
import { type Call, type CallScope, DeniedError, type Outcome, parseInput } from '../../agent/calls.ts';
import { clipBlocks } from '../../agent/clip.ts';
import { textBlock, textOf } from '../../agent/context.ts';
import type { HookEvent } from '../../customize/hooks/events.ts';
import type { InlineDiff } from '../../protocol/interaction.ts';
import type { PreparedCall, Tool, ToolContext, ToolOutput } from '../../tools/tool.ts';
import { taskEvents } from '../customize/events.ts';
import { Step } from '../session/step.ts';
import { callItemId } from '../view/chat-items.ts';
import { inlineDiff } from '../view/inline-diff.ts';
import { followInBackground } from './background.ts';
import type { TurnScope } from './scope.ts';

/** The most of the context window that one result may take. */
const RESULT_SHARE = 0.2;

export class SessionCall implements CallScope {
  readonly #scope: TurnScope;
  readonly #context: ToolContext;
  readonly #maxTokens: number;
  readonly #step: Step;
  readonly #itemId: string;
  #call: Call;
  #prepared?: PreparedCall;
  /** A call that is tried again is not put to the hooks and the user again. */
  #approved?: PreparedCall;
  #details: { command?: string; path?: string; diff?: InlineDiff } = {};

  constructor(call: Call, scope: TurnScope, contextWindow: number) {
    const { session, approvals } = scope;
    this.#call = call;
    this.#scope = scope;
    this.#maxTokens = contextWindow * RESULT_SHARE;
    this.#itemId = callItemId(call.id);
    this.#step = new Step(session, call.id, (agent) =>
      session.transcript.updateCard(this.#itemId, { agent }),
    );
    this.#context = {
      ...scope.toolContext(),
      onOutput: (text) => session.transcript.addOutput(this.#itemId, text),
      requestAccess: (access) =>
        approvals.require({ call, prepared: { access, writes: 'nothing' } }).then(
          () => true,
          (error: unknown) => (error instanceof DeniedError ? false : Promise.reject(error)),
        ),
    };
    scope.steps.set(this.#context, this.#step);
    session.transcript.openCard({
      kind: 'tool',
      id: this.#itemId,
      tool: call.name,
      label: call.label,
      status: 'running',
      output: '',
    });
  }

  run(tool: Tool): Promise<ToolOutput> {
    return this.#scope.session.workspace.traces.span(
      'tool',
      tool.name,
      () => this.#run(tool),
      ({ isError }) => isError === true,
    );
  }

  async #run(tool: Tool): Promise<ToolOutput> {
    const { signal } = this.#scope;
    const prepared = (this.#approved ??= await this.#permitted(tool));
    this.#show('running');
    let output: ToolOutput | undefined;
    try {
      await this.#step.open(prepared.writes, signal);
      signal.throwIfAborted();
      output = await prepared.run();
    } finally {
      if (!output?.background) this.#step.close();
    }
    return output.state?.todos ? this.#checkTasks(output) : output;
  }

  /** A hook may replace the input, which is then checked and judged afresh. */
  async #permitted(tool: Tool): Promise<PreparedCall> {
    const { approvals } = this.#scope;
    let prepared = await this.#prepare(tool, this.#call.input);
    const hook = await this.#hook('PreToolUse');
    if (hook.blocked !== undefined) throw new DeniedError(`A hook refused this call: ${hook.blocked}`);
    if (hook.updatedInput) prepared = await this.#prepare(tool, hook.updatedInput);

    const request = () => ({
      call: this.#call,
      prepared,
      diff: this.#details.diff,
      step: this.#step,
      onAsk: () => this.#showForApproval(),
    });
    const replaced = await approvals.require({ ...request(), hook: hook.permission, mayReplaceInput: true });
    if (replaced) {
      prepared = await this.#prepare(tool, replaced);
      await approvals.require({ ...request(), hook: { behavior: 'allow' } });
    }
    return prepared;
  }

  async #prepare(tool: Tool, given: unknown): Promise<PreparedCall> {
    const input = given === this.#call.input ? this.#call.input : parseInput(tool, given);
    this.#call = { ...this.#call, input, label: tool.label(input, this.#context.roots) };
    const prepared = (this.#prepared = await tool.prepare(input, this.#context));
    const { access, preview } = prepared;
    this.#details = {
      command: access.kind === 'command' ? access.command : undefined,
      path: 'path' in access ? access.path : undefined,
      diff: preview && inlineDiff(preview.before, preview.after),
    };
    return prepared;
  }

  /** Nobody should approve lines that they cannot see. */
  #showForApproval(): void {
    this.#show('waiting');
    const { workspace } = this.#scope.session;
    const { path, diff } = this.#details;
    const preview = this.#prepared?.preview;
    if (path === undefined || !preview || !diff?.omitted) return;
    workspace.host.editor
      ?.showDiff(this.#call.label, {
        path,
        before: { kind: 'text', text: preview.before },
        after: { kind: 'text', text: preview.after },
      })
      .catch((error: unknown) => workspace.report(error));
  }

  #show(status: 'waiting' | 'running'): void {
    this.#scope.session.transcript.updateCard(this.#itemId, {
      ...this.#details,
      label: this.#call.label,
      status,
    });
  }

  #hook(event: HookEvent, more: Record<string, unknown> = {}) {
    const { session, signal } = this.#scope;
    const { id, name, input } = this.#call;
    const { path } = this.#details;
    const tool_input = path !== undefined && 'file_path' in input ? { ...input, file_path: path } : input;
    const query = this.#prepared && { tool: name, input, access: this.#prepared.access };
    return session.hooks.run(event, { tool_name: name, tool_input, tool_use_id: id, ...more }, signal, {
      step: this.#step,
      query,
    });
  }

  async #checkTasks(output: ToolOutput): Promise<ToolOutput> {
    for (const [event, input] of taskEvents(this.#context.state.todos, output.state?.todos ?? [])) {
      const { blocked } = await this.#hook(event, input);
      if (blocked !== undefined)
        throw new DeniedError(`A hook refused this change to the task list: ${blocked}`);
    }
    return output;
  }

  async finish(outcome: Outcome): Promise<void> {
    const { session } = this.#scope;
    const { conversation, checkpointer, recovery, hooks } = session;
    const { status, errorKind } = outcome;
    const output = await this.#afterHooks(outcome);
    const { id: toolUseId, name: tool, label } = this.#call;
    const { summary, exitCode, state, background } = output;
    const mark = { ...checkpointer.mark(), ...(state?.cwd && { cwd: state.cwd }) };
    const result = {
      type: 'result',
      mark,
      toolUseId,
      tool,
      label,
      status,
      content: this.#contentOf(output),
      stepId: this.#step.id,
      agent: this.#step.agent,
      summary,
      exitCode,
      errorKind,
      state,
      backgroundId: background?.id,
      ...this.#details,
      diff: status === 'done' ? this.#details.diff : undefined,
    } as const;
    try {
      conversation.append({ ...result, ...recovery.review(result, this.#call) });
      checkpointer.record(mark.number, this.#step.files(background !== undefined));
    } finally {
      const done = background?.done.then((ended) => ({ ...ended, content: textOf(this.#contentOf(ended)) }));
      if (done) followInBackground(session, { ...result, number: mark.number, step: this.#step, done });
    }
    hooks.log();
  }

  async #afterHooks({ status, output }: Outcome): Promise<ToolOutput> {
    const text = () => textOf(this.#contentOf(output));
    const event = (
      { done: 'PostToolUse', failed: 'PostToolUseFailure', denied: 'PermissionDenied' } as const
    )[status as string];
    if (!event || !this.#scope.session.hooks.has(event, { tool_name: this.#call.name })) return output;
    const details =
      event === 'PostToolUse'
        ? {
            tool_response: {
              content: text(),
              stdout: this.#details.command && text(),
              filePath: this.#details.path,
            },
          }
        : { error: text(), reason: text() };
    const { blocked, updatedOutput } = await this.#hook(event, details).catch((error: unknown) => {
      this.#scope.session.workspace.report(error);
      return { blocked: undefined, updatedOutput: undefined };
    });
    const replacement = typeof updatedOutput === 'string' ? updatedOutput : JSON.stringify(updatedOutput);
    const content = updatedOutput === undefined ? output.content : replacement;
    const blocks = typeof content === 'string' ? [textBlock(content)] : content;
    return {
      ...output,
      content: blocked === undefined ? blocks : [...blocks, textBlock(`A hook objects: ${blocked}`)],
    };
  }

  #contentOf({ content }: ToolOutput) {
    return clipBlocks(typeof content === 'string' ? [textBlock(content)] : content, this.#maxTokens);
  }
}
