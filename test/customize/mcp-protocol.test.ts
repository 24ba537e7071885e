// What the protocol allows a server to do, and what the client library leaves to its caller.
import { createMcpHandler, Server } from '@modelcontextprotocol/server';
import { expect, test } from 'vitest';
import { mcpBench } from '../support/mcp/index.ts';
import { protectedServer, serve } from '../support/mcp/remote.ts';

const tool = (name) => ({ name, inputSchema: { type: 'object' } });
const said = (text) => ({ content: [{ type: 'text', text }] });
const events = (body) => new Response(body, { headers: { 'content-type': 'text/event-stream' } });

/** A server on the older protocol, written out by hand. A method gives its result, or a whole response. */
async function olderServer(methods = {}) {
  const heard = [];
  const all = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: {}, resources: {} },
      serverInfo: { name: 'old', version: '1' },
    }),
    'tools/list': () => ({ tools: [tool('work')] }),
    'tools/call': () => said('Worked'),
    'resources/list': () => ({ resources: [] }),
    'server/discover': () => new Response(null, { status: 400 }),
    ...methods,
  };
  const url = await serve(async (request) => {
    if (request.method !== 'POST') {
      heard.push(`${request.method} ${request.headers.get('mcp-session-id')}`);
      return new Response(null, { status: 405 });
    }
    const { id, method, params } = await request.json();
    heard.push(method);
    if (id === undefined || !method) return new Response(null, { status: 202 });
    const result = await all[method](params);
    if (result instanceof Response) return result;
    return Response.json({ jsonrpc: '2.0', id, result }, { headers: { 'mcp-session-id': 'one' } });
  });
  return { heard, ...mcpBench({ old: { type: 'http', url } }) };
}

test('an older server that fails on the probe for the newer protocol connects, and its session is ended', async () => {
  const { text, servers, heard } = await olderServer({
    'server/discover': () => new Response('No such method', { status: 500 }),
  });
  expect(await text('mcp__old__work')).toBe('Worked');
  await servers.close();
  expect(heard).toContain('DELETE one');
});

test('a long list is read to its last page, and one that fails is reported', async () => {
  const page = ({ cursor = '0' } = {}) => ({
    resources: [{ uri: `old://${cursor}`, name: cursor }],
    nextCursor: cursor === '99' ? undefined : String(Number(cursor) + 1),
  });
  expect(await (await olderServer({ 'resources/list': page })).status()).toMatchObject([{ resources: 100 }]);

  const failing = await olderServer({ 'resources/list': () => new Response('Index lost', { status: 500 }) });
  expect(await failing.status()).toMatchObject([
    { state: 'connected', tools: 1, problem: expect.stringMatching(/resources.*Index lost/) },
  ]);
});

test('a call whose stream ends without an answer fails at once, and is not repeated', async () => {
  const { call, heard } = await olderServer({ 'tools/call': () => events(': working\n\n') });
  expect(await call('mcp__old__work')).toMatchObject({ isError: true, killed: true });
  expect(heard.filter((method) => method === 'tools/call')).toHaveLength(1);
});

test('a call that is forbidden leaves the connection as it is', async () => {
  const { call, servers } = await olderServer({
    'tools/call': () => new Response('Not yours', { status: 403 }),
  });
  expect(await call('mcp__old__work')).toMatchObject({
    killed: false,
    content: expect.stringContaining('Not yours'),
  });
  expect(servers.status()[0].state).toBe('connected');
});

test('Stop is passed on to the server', async () => {
  const stop = new AbortController();
  const { call, heard } = await olderServer({ 'tools/call': () => new Promise(() => stop.abort()) });
  await call('mcp__old__work', {}, { signal: stop.signal });
  await expect.poll(() => heard).toContain('notifications/cancelled');
});

test('a request for input that the server takes back is withdrawn', async () => {
  const { readable, writable } = new TransformStream();
  const writer = writable.getWriter();
  const send = (message) => void writer.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
  const { call } = await olderServer({ 'tools/call': () => events(readable) });
  const form = { message: 'Sure?', requestedSchema: { type: 'object', properties: {} } };
  send({ id: 'ask', method: 'elicitation/create', params: form });
  let withdrawn;
  const hook = (_server, _form, signal) => {
    withdrawn = signal;
    send({ method: 'notifications/cancelled', params: { requestId: 'ask' } });
    return new Promise(() => {});
  };
  void call('mcp__old__work', {}, { hook });
  await expect.poll(() => withdrawn?.aborted).toBe(true);
});

async function newerServer() {
  const state = { tools: [tool('first')], text: 'before' };
  const create = () =>
    createMcpHandler(() => {
      const capabilities = { tools: { listChanged: true }, resources: {} };
      const server = new Server({ name: 'new', version: '1' }, { capabilities });
      server.setRequestHandler('tools/list', () => ({ tools: state.tools }));
      server.setRequestHandler('resources/list', () => ({ resources: [] }));
      server.setRequestHandler('resources/read', ({ params: { uri } }) => ({
        contents: [{ uri, text: state.text }],
        ttlMs: 3_600_000,
      }));
      return server;
    });
  let handler = create();
  const url = await serve((request) => handler.fetch(request));
  const redeploy = () => {
    const previous = handler;
    handler = create();
    return previous.close();
  };
  const notify = () => handler.notify.toolsChanged();
  return { state, redeploy, notify, ...mcpBench({ new: { type: 'http', url } }) };
}

test('on the newer protocol, changes of a list are followed also after their stream has ended', async () => {
  const { state, redeploy, notify, servers, status } = await newerServer();
  const toolCount = () => servers.status()[0].tools;
  await status();
  await redeploy();
  state.tools.push(tool('unannounced'));
  await expect.poll(toolCount).toBe(2);
  state.tools.push(tool('announced'));
  notify();
  await expect.poll(toolCount).toBe(3);
});

test('a resource is read afresh, however long the server would have it kept', async () => {
  const { state, text } = await newerServer();
  const read = () => text('ReadMcpResourceTool', { server: 'new', uri: 'new://file' });
  expect(await read()).toBe('before');
  state.text = 'after';
  expect(await read()).toBe('after');
});

test('a sign-in for one more scope keeps those that were granted', async () => {
  const { entry, state } = await protectedServer();
  const stored = new Map();
  const asked = [];
  const { servers, call } = mcpBench(
    { vault: entry },
    {
      secrets: {
        get: async (key) => stored.get(key),
        store: async (key, value) => void stored.set(key, value),
      },
      openBrowser: (url) => asked.push(new URL(url).searchParams.get('scope')) && fetch(url),
    },
  );
  state.scope = 'read';
  await servers.get('vault').signIn();
  state.lacking = 'write';
  expect((await call('mcp__vault__open')).content).toContain('needs a sign-in');
  state.lacking = undefined;
  await servers.get('vault').signIn();
  expect(asked.at(-1)).toBe('read write');
});
