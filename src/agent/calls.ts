// Runs the calls of one reply. Whatever happens, each gets exactly one result, in order.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { z } from 'zod';
import { untilAborted } from '../platform/abort.ts';
import { messageOf } from '../platform/errors.ts';
import type { ToolStatus } from '../protocol/chat.ts';
import { AGENT_TOOL } from '../tools/agent.ts';
import { type Tool, ToolError, type ToolOutput } from '../tools/tool.ts';

const MAX_PARALLEL = 8;
const RETRY_WAITS_MS = [250, 750];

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
  /** Runs the call if it is permitted, and throws a DeniedError if not. */
  run(tool: Tool): Promise<ToolOutput>;
  /** Called in the order of the calls. */
  finish(outcome: Outcome): Promise<void>;
}

export interface CallRunner {
  resolve(block: ToolUseBlockParam): { tool: Tool; input: unknown } | undefined;
  toolNames: readonly string[];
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
    try {
      for (const { scope, outcome } of started) await scope.finish(await outcome);
    } finally {
      await Promise.all(started.map(({ outcome }) => outcome));
    }
  }
}

/** Reads run beside reads, and subagents beside subagents. All else runs alone. */
function batches(calls: readonly Checked[]): Checked[][] {
  const groupOf = ({ call, readOnly }: Checked) =>
    readOnly ? 'read' : call.name === AGENT_TOOL ? 'agent' : undefined;
  const all: Checked[][] = [];
  for (const call of calls) {
    const last = all.at(-1);
    const joins =
      last?.[0] && groupOf(call) && groupOf(call) === groupOf(last[0]) && last.length < MAX_PARALLEL;
    if (joins) last.push(call);
    else all.push([call]);
  }
  return all;
}

export function parseInput(tool: Tool, input: unknown): Call['input'] {
  const parsed = tool.input.safeParse(input);
  if (parsed.success) return parsed.data as Call['input'];
  throw new ToolError(
    'badParameters',
    `The input does not fit ${tool.name}. Correct it and call again.\n${z.prettifyError(parsed.error)}`,
  );
}

async function check(block: ToolUseBlockParam, isCut: boolean, runner: CallRunner): Promise<Checked> {
  const call: Call = {
    id: block.id,
    name: block.name,
    input: Object(block.input) as Call['input'],
    label: '',
  };
  try {
    if (isCut)
      throw new Error(
        'This call was cut off by the output limit, so it did not run. Send it again in smaller pieces.',
      );
    const { tool, input } = runner.resolve(block) ?? {};
    if (!tool)
      throw new Error(
        `You have no tool named ${block.name}. Your tools are: ${runner.toolNames.join(', ')}.`,
      );
    call.name = tool.name;
    call.input = parseInput(tool, input);
    call.label = tool.label(call.input, runner.roots);
    return { call, tool, readOnly: await tool.isReadOnly(call.input) };
  } catch (error) {
    return { call, readOnly: false, problem: new ToolError('badParameters', messageOf(error)) };
  }
}

async function outcomeOf(checked: Checked, scope: CallScope, signal: AbortSignal): Promise<Outcome> {
  const failure = (status: ToolStatus, content: string) => ({ status, output: { content, isError: true } });
  if (signal.aborted) return failure('stopped', 'The user stopped the turn before this call ran.');
  for (let retries = 0; ; retries++) {
    try {
      if ('problem' in checked) throw checked.problem;
      const running = scope.run(checked.tool);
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
      const wait = errorKind === 'transient' && checked.readOnly ? RETRY_WAITS_MS[retries] : undefined;
      const triesAgain = wait !== undefined && (await sleep(wait, true, { signal }).catch(() => false));
      if (!triesAgain) return { ...failure('failed', messageOf(error)), errorKind };
    }
  }
}
