// Runs the calls of one reply. Whatever happens, each gets exactly one result, in order.
import type { ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { z } from 'zod';
import { untilAborted } from '../platform/abort.ts';
import { messageOf } from '../platform/errors.ts';
import type { ToolStatus } from '../protocol/chat.ts';
import { type PreparedCall, type Tool, type ToolContext, ToolError, type ToolOutput } from '../tools/tool.ts';

const MAX_PARALLEL = 10;
const MAX_TRANSIENT_RETRIES = 2;

/** The call may not run. The message is for the model. */
export class DeniedError extends Error {}

export interface Call {
  id: string;
  name: string;
  input: Record<string, unknown>;
  label: string;
}

export interface Outcome {
  status: ToolStatus;
  output: ToolOutput;
  errorKind?: ToolError['kind'];
}

/** What stands around one call: permission, the checkpoint, the card. */
export interface CallScope {
  context: ToolContext;
  /** Runs the prepared call if it is permitted, and throws a DeniedError if not. */
  run(prepared: PreparedCall): Promise<ToolOutput>;
  /** Called in the order of the calls. */
  finish(outcome: Outcome): Promise<void>;
}

export interface CallRunner {
  tools: ReadonlyMap<string, Tool>;
  roots: readonly string[];
  signal: AbortSignal;
  open(call: Call): CallScope;
}

type Checked = { call: Call; readOnly: boolean } & ({ tool: Tool } | { problem: ToolError });

export async function runCalls(
  blocks: readonly ToolUseBlockParam[],
  cutCalls: readonly string[],
  runner: CallRunner,
): Promise<void> {
  const checked = await Promise.all(blocks.map((block) => check(block, cutCalls.includes(block.id), runner)));
  for (const batch of batches(checked)) {
    const started = batch.map((each) => {
      const scope = runner.open(each.call);
      return { scope, outcome: outcomeOf(each, scope, runner.signal) };
    });
    for (const { scope, outcome } of started) await scope.finish(await outcome);
  }
}

function batches(calls: readonly Checked[]): Checked[][] {
  const all: Checked[][] = [];
  for (const call of calls) {
    const last = all.at(-1);
    if (call.readOnly && last?.[0]?.readOnly && last.length < MAX_PARALLEL) last.push(call);
    else all.push([call]);
  }
  return all;
}

async function check(
  block: ToolUseBlockParam,
  isCut: boolean,
  { tools, roots }: CallRunner,
): Promise<Checked> {
  const call: Call = {
    id: block.id,
    name: block.name,
    input: Object(block.input) as Call['input'],
    label: '',
  };
  const refused = (message: string) => ({
    call,
    readOnly: false,
    problem: new ToolError('badParameters', message),
  });
  if (isCut)
    return refused(
      'This call was cut off by the output limit, so it did not run. Send it again in smaller pieces.',
    );
  const tool = tools.get(block.name);
  if (!tool)
    return refused(`There is no tool named ${block.name}. The tools are: ${[...tools.keys()].join(', ')}.`);
  const parsed = tool.input.safeParse(block.input);
  if (!parsed.success) {
    return refused(
      `The input does not fit ${tool.name}. Correct it and call again.\n${z.prettifyError(parsed.error)}`,
    );
  }
  call.input = parsed.data as Call['input'];
  try {
    call.label = tool.label(call.input, roots);
    return { call, tool, readOnly: await tool.isReadOnly(call.input) };
  } catch (error) {
    return refused(messageOf(error));
  }
}

async function outcomeOf(checked: Checked, scope: CallScope, signal: AbortSignal): Promise<Outcome> {
  const failure = (status: ToolStatus, content: string) => ({ status, output: { content, isError: true } });
  if (signal.aborted) return failure('stopped', 'The user stopped the turn before this call ran.');
  for (let retries = 0; ; retries++) {
    try {
      if ('problem' in checked) throw checked.problem;
      const running = checked.tool
        .prepare(checked.call.input, scope.context)
        .then((prepared) => scope.run(prepared));
      // A call that may write is waited for, so that its checkpoint holds all that it did.
      const output = await (checked.readOnly ? untilAborted(running, signal) : running);
      if (output.background) return { status: 'background', output };
      if (output.denied) return { status: 'denied', output };
      return {
        status: output.killed && signal.aborted ? 'stopped' : output.isError ? 'failed' : 'done',
        output,
      };
    } catch (error) {
      if (signal.aborted) return failure('stopped', 'The user stopped this call before it returned.');
      if (error instanceof DeniedError) return failure('denied', error.message);
      const errorKind = error instanceof ToolError ? error.kind : undefined;
      if (errorKind === 'transient' && checked.readOnly && retries < MAX_TRANSIENT_RETRIES) continue;
      return { ...failure('failed', messageOf(error)), errorKind };
    }
  }
}
