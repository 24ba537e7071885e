// From what each hook answered to what happens.
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { EVENTS, type HookEvent } from './events.ts';

/** What a handler gave back, in a command's terms. */
export interface Answer {
  /** 0 is success, 2 is "block", and any other is a failure. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface Outcome {
  /**
   * Why a hook objects. Before an action, it must not happen. After a tool, tell the model. On Stop,
   * SubagentStop and TeammateIdle, the model must go on.
   */
  blocked?: string;
  /** From PreToolUse, PermissionRequest and PreSkillShellCommand. A denial is in `blocked`. */
  permission?: { behavior: 'allow' | 'ask'; reason?: string };
  /** Replaces the whole input, which must be validated and judged again. */
  updatedInput?: Record<string, unknown>;
  updatedOutput?: unknown;
  /** From a PermissionRequest hook that allows. Each is yet to be checked. */
  updatedPermissions?: unknown[];
  /** From MessageDisplay: what the user reads in place of the model's text. */
  displayContent?: string;
  elicitation?: { action: 'accept' | 'decline' | 'cancel'; content?: Record<string, unknown> };
  /** The turn must end. The text is for the user. */
  stop?: string;
  /** For the model. */
  context: string[];
  /** For the user. */
  messages: string[];
}

const text = z.string().nullish();
const Input = z.record(z.string(), z.unknown()).nullish();
const Output = z.object({
  continue: z.boolean().nullish(),
  stopReason: text,
  systemMessage: text,
  decision: text,
  reason: text,
  hookSpecificOutput: z
    .object({
      hookEventName: text,
      additionalContext: text,
      permissionDecision: z.enum(['allow', 'ask', 'defer', 'deny']).nullish(),
      permissionDecisionReason: text,
      updatedInput: Input,
      updatedToolOutput: z.unknown().optional(),
      updatedMCPToolOutput: z.unknown().optional(),
      decision: z
        .object({
          behavior: z.enum(['allow', 'deny']),
          updatedInput: Input,
          updatedPermissions: z.array(z.unknown()).nullish(),
          message: text,
          interrupt: z.boolean().nullish(),
        })
        .nullish(),
      displayContent: text,
      action: z.enum(['accept', 'decline', 'cancel']).nullish(),
      content: Input,
    })
    .nullish(),
});

function parseOutput(stdout: string): { output?: z.infer<typeof Output>; mistake?: string } {
  if (!/^\s*\{[^]*\}\s*$/.test(stdout)) return {};
  try {
    return { output: Output.parse(JSON.parse(stdout)) };
  } catch (error) {
    return {
      mistake: t(
        'Its output is not valid: {0}',
        error instanceof z.ZodError ? z.prettifyError(error) : String(error),
      ),
    };
  }
}

export function interpret(
  event: HookEvent,
  { code, stdout, stderr }: Answer,
): { outcome: Outcome; failure?: string } {
  const { blocks, speaks } = EVENTS[event];
  const { output, mistake } = parseOutput(stdout);
  const specific = output?.hookSpecificOutput;
  const context = output
    ? specific?.additionalContext
    : speaks && code === 0 && !mistake
      ? stdout.trim()
      : undefined;
  const outcome: Outcome = {
    context: context ? [context] : [],
    messages: output?.systemMessage ? [output.systemMessage] : [],
  };
  const objection = (reason?: string | null) =>
    reason || stderr.trim() || 'A hook objected without giving a reason.';

  if (output?.continue === false) outcome.stop = output.stopReason || t('A hook stopped the turn.');
  if (event === 'PreToolUse' || event === 'PreSkillShellCommand') {
    const decision = specific?.permissionDecision ?? (output?.decision === 'approve' ? 'allow' : undefined);
    const reason = specific?.permissionDecisionReason ?? undefined;
    if (decision === 'deny') outcome.blocked = objection(reason);
    else if (decision) outcome.permission = { behavior: decision === 'allow' ? 'allow' : 'ask', reason };
    outcome.updatedInput = specific?.updatedInput ?? undefined;
  } else if (event === 'PermissionRequest' && specific?.decision) {
    const { behavior, message, interrupt, updatedInput, updatedPermissions } = specific.decision;
    if (behavior === 'allow') {
      outcome.permission = { behavior };
      outcome.updatedInput = updatedInput ?? undefined;
      outcome.updatedPermissions = updatedPermissions ?? undefined;
    } else outcome.blocked = objection(message);
    if (interrupt) outcome.stop ??= outcome.blocked;
  } else if (event === 'PostToolUse') {
    outcome.updatedOutput = specific?.updatedToolOutput ?? specific?.updatedMCPToolOutput;
  } else if (event === 'MessageDisplay') {
    outcome.displayContent = specific?.displayContent ?? undefined;
  } else if (event.startsWith('Elicitation') && specific?.action) {
    outcome.elicitation = { action: specific.action, content: specific.content ?? undefined };
  }
  if (blocks && (code === 2 || output?.decision === 'block')) outcome.blocked ??= objection(output?.reason);

  const failed = code !== 0 && outcome.blocked === undefined;
  return {
    outcome,
    failure: mistake ?? (failed ? stderr.trim() || t('It exited with code {0}.', code) : undefined),
  };
}

/** The strictest decision wins. Among replacements, the first in the order of the settings does. */
export function merge(outcomes: Outcome[]): Outcome {
  const all = <Key extends keyof Outcome>(key: Key) =>
    outcomes.map((outcome) => outcome[key]).filter((value) => value !== undefined);
  const blocked = all('blocked').join('\n') || undefined;
  const permissions = blocked === undefined ? all('permission') : [];
  return {
    blocked,
    permission: permissions.find((permission) => permission.behavior === 'ask') ?? permissions[0],
    updatedInput: all('updatedInput')[0],
    updatedOutput: all('updatedOutput')[0],
    updatedPermissions: blocked === undefined ? all('updatedPermissions')[0] : undefined,
    displayContent: all('displayContent')[0],
    elicitation: all('elicitation').find(({ action }) => action !== 'accept') ?? all('elicitation')[0],
    stop: all('stop')[0],
    context: all('context').flat(),
    messages: all('messages').flat(),
  };
}
