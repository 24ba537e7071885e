import type { Tool } from '../../tools/tool.ts';
import type { Session } from '../session/session.ts';

/** The tools that a session may call now, by name. */
export function toolsOf(session: Session): Map<string, Tool> {
  const tools = [...session.toolbox.tools, ...session.recovery.tools].filter(
    (tool) => !session.workspace.policy.hides(tool.name),
  );
  return new Map(tools.map((tool) => [tool.name, tool]));
}
