import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { awkwardServer, everythingServer, mcpBench } from '../support/mcp/index.ts';
import { everythingOver, everythingOverWebSocket, protectedServer } from '../support/mcp/remote.ts';

const withVariables = (variables) => ({ environment: async () => ({ ...process.env, ...variables }) });
const isRunning = (pid) => {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
};

test.each([
  ['stdio', async () => ({ entry: everythingServer() })],
  ['streamable HTTP', () => everythingOver('http')],
  ['SSE', () => everythingOver('sse')],
  ['WebSocket', everythingOverWebSocket],
])('tools, prompts and resources work over %s', async (_name, start) => {
  const { status, text } = mcpBench({ demo: (await start()).entry });
  const [row] = await status();
  expect(row).toMatchObject({ name: 'demo', state: 'connected', problem: undefined });
  expect(Math.min(row.tools, row.prompts, row.resources)).toBeGreaterThan(0);
  expect(await text('mcp__demo__echo', { message: 'héllo 🙂' })).toBe('Echo: héllo 🙂');
});

test('a local server that speaks only the newer protocol connects', async () => {
  expect(await mcpBench({ new: awkwardServer('modern') }).text('mcp__new__a_b')).toBe('a_b');
});

test("a hook gets a tool's text, or its error", async () => {
  const { servers, signal } = mcpBench({ odd: awkwardServer() });
  expect(await servers.callForText('odd', 'a.b', {}, signal)).toBe('a.b');
  await expect(servers.callForText('odd', 'nothing', {}, signal)).rejects.toThrow(/odd failed/);
});

describe('variables', () => {
  test('expand with defaults, stay as written when unset, and never give the API key', async () => {
    const env = {
      A: '${SET}',
      B: '${MISSING:-default}',
      C: '${EMPTY:-default}',
      D: '${MISSING}',
      E: '${ANTHROPIC_API_KEY}',
      F: '${CLAUDE_PROJECT_DIR}',
      G: 5,
    };
    const { root, text, status } = mcpBench(
      { demo: { ...everythingServer(), env, unknownKey: true } },
      withVariables({ SET: '$& ${EMPTY}', EMPTY: '' }),
    );
    expect(JSON.parse(await text('mcp__demo__get-env'))).toMatchObject({
      A: '$& ${EMPTY}',
      B: 'default',
      C: '',
      D: '${MISSING}',
      E: '',
      F: root,
      G: '5',
    });
    expect((await status())[0].problem).toBe('.mcp.json:3: Not set in the environment: MISSING.');
  });

  test('reach headers, as does the output of headersHelper', async () => {
    const { entry, requests } = await everythingOverWebSocket();
    const headersHelper = `"${process.execPath}" -p "JSON.stringify({ name: process.env.CLAUDE_CODE_MCP_SERVER_NAME })"`;
    await mcpBench(
      { demo: { ...entry, headers: { token: '${TOKEN}' }, headersHelper } },
      withVariables({ TOKEN: 'abc' }),
    ).status();
    expect(requests[0].headers).toMatchObject({
      token: 'abc',
      name: 'demo',
      'sec-websocket-protocol': 'mcp',
    });
  });
});

test.each([
  [{ url: 'http://127.0.0.1/' }, /needs a "type"/],
  [{ type: 'grpc', url: 'x' }, /"type"/],
  [{ command: 'x', args: 'y' }, /"args"/],
  [{ type: 'http', url: 'localhost:80' }, /must start with http/],
  [
    { type: 'http', url: 'http://127.0.0.1/', headersHelper: 'echo secret' },
    /print a JSON object of strings\.$/,
  ],
  [{ command: 'no-such-mcp-server' }, /no-such-mcp-server was not found/],
  [
    { command: process.execPath, args: ['-e', 'console.error("Bad token", process.argv[1])', '${TOKEN}'] },
    /Bad token \$\{TOKEN\}$/,
  ],
])('a mistake is reported with its file and line: %j', async (entry, problem) => {
  const [row] = await mcpBench({ bad: entry }, withVariables({ TOKEN: 'a-secret-value' })).status();
  expect(row).toMatchObject({ state: 'failed', problem: expect.stringMatching(problem) });
  expect(row.problem).toMatch(/^\.mcp\.json:3: /);
});

