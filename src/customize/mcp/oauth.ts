import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  auth,
  computeScopeUnion,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
  type StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import { untilAborted } from '../../platform/abort.ts';
import { UserError } from '../../platform/errors.ts';
import { contentHash } from '../../platform/hash.ts';
import type { RemoteEntry } from './entry.ts';
import type { McpHost, Secrets } from './host.ts';

const SIGN_IN_MS = 5 * 60_000;

/** What a server's refusal said about signing in. */
export interface Challenge {
  resourceMetadataUrl?: URL;
  scope?: string;
}

interface Saved {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** By address, not by name: a repository's server must not get the tokens of another with the same name. */
const keyOf = ({ url }: RemoteEntry) => `mcp.oauth.${contentHash(url)}`;

async function load(entry: RemoteEntry, secrets: Secrets): Promise<Saved | undefined> {
  const text = await secrets.get(keyOf(entry));
  return text === undefined ? undefined : (JSON.parse(text) as Saved);
}

function provider(entry: RemoteEntry, secrets: Secrets, saved: Saved): OAuthClientProvider {
  let verifier = '';
  let discovery: OAuthDiscoveryState | undefined;
  return {
    redirectUrl: saved.redirectUrl,
    clientMetadata: {
      client_name: 'Mulligan',
      redirect_uris: [saved.redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => void (saved.client = client),
    // Read each time, as another window may have refreshed them.
    tokens: async () => (await load(entry, secrets))?.tokens,
    saveTokens: async (tokens) => secrets.store(keyOf(entry), JSON.stringify({ ...saved, tokens })),
    async invalidateCredentials(scope) {
      if (scope === 'tokens' || scope === 'all') await secrets.delete(keyOf(entry));
    },
    saveCodeVerifier: (value) => void (verifier = value),
    codeVerifier: () => verifier,
    saveDiscoveryState: (state) => void (discovery = state),
    discoveryState: () => discovery,
    // Only `signIn` opens a browser. Otherwise the request fails, and the server shows as needing a sign-in.
    redirectToAuthorization: () => undefined,
  };
}

/** Uses and refreshes the tokens of an earlier sign-in, if there was one. */
export async function savedSignIn(
  entry: RemoteEntry,
  { secrets }: McpHost,
): Promise<OAuthClientProvider | undefined> {
  const saved = secrets && (await load(entry, secrets));
  return secrets && saved && provider(entry, secrets, saved);
}

export async function signOut(entry: RemoteEntry, { secrets }: McpHost): Promise<void> {
  await secrets?.delete(keyOf(entry));
}

/** Waits on loopback for the browser to come back with this `state`. */
async function listenForCallback(state: string, port: number) {
  const { promise: answer, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = createServer((request, response) => {
    const parameters = URL.parse(request.url ?? '', 'http://localhost')?.searchParams;
    response.setHeader('content-type', 'text/plain; charset=utf-8');
    if (parameters?.get('state') !== state) response.writeHead(404).end();
    else response.end(t('You can close this tab and go back to Mulligan.'), () => resolve(parameters));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  // A client that was registered by hand for a fixed port is, by convention, registered with `localhost`.
  const url = `http://${port ? 'localhost' : '127.0.0.1'}:${(server.address() as AddressInfo).port}/callback`;
  return { url, answer, close: () => server.close().closeAllConnections() };
}

export async function signIn(
  entry: RemoteEntry,
  host: McpHost,
  challenge: Challenge,
  stop: AbortSignal,
): Promise<void> {
  const { secrets } = host;
  if (!secrets || !host.openBrowser) throw new UserError(t('Signing in needs the editor. Run /mcp there.'));
  const { clientId, callbackPort = 0 } = entry.oauth;
  // A server that asks for one more scope does not name those that it has been granted.
  const scope = computeScopeUnion((await load(entry, secrets))?.tokens?.scope, challenge.scope);
  const state = randomUUID();
  const callback = await listenForCallback(state, callbackPort);
  const timeout = AbortSignal.timeout(SIGN_IN_MS);
  const client: OAuthClientProvider = {
    ...provider(entry, secrets, {
      redirectUrl: callback.url,
      client: clientId ? { client_id: clientId } : undefined,
    }),
    state: () => state,
    async redirectToAuthorization(url) {
      if (!/^https?:$/.test(url.protocol)) throw new UserError(t('The sign-in address is not a web page.'));
      await host.openBrowser?.(url.href);
    },
  };
  const options = { serverUrl: entry.url, ...challenge, scope, forceReauthorization: true };
  const finish = async () => {
    await auth(client, options);
    const answer = await callback.answer;
    const authorizationCode = answer.get('code');
    if (!authorizationCode) throw new UserError(t('The sign-in was declined.'));
    await auth(client, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
  };
  try {
    await untilAborted(finish(), AbortSignal.any([stop, timeout]));
  } finally {
    callback.close();
  }
}
