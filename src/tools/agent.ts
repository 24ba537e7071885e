import { z } from 'zod';
import { clipEnd } from '../text/clip.ts';
import { defineTool } from './define.ts';
import type { Tool, ToolContext, ToolOutput } from './tool.ts';

export const AGENT_TOOL = 'Agent';
export const GENERAL_AGENT = 'general-purpose';
const MAX_DESCRIPTION = 1000;

const input = z.object({
  description: z.string().min(1).describe('What it is to do, in three to five words. The user sees this.'),
  prompt: z.string().min(1).describe('The whole task.'),
  subagent_type: z.string().optional().describe(`Which agent to start. Default: ${GENERAL_AGENT}.`),
  model: z
    .string()
    .optional()
    .describe('sonnet, opus, haiku, fable or a model id. Default: that of its definition, else yours.'),
  run_in_background: z
    .boolean()
    .optional()
    .describe('Go on with other work. Its answer comes later, in a notice.'),
  isolation: z
    .literal('worktree')
    .optional()
    .describe(
      'It works in a git worktree of its own. Its changes reach the workspace only if the user merges them.',
    ),
});
const teamInput = input.extend({
  name: z
    .string()
    .regex(/^[a-z][a-z\d-]{0,29}$/)
    .optional()
    .describe('Makes it a teammate, which works in the background and stays reachable under this name.'),
  plan_first: z.boolean().optional().describe('The teammate changes nothing until you approve its plan.'),
});
export type AgentRequest = z.infer<typeof teamInput>;

const DESCRIPTION = `Starts a subagent: another instance of you with a context of its own, which works on one task and gives back a single answer. Use it to keep a wide search out of your context, or to do independent pieces of work at once. For a file or a name that you already know, use Read or Grep yourself.

- It sees nothing of this conversation, so give it the goal, the paths, the constraints and what to report. It cannot ask the user questions.
- Several Agent calls in one reply run at the same time, up to eight. They share the workspace, so give each its own files.
- It has no tool or permission that you lack. Its changes are checkpointed, and the user can revert them alone.
- The user does not see its answer: pass on what matters. The answer is a report, so check what you rely on.`;

/** The list that the model chooses from. Also the text of a notice, when the list changes under a conversation. */
export function describeAgents(agents: readonly { name: string; description: string }[]): string {
  return `Agents:\n${agents.map(({ name, description }) => `- ${name}: ${clipEnd(description, MAX_DESCRIPTION)}`).join('\n')}`;
}

export function createAgentTool(
  agents: Parameters<typeof describeAgents>[0],
  start: (request: AgentRequest, context: ToolContext) => Promise<ToolOutput>,
  coordinates = false,
): Tool<AgentRequest> {
  return defineTool<AgentRequest>({
    name: AGENT_TOOL,
    description: `${DESCRIPTION}\n\n${describeAgents(agents)}`,
    input: coordinates ? teamInput : input,
    label: ({ name, description }) => (name ? `${name}: ${description}` : description),
    isReadOnly: () => false,
    prepare: async (request, context) => ({
      // Its own calls are judged and checkpointed one by one.
      access: { kind: 'named', specifier: request.subagent_type ?? GENERAL_AGENT, readOnly: true },
      writes: 'nothing',
      run: () => start(request, context),
    }),
  });
}
