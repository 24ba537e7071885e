import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import {
  extractWWWAuthenticateParams,
  SSEClientTransport,
  type FetchLike,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { UserError } from '../../platform/errors.ts';
import type { Entry, LocalEntry, RemoteEntry } from './entry.ts';
import type { McpHost } from './host.ts';
import { HttpTransport } from './http.ts';
import { savedSignIn, type Challenge } from './oauth.ts';

const HELPER_TIMEOUT_MS = 10_000;
const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

export interface Target {
  name: string;
  entry: Entry;
  host: McpHost;
  cwd?: string;
  environment: Record<string, string>;
  onStderr(text: string): void;
  /** The server has asked for a sign-in. */
  onChallenge(challenge: Challenge): void;
}

function local({ command, args, env }: LocalEntry, target: Target): Transport {
  const transport = new StdioClientTransport({
    command,
    args,
    env: { ...target.environment, ...env },
    cwd: target.cwd,
    stderr: 'pipe',
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  transport.stderr?.on('data', (chunk: Buffer) => target.onStderr(chunk.toString()));
  return transport;
}

async function helperHeaders(
  { headersHelper, url }: RemoteEntry,
  target: Target,
): Promise<Record<string, string>> {
  if (!headersHelper) return {};
  const env = {
    ...target.environment,
    CLAUDE_CODE_MCP_SERVER_NAME: target.name,
    CLAUDE_CODE_MCP_SERVER_URL: url,
  };
  try {
    const options = { cwd: target.cwd, env, timeout: HELPER_TIMEOUT_MS, windowsHide: true };
    const { stdout } = await promisify(exec)(headersHelper, options);
    return z.record(z.string(), z.string()).parse(JSON.parse(stdout));
  } catch {
    // The cause would quote the output, which is a secret.
    throw new UserError(
      t('"headersHelper" must succeed within 10 seconds and print a JSON object of strings.'),
    );
  }
}

async function remote(entry: RemoteEntry, target: Target): Promise<Transport> {
  const url = URL.parse(entry.url);
  const scheme = entry.type === 'ws' ? 'ws' : 'http';
  if (!url || ![`${scheme}:`, `${scheme}s:`].includes(url.protocol)) {
    throw new UserError(t('"url" must start with {0}:// or {0}s://.', scheme));
  }
  const headers = { ...entry.headers, ...(await helperHeaders(entry, target)) };
  if (entry.type === 'ws') return new (await import('./websocket.ts')).WebSocketTransport(url, headers);

  const hasOwnCredentials = new Headers(headers).has('authorization');
  const send: FetchLike = async (address, init) => {
    // The headers are for this server alone, not for the one that it signs in with.
    if (new URL(address).origin !== url.origin) return fetch(address, init);
    const merged = new Headers(headers);
    new Headers(init?.headers).forEach((value, name) => merged.set(name, value));
    const response = await fetch(address, { ...init, headers: merged });
    const { resourceMetadataUrl, scope, error } = extractWWWAuthenticateParams(response);
    if (!hasOwnCredentials && (response.status === 401 || error === 'insufficient_scope')) {
      target.onChallenge({ resourceMetadataUrl, scope });
    }
    return response;
  };
  const options = {
    fetch: send,
    authProvider: hasOwnCredentials ? undefined : await savedSignIn(entry, target.host),
  };
  return entry.type === 'sse' ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
}

export async function createTransport(target: Target): Promise<Transport> {
  return target.entry.type === 'stdio' ? local(target.entry, target) : remote(target.entry, target);
}
