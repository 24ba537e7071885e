import { prefixOf } from '../../customize/mcp/names.ts';
import type { McpServer } from '../../customize/mcp/server.ts';
import { McpServers } from '../../customize/mcp/servers.ts';
import type { Workspace } from '../workspace.ts';

/** The MCP servers that an agent's definition brings along, in front of its parent's. They end with the agent. */
export class AgentServers extends McpServers {
  readonly #shared: McpServers;

  constructor(workspace: Workspace, shared: McpServers) {
    const { roots, host } = workspace;
    super({
      roots,
      secrets: host.secrets,
      openBrowser: host.openBrowser,
      environment: () => workspace.environment(),
    });
    this.#shared = shared;
  }

  override get all(): McpServer[] {
    return [...super.all, ...this.#shared.all.filter(({ config }) => !super.ownerOf(prefixOf(config.name)))];
  }

  override get(name: string): McpServer {
    return super.ownerOf(prefixOf(name)) ?? this.#shared.get(name);
  }

  override ownerOf(fullName: string): McpServer | undefined {
    return super.ownerOf(fullName) ?? this.#shared.ownerOf(fullName);
  }
}
