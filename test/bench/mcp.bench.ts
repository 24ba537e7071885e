// What MCP costs with no server and with three.
import { tmpdir } from 'node:os';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { McpServers } from '../../src/customize/mcp/servers.ts';
import { mcpNotice, mcpTools, resolveMcpCall } from '../../src/tools/mcp.ts';
import { awkwardServer, everythingServer, filesystemServer } from '../support/mcp/entries.ts';
import { medianTime } from './support/repeat.ts';

const rows = {};
for (const entries of [[], [everythingServer(), filesystemServer(tmpdir()), awkwardServer()]]) {
  const servers = new McpServers({ roots: [tmpdir()], environment: async () => process.env });
  const configs = entries.map((entry, at) => ({
    name: `s${at}`,
    entry,
    scope: 'user',
    origin: '',
    variables: {},
    policy: { denied: [] },
  }));
  const stalls = monitorEventLoopDelay({ resolution: 1 });
  stalls.enable();
  const start = await medianTime(1, () => servers.configure(configs));
  const connected = await medianTime(1, () => servers.settled(60_000));
  stalls.disable();
  const names = mcpTools(servers).map((tool) => tool.name);
  const call = async () => {
    const { tool, input } = resolveMcpCall(servers, { name: 'mcp__s0__echo', input: { message: 'hi' } });
    await (await tool.prepare(input, { signal: new AbortController().signal })).run();
  };
  rows[`${entries.length} servers`] = {
    'start, ms': start,
    'until connected, ms': connected,
    'longest stall, ms': Math.round(stalls.max / 1e6),
    'added to a step, ms': await medianTime(201, () => [
      mcpNotice(servers, names),
      resolveMcpCall(servers, { name: 'Read' }),
    ]),
    'a call, ms': entries.length > 0 ? await medianTime(201, call) : null,
  };
  await servers.close();
}
console.table(rows);
