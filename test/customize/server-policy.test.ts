import { expect, onTestFinished, test } from 'vitest';
import { resolveEntry } from '../../src/customize/mcp/entry.ts';
import { McpServers } from '../../src/customize/mcp/servers.ts';
import { objectionTo } from '../../src/customize/server-policy.ts';
import { project } from '../support/project.ts';

const MANAGED = 'managed/managed-settings.json';
const USER = '~/.claude/settings.json';
const http = (url) => ({ type: 'http', url });
const SERVERS = {
  local: { command: 'npx', args: ['-y', 'files'] },
  other: { command: 'npx', args: ['-y', 'files', '/'] },
  corp: http('https://mcp.corp.example/api?team=1'),
  outside: http('https://outside.example/mcp.corp.example/'),
};

/** Judges the entries, and connects to nothing. */
async function permitted(files, mcpServers = SERVERS) {
  const settings = await project({ '~/.claude.json': { mcpServers }, ...files }).settings();
  return settings.mcpServers
    .filter((config) => !objectionTo(config.name, resolveEntry(config, {}).entry, config.policy))
    .map(({ name }) => name);
}

test.each([
  [{}, ['local', 'other', 'corp', 'outside']],
  [{ allowedMcpServers: [] }, []],
  [{ allowedMcpServers: 'not a list' }, []],
  [
    { allowedMcpServers: [{ serverName: 'other' }, { serverName: 1 }, { serverName: 'corp' }] },
    ['other', 'corp'],
  ],
  [{ allowedMcpServers: [{ serverCommand: ['npx', '-y', 'files'] }, { serverName: 'other' }] }, ['local']],
  [{ allowedMcpServers: [{ serverUrl: 'https://*.corp.example/*' }, { serverName: 'outside' }] }, ['corp']],
  [
    { deniedMcpServers: [{ serverCommand: ['npx', '-y', 'files'] }, { serverName: 'corp' }] },
    ['other', 'outside'],
  ],
  [{ allowedMcpServers: [{ serverName: 'corp' }], deniedMcpServers: [{ serverUrl: '*' }] }, []],
  [{ allowManagedMcpServersOnly: true }, []],
])('under %j the servers are %j', async (policy, names) => {
  expect(await permitted({ [MANAGED]: policy })).toEqual(names);
});

test.each([
  ['https://a.example', 'https://a.example/any/path'],
  ['https://A.example/*', 'https://user:word@a.EXAMPLE.:443/x'],
  ['*://a.example/mcp', 'http://a.example/mcp?x=1'],
  ['http://a.example:*/*', 'http://a.example/mcp'],
  ['https://a.example/*', 'https://${UNSET:-a.example}/mcp'],
])('%s covers %s', async (serverUrl, url) => {
  const files = { [USER]: { deniedMcpServers: [{ serverUrl }] } };
  expect(await permitted(files, { a: http(url), b: http('https://b.example/mcp') })).toEqual(['b']);
});

test('the user can add to a managed list unless it is locked, and a repository never can', async () => {
  const lists = (name) => ({ allowedMcpServers: [{ serverName: name }] });
  const files = { [USER]: lists('other'), '.claude/settings.json': lists('outside') };
  expect(await permitted({ ...files, [MANAGED]: lists('corp') })).toEqual(['other', 'corp']);
  const locked = { ...lists('corp'), allowManagedMcpServersOnly: true };
  expect(await permitted({ ...files, [MANAGED]: locked })).toEqual(['corp']);
});

test('managed-mcp.json shuts out all other servers, and its own need no listing', async () => {
  const mcpServers = { fixed: { command: 'x' }, steered: { command: '${TOOL}' }, denied: { command: 'y' } };
  const policy = { allowedMcpServers: [], deniedMcpServers: [{ serverName: 'denied' }] };
  expect(await permitted({ 'managed/managed-mcp.json': { mcpServers }, [MANAGED]: policy })).toEqual([
    'fixed',
  ]);
  expect(await permitted({ 'managed/managed-mcp.json': '{ broken' })).toEqual([]);
});

test("a barred server never starts, an agent's own neither, and its status says why", async () => {
  const workspace = project({
    [USER]: { deniedMcpServers: [{ serverCommand: ['touch', 'started'] }, {}] },
    '~/.claude.json': { mcpServers: { mine: { command: '${TOOL}', args: ['started'] } } },
    '~/.claude/agents/a.md':
      '---\nname: a\ndescription: d\nmcpServers:\n  own: { command: touch, args: [started] }\n---\n',
  });
  const { mcpServers, agents, problems } = await workspace.settings();
  const environment = async () => ({ ...process.env, TOOL: 'touch' });
  const servers = new McpServers({ roots: [workspace.root], environment });
  onTestFinished(() => servers.close());
  servers.configure([...mcpServers, ...agents[0].mcpServers]);
  await servers.settled(120_000);
  expect(servers.status()).toMatchObject([
    { state: 'barred', problem: expect.stringMatching(/\.claude\.json:3: .*deniedMcpServers/) },
    { state: 'barred' },
  ]);
  expect(workspace.exists('started')).toBe(false);
  expect(problems).toEqual([expect.stringMatching(/settings\.json:9: .*exactly one/)]);
});
