// Skills and custom commands in a turn: their rules, hooks and model last until it ends.
import { textOf } from '../../agent/context.ts';
import { DeniedError } from '../../agent/calls.ts';
import { modelNamed } from '../../agent/subagents.ts';
import type { Skill } from '../../customize/skills.ts';
import { useSkill } from '../../customize/use-skill.ts';
import type { ToolOutput } from '../../tools/tool.ts';
import type { Step } from '../session/step.ts';
import type { TurnScope } from '../turn/scope.ts';

const asText = (content: ToolOutput['content']) => (typeof content === 'string' ? content : textOf(content));

/** The skill's text. Its commands are judged like Bash calls, and what they write is part of `step`. */
export function loadSkill(scope: TurnScope, skill: Skill, args: string, step: Step): Promise<string> {
  const { session } = scope;
  if (!skill.fork)
    session.overrides = {
      model: modelNamed(skill.model) ?? session.overrides.model,
      effort: skill.effort ?? session.overrides.effort,
    };
  return useSkill(skill, args, {
    sessionId: session.root.id,
    effort: session.effort,
    extendRules: (rules) => session.rights.extend(rules),
    addHooks: (hooks) => scope.onEnd(session.hooks.add(hooks)),
    runCommand: (command) =>
      runCommand(scope, command, step).catch((error: unknown) => {
        if (error instanceof DeniedError) return `[Not run: ${error.message}]`;
        throw error;
      }),
  });
}

async function runCommand(scope: TurnScope, command: string, step: Step): Promise<string> {
  const { session, signal, approvals } = scope;
  const bash = session.toolbox.tools.find((tool) => tool.name === 'Bash')!;
  const input = { command };
  const prepared = await bash.prepare(input, scope.toolContext());
  const hook = await session.hooks.run('PreSkillShellCommand', input, signal, { step });
  if (hook.blocked !== undefined) throw new DeniedError(hook.blocked);
  await approvals.require({
    call: { id: '', name: bash.name, input, label: command },
    prepared,
    step,
    hook: hook.permission,
  });
  const { content } = await step.around(prepared.writes, signal, () => prepared.run());
  return asText(content);
}

/** What the Skill tool returns: the text or, for a skill that forks, its subagent's answer. */
export async function runSkill(scope: TurnScope, skill: Skill, args: string, step: Step): Promise<string> {
  const prompt = await loadSkill(scope, skill, args, step);
  if (!skill.fork) return prompt;
  const request = {
    description: skill.name,
    prompt,
    subagent_type: skill.fork.agent,
    model: skill.model,
    run_in_background: false,
  };
  const { content } = await scope.session.subagents.start(request, step, scope.signal);
  return `The skill ran in a subagent, which answered:\n\n${asText(content)}`;
}
