// Real MCP servers for tests, as entries for `.mcp.json`, and a way to use them as the app does.
import { mkdtempSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { McpServers } from '../../../src/customize/mcp/servers.ts';
import { resolveMcpCall } from '../../../src/tools/mcp.ts';

export * from './entries.ts';

export function mcpBench(entries, host = {}) {
  const root = realpathSync(mkdtempSync(join(homedir(), 'mcp-')));
  const servers = new McpServers({ roots: [root], environment: async () => process.env, ...host });
  onTestFinished(() => servers.close());
  const configure = (named, held = []) =>
    servers.configure(
      Object.entries(named).map(([name, entry]) => ({
        name,
        entry,
        scope: 'project',
        origin: '.mcp.json:3',
        variables: { CLAUDE_PROJECT_DIR: root },
        policy: { denied: [] },
      })),
      held,
    );
  configure(entries);

  const signal = new AbortController().signal;
  async function prepare(name, given = {}, { hook, ...context } = {}) {
    const { tool, input } = resolveMcpCall(servers, { name, input: given }, hook);
    return tool.prepare(tool.input.parse(input), { signal, onOutput: () => {}, ...context });
  }
  const call = async (name, input = {}, context = {}) => (await prepare(name, input, context)).run();
  const text = async (name, input = {}, context = {}) =>
    (await call(name, input, context)).content.map((block) => block.text).join('\n');
  const status = async () => {
    await servers.settled(120_000);
    return servers.status();
  };
  return { root, servers, signal, configure, prepare, call, text, status };
}
