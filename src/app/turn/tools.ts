import type { ToolUseBlockParam } from '@anthropic-ai/sdk/resources/messages';
import { AGENT_TOOL, createAgentTool } from '../../tools/agent.ts';
import { mcpTools, resolveMcpCall } from '../../tools/mcp.ts';
import { createSkillTool } from '../../tools/skill.ts';
import type { Tool, ToolContext } from '../../tools/tool.ts';
import { addTeammate, teamTools } from '../agents/team-tools.ts';
import { elicitationHook } from '../customize/mcp.ts';
import { runSkill } from '../customize/skills.ts';
import type { TurnScope } from './scope.ts';

/** The tools of one turn. */
export class TurnTools {
  readonly offered: Tool[];
  readonly #scope: TurnScope;

  constructor(scope: TurnScope) {
    this.#scope = scope;
    const { session } = scope;
    const { workspace, subagents } = session;
    const stepOf = (context: ToolContext) => scope.steps.get(context)!;
    const forTeam = teamTools(scope);
    const all: Tool[] = [
      ...session.toolbox.tools.filter(({ name }) => name !== 'TodoWrite' || forTeam.length === 0),
      ...session.recovery.tools,
      createAgentTool(
        subagents.kinds,
        async (request, context) =>
          request.name === undefined
            ? subagents.start(request, stepOf(context), context.signal)
            : addTeammate(session, request, request.name, stepOf(context)),
        forTeam.length > 0 && !session.delegation,
      ),
      createSkillTool({
        skills: () => workspace.settings.skills,
        use: (skill, args, context) => runSkill(scope, skill, args, stepOf(context)),
      }),
      ...mcpTools(session.mcp),
    ];
    this.offered = [
      ...all.filter(({ name }) => session.rights.mayUse(name)),
      ...forTeam.filter(({ name }) => !session.rights.policy.hides(name)),
    ];
  }

  /** The tool behind a call, with the input that is meant for it. */
  resolve({ name, input }: ToolUseBlockParam): { tool: Tool; input: unknown } | undefined {
    const { session } = this.#scope;
    const mcp = resolveMcpCall(session.mcp, { name, input }, elicitationHook(this.#scope));
    if (mcp) return session.rights.mayUse(mcp.tool.name) ? mcp : undefined;
    const tool = this.offered.find((each) => each.name === (name === 'Task' ? AGENT_TOOL : name));
    return tool && { tool, input };
  }
}
