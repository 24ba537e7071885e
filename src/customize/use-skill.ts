import type { Hook } from './hooks/config.ts';
import { fillTemplate } from './skill-template.ts';
import type { Skill } from './skills.ts';
import { expandVariables } from './variables.ts';

export interface SkillHost {
  sessionId: string;
  effort?: string;
  /** Adds permission rules for the rest of the turn. */
  extendRules(rules: { allow: string[]; deny: string[] }): void;
  addHooks(hooks: Hook[]): void;
  /** Runs it as a Bash call would, permission check included. Gives its output, or why it did not run. */
  runCommand(command: string): Promise<string>;
}

/** Puts a skill's rules and hooks in force, and gives the text for the model. */
export async function useSkill(skill: Skill, args: string, host: SkillHost): Promise<string> {
  const variables: Record<string, string> = {
    ...skill.variables,
    CLAUDE_SESSION_ID: host.sessionId,
    CLAUDE_EFFORT: host.effort ?? '',
  };
  const allow = skill.allowedTools.map((rule) => expandVariables(rule, variables));
  host.extendRules({ allow, deny: skill.disallowedTools });
  host.addHooks(skill.hooks);
  const text = await fillTemplate(skill.body, {
    args: args.trim(),
    argumentNames: skill.argumentNames,
    variables,
    run: async (command) =>
      skill.mayRunCommands
        ? (await host.runCommand(command)).trimEnd()
        : `[Not run, as it is not approved or is turned off: ${command}]`,
  });
  return skill.directory
    ? `This skill's files are in ${skill.directory}\n\n${text}`
    : text || `/${skill.name}`;
}