describe('a connection', () => {
  test('that never answers holds up neither the others nor closing', async () => {
    const silent = { command: process.execPath, args: ['-e', 'process.stdin.resume()'] };
    const { servers, text } = mcpBench({ silent, working: awkwardServer() });
    expect(await text('mcp__working__a_b')).toBe('a_b');
    await servers.settled(10);
    expect(servers.status().map((row) => row.state)).toEqual(['connecting', 'connected']);
    await servers.close();
  });

  test('that crashes comes back by itself, and the call is not repeated', async () => {
    const { root, servers, call } = mcpBench({ odd: awkwardServer() });
    expect(await call('mcp__odd__crash')).toMatchObject({
      isError: true,
      killed: true,
      content: expect.stringContaining('part of its work'),
    });
    await expect.poll(() => servers.status()[0].state).toBe('connected');
    expect(readFileSync(join(root, 'crashes.txt'), 'utf8')).toBe('x');
  });

  test.each(['http', 'sse'])('over %s survives a restart of the server', async (type) => {
    const first = await everythingOver(type);
    const { status, text } = mcpBench({ demo: first.entry });
    await status();
    await first.stop();
    await everythingOver(type, first.port);
    expect(await text('mcp__demo__echo', { message: 'again' })).toBe('Echo: again');
  });

  test('to a server that is down says so, and works once it is up', async () => {
    const { entry, port, stop } = await everythingOver('http');
    await stop();
    const { text } = mcpBench({ demo: entry });
    await expect(text('mcp__demo__echo')).rejects.toThrow(/not connected.*ECONNREFUSED/);
    await everythingOver('http', port);
    expect(await text('mcp__demo__echo', { message: 'up' })).toBe('Echo: up');
  });

  test('is kept while its entry is unchanged, and its process ends with it', async () => {
    const { servers, configure, text } = mcpBench({ odd: awkwardServer() });
    const first = await text('mcp__odd__pid');
    configure({ odd: awkwardServer() }, ['new']);
    expect(await text('mcp__odd__pid')).toBe(first);
    expect(servers.status()[1]).toMatchObject({ name: 'new', state: 'awaitingApproval' });

    configure({ odd: awkwardServer('changed') });
    const second = await text('mcp__odd__pid');
    void servers.get('odd').connect();
    await servers.get('odd').connect();
    const third = await text('mcp__odd__pid');
    await servers.close();
    expect(new Set([first, second, third]).size).toBe(3);
    expect([first, second, third].filter(isRunning)).toEqual([]);
  });

  test('is refused when its name cannot be told from another', async () => {
    const rows = await mcpBench({ 'a.b': awkwardServer(), a__b: awkwardServer() }).status();
    expect(rows).toMatchObject([
      { state: 'connected' },
      { state: 'failed', problem: expect.stringContaining('Rename') },
    ]);
  });
});

describe('OAuth', () => {
  async function setUp(more = {}) {
    const { entry, state } = await protectedServer();
    const stored = new Map();
    const opened = [];
    const host = {
      secrets: {
        get: async (key) => stored.get(key),
        store: async (key, value) => void stored.set(key, value),
        delete: async (key) => void stored.delete(key),
      },
      openBrowser: async (url) => opened.push(await fetch(url)),
    };
    const open = () => mcpBench({ vault: { ...entry, ...more } }, host);
    return { state, stored, opened, host, open, ...open() };
  }

  test('opens no browser and registers nothing until the user signs in', async () => {
    const { status, state, opened, text } = await setUp();
    expect((await status())[0].state).toBe('needsSignIn');
    await expect(text('mcp__vault__open')).rejects.toThrow(/needs a sign-in/);
    expect([opened, state.issuerRequests]).toEqual([[], []]);
  });

  test('lasts across windows, refreshes, and ends with signing out', async () => {
    const { servers, state, stored, opened, open, text, status } = await setUp({
      headers: { 'x-team': 'ours' },
    });
    await servers.get('vault').signIn();
    expect(await text('mcp__vault__open')).toBe('Opened');
    state.access.clear();
    expect(await open().text('mcp__vault__open')).toBe('Opened');
    state.access.clear();
    expect(await text('mcp__vault__open')).toBe('Opened');
    expect(opened).toHaveLength(1);
    expect(state.serverRequests.at(-1).headers.get('x-team')).toBe('ours');
    expect(state.issuerRequests.some((request) => request.headers.has('x-team'))).toBe(false);

    await servers.get('vault').signOut();
    expect([(await status())[0].state, stored.size]).toEqual(['needsSignIn', 0]);
  });

  test('asks for a new sign-in when the tokens are revoked', async () => {
    const { servers, state, opened, call } = await setUp();
    await servers.get('vault').signIn();
    state.access.clear();
    state.refresh.clear();
    expect((await call('mcp__vault__open')).content).toContain('needs a sign-in');
    expect([servers.status()[0].state, opened.length]).toEqual(['needsSignIn', 1]);
  });

  test('keeps nothing of a declined sign-in', async () => {
    const { servers, state, stored } = await setUp();
    state.approves = false;
    await expect(servers.get('vault').signIn()).rejects.toThrow(/declined/);
    expect(stored.size).toBe(0);
  });

  test('gives no token to another server of the same name', async () => {
    const { servers, host } = await setUp();
    await servers.get('vault').signIn();
    const other = await protectedServer();
    await mcpBench({ vault: other.entry }, host).status();
    expect(other.state.serverRequests.map((request) => request.headers.get('authorization'))).toEqual([null]);
  });

  test('is not offered for a server with a token of its own', async () => {
    const { status } = await setUp({ headers: { Authorization: 'Bearer stale' } });
    expect((await status())[0]).toMatchObject({ state: 'failed', problem: expect.stringContaining('401') });
  });
});
