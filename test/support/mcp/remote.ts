// MCP servers on loopback: the reference server over HTTP, SSE and WebSocket, and one behind OAuth.
import { spawn } from 'node:child_process';
import { hash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { WebSocketServer } from 'ws';
import { everythingServer } from './entries.ts';

/** The reference server would listen on every interface, and does not tell its port. */
const ON_LOOPBACK = `
  import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port) {
    return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
  };`;

export async function everythingOver(type: 'http' | 'sse', wantedPort = 0) {
  const { command, args } = everythingServer(type === 'http' ? 'streamableHttp' : 'sse');
  const child = spawn(
    command,
    ['--import', `data:text/javascript,${encodeURIComponent(ON_LOOPBACK)}`, ...args],
    {
      env: { ...process.env, PORT: String(wantedPort) },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    },
  );
  const exited = once(child, 'exit');
  const stop = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(stop);
  const [port] = await once(child, 'message');
  return { entry: { type, url: `http://127.0.0.1:${port}/${type === 'http' ? 'mcp' : 'sse'}` }, port, stop };
}

export async function everythingOverWebSocket() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  const requests = [];
  server.on('connection', (socket, request) => {
    const { command, args } = everythingServer();
    const child = spawn(command, args, { stdio: ['pipe', 'pipe', 'ignore'] });
    requests.push(request);
    createInterface(child.stdout).on('line', (line) => socket.send(line));
    socket.on('message', (data) => child.stdin.write(`${data}\n`)).on('close', () => child.kill());
  });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  return { entry: { type: 'ws', url: `ws://127.0.0.1:${server.address().port}` }, requests };
}

export async function serve(handle: (request: Request) => Promise<Response>) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = (await text(incoming)) || undefined;
    const response = await handle(new Request(`http://${headers.host}${url}`, { method, headers, body }));
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    (response.body ? Readable.fromWeb(response.body) : Readable.from([])).pipe(outgoing);
  });
  onTestFinished(() => server.close().closeAllConnections());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

/** A server on the newer protocol, and the separate one that issues its tokens. */
export async function protectedServer({ signInPage }: { signInPage?: string } = {}) {
  const state = {
    access: new Set(),
    refresh: new Set(),
    approves: true,
    /** What its tokens say they were granted, and a scope that it wants on top. */
    scope: undefined,
    lacking: undefined,
    issuerRequests: [],
    serverRequests: [],
  };
  let challenge;
  const issuer = await serve(async (request) => {
    state.issuerRequests.push(request);
    const { pathname, searchParams: query } = new URL(request.url);
    if (pathname === '/register')
      return Response.json({ ...(await request.json()), client_id: 'client' }, { status: 201 });
    if (pathname === '/authorize') {
      challenge = query.get('code_challenge');
      const answer = state.approves ? 'code=granted' : 'error=access_denied';
      return Response.redirect(`${query.get('redirect_uri')}?${answer}&state=${query.get('state')}`);
    }
    if (pathname === '/token') {
      const form = new URLSearchParams(await request.text());
      const proven = hash('sha256', form.get('code_verifier') ?? '', 'base64url') === challenge;
      if (!proven && !state.refresh.delete(form.get('refresh_token'))) {
        return Response.json({ error: 'invalid_grant' }, { status: 400 });
      }
      const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: 'Bearer' };
      state.access.add(`Bearer ${tokens.access_token}`);
      state.refresh.add(tokens.refresh_token);
      return Response.json({ ...tokens, scope: state.scope });
    }
    return Response.json({
      issuer,
      authorization_endpoint: signInPage ?? `${issuer}/authorize`,
      token_endpoint: `${issuer}/token`,
      registration_endpoint: `${issuer}/register`,
      response_types_supported: ['code'],
      code_challenge_methods_supported: ['S256'],
    });
  });

  const mcp = createMcpHandler(() => {
    const server = new McpServer({ name: 'vault', version: '1' });
    server.registerTool('open', {}, () => ({ content: [{ type: 'text', text: 'Opened' }] }));
    return server;
  });
  const origin = await serve(async (request) => {
    state.serverRequests.push(request);
    if (!request.url.endsWith('/mcp') || request.url.includes('.well-known')) {
      return Response.json({ resource: `${origin}/mcp`, authorization_servers: [issuer] });
    }
    if (state.lacking) {
      const headers = { 'www-authenticate': `Bearer error="insufficient_scope", scope="${state.lacking}"` };
      return new Response(null, { status: 403, headers });
    }
    if (state.access.has(request.headers.get('authorization'))) return mcp.fetch(request);
    return new Response(null, {
      status: 401,
      headers: { 'www-authenticate': `Bearer resource_metadata="${origin}/about"` },
    });
  });
  return { entry: { type: 'http', url: `${origin}/mcp` }, issuer, state };
}
