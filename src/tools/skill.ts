import { z } from 'zod';
import type { Skill } from '../customize/skills.ts';
import { ToolError, type Tool, type ToolContext } from './tool.ts';

const Input = z.object({
  skill: z.string().min(1).describe('The name, as listed.'),
  args: z.string().optional().describe('Arguments, as they would be typed after the slash command.'),
});

const MAX_LISTING = 24_000;

const DESCRIPTION = `Loads a skill: instructions that the user or the project wrote for one kind of task. When a task fits a skill's description, load it before you start, then follow what it says. Use only names that are listed here or in a later notice. A skill whose text is already in the conversation need not be loaded again.`;

/** The list that the model chooses from. Also the text of a notice, when skills change under a conversation. */
export function describeSkills(skills: readonly Skill[]): string {
  const usable = skills.filter((skill) => skill.modelInvocable);
  const share = Math.floor(MAX_LISTING / usable.length);
  const lines = usable.map(({ name, argumentHint, description, paths }) => {
    const files = paths.length > 0 ? ` (for ${paths.join(', ')})` : '';
    return `- ${name}${argumentHint ? ` ${argumentHint}` : ''}${files}: ${description.slice(0, share)}`;
  });
  return lines.length > 0 ? `Skills:\n${lines.join('\n')}`.toWellFormed() : 'There are no skills at present.';
}

export interface SkillToolOptions {
  skills(): readonly Skill[];
  /** Gives the skill's text or, for one that forks, its subagent's answer. */
  use(skill: Skill, args: string, context: ToolContext): Promise<string>;
}

export function createSkillTool(options: SkillToolOptions): Tool<z.infer<typeof Input>> {
  return {
    name: 'Skill',
    description: `${DESCRIPTION}\n\n${describeSkills(options.skills())}`,
    input: Input,
    label: ({ skill, args }) => [skill, args].join(' ').trim(),
    // It changes the rules and hooks for the calls after it.
    isReadOnly: () => false,
    async prepare({ skill: written, args = '' }, context) {
      const name = written.trim().replace(/^\//, '');
      const skill = options.skills().find((candidate) => candidate.name === name);
      if (!skill)
        throw new ToolError(
          'badParameters',
          `There is no skill named ${name}. ${describeSkills(options.skills())}`,
        );
      if (!skill.modelInvocable)
        throw new ToolError('badParameters', `Only the user can start this skill, by typing /${name}.`);
      return {
        // Its commands are judged and checkpointed one by one when they run.
        access: { kind: 'named', specifier: `${name} ${args}`.trim(), readOnly: true },
        writes: 'nothing',
        run: async () => ({ content: await options.use(skill, args, context) }),
      };
    },
  };
}
