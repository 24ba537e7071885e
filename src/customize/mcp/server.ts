import type { CallToolResult, Client, Prompt, Resource } from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import { rootCause } from '../../model/failures.ts';
import { untilAborted } from '../../platform/abort.ts';
import { hasCode, messageOf, UserError } from '../../platform/errors.ts';
import { clipEnd } from '../../text/clip.ts';
import type { McpServerConfig } from '../server-configs.ts';
import { objectionTo } from '../server-policy.ts';
import type { Diagnosis, Offer, ServerTool } from './client.ts';
import { resolveEntry, type RemoteEntry, type Resolved } from './entry.ts';
import type { Elicit, McpHost } from './host.ts';
import { byFullName } from './names.ts';
import type { Challenge } from './oauth.ts';

const CONNECT_TIMEOUT_MS = 60_000;
/** Progress starts it again. It is long because the server may be waiting for the user. */
const CALL_TIMEOUT_MS = 30 * 60_000;
const RECONNECT_WAITS_MS = [1000, 2000, 4000, 8000, 16_000];
/** A connection that lasted this long was sound, and the waits start over. */
const STABLE_MS = 60_000;
const MAX_PROBLEM = 600;

const library = () => import('./client.ts');

export interface CallOptions {
  signal: AbortSignal;
  onProgress?(message: string): void;
  /** Without it, a request for input is declined. */
  elicit?: Elicit;
}

/** A row of the `/mcp` view. */
export interface McpStatus {
  name: string;
  state: McpServer['state'] | 'awaitingApproval';
  tools: number;
  prompts: number;
  resources: number;
  /** What is wrong or doubtful, led by where the server is configured. */
  problem?: string;
}

class BarredError extends UserError {}

/** One configured server: its connection, kept alive, and what it offers. Failures are `UserError`s. */
export class McpServer {
  readonly config: McpServerConfig;
  state: 'connecting' | 'connected' | 'needsSignIn' | 'failed' | 'barred' = 'connecting';
  /** By full name. Like the rest of the offer, these outlast a lost connection. */
  tools = new Map<string, ServerTool>();
  prompts = new Map<string, Prompt>();
  resources: Resource[] = [];
  instructions?: string;
  /** Settles when the present try to connect has ended, either way. */
  ready: Promise<void> = Promise.resolve();

  private readonly host: McpHost;
  private readonly calls: CallOptions[] = [];
  private client?: Client;
  private resolved?: Resolved;
  private challenge?: Challenge;
  private trouble?: string;
  private stderr = '';
  /** Ends all that belongs to the present connection. */
  private life = new AbortController();
  private closed = false;
  private timer?: NodeJS.Timeout;
  private losses = 0;
  private connectedAt = 0;

  constructor(config: McpServerConfig, host: McpHost) {
    this.config = config;
    this.host = host;
  }

  get status(): McpStatus {
    const { config, state, tools, prompts, resources } = this;
    const unset = this.resolved?.unset.join(', ');
    const parts = [this.trouble, unset && t('Not set in the environment: {0}.', unset)].filter(Boolean);
    const problem = parts.length > 0 ? `${config.origin}: ${parts.join(' ')}` : undefined;
    return {
      name: config.name,
      state,
      problem,
      tools: tools.size,
      prompts: prompts.size,
      resources: resources.length,
    };
  }

  /** Connects afresh. Never rejects: `status` tells how it went. */
  connect(): Promise<void> {
    if (this.closed) return this.ready;
    const ended = this.disconnect();
    this.life = new AbortController();
    this.ready = this.open(ended, this.life.signal);
    this.show('connecting');
    return this.ready;
  }

  async close(): Promise<void> {
    this.closed = true;
    this.state = 'failed';
    await this.disconnect();
  }

  /** Opens the browser, and connects once the user has agreed there. Starting again ends an earlier wait. */
  async signIn(): Promise<void> {
    await this.connect();
    const { signal } = this.life;
    try {
      await (await library()).signIn(this.remoteEntry(), this.host, this.challenge ?? {}, signal);
    } catch (error) {
      if (signal.aborted) return;
      throw new UserError(t('Could not sign in to {0}. {1}', this.config.name, this.explain(error)));
    }
    await this.connect();
  }

  async signOut(): Promise<void> {
    await this.ready;
    await (await library()).signOut(this.remoteEntry(), this.host);
    await this.connect();
  }

  /** Waits for the connection, and tries once more if it is down. */
  async connected(signal: AbortSignal): Promise<Client> {
    if (this.state === 'failed' || this.state === 'needsSignIn') void this.connect();
    while (this.state === 'connecting') await untilAborted(this.ready, signal);
    if (this.client) return this.client;
    throw new UserError(
      t('The MCP server {0} is not connected. {1}', this.config.name, this.trouble ?? '').trim(),
    );
  }

  /** `name` is the server's own name for the tool. */
  async callTool(
    name: string,
    input: Record<string, unknown>,
    options: CallOptions,
  ): Promise<CallToolResult> {
    const { signal } = options;
    this.calls.push(options);
    try {
      return await this.request(signal, (client) =>
        client.callTool(
          { name, arguments: input },
          {
            signal,
            timeout: CALL_TIMEOUT_MS,
            resetTimeoutOnProgress: true,
            onprogress: ({ message, progress, total }) =>
              options.onProgress?.(message ?? (total ? `${progress}/${total}` : String(progress))),
          },
        ),
      );
    } finally {
      this.calls.splice(this.calls.indexOf(options), 1);
    }
  }

  /** A request is sent again only if the server had forgotten the session, and so cannot have acted on it. */
  async request<Result>(
    signal: AbortSignal,
    send: (client: Client) => Promise<Result>,
    again = true,
  ): Promise<Result> {
    const client = await this.connected(signal);
    try {
      return await send(client);
    } catch (error) {
      signal.throwIfAborted();
      const verdict = (await library()).diagnose(error);
      if (verdict !== 'fine' && client === this.client) this.fail(error, verdict);
      if (verdict === 'forgotten' && again) return this.request(signal, send, false);
      const why = this.state === 'needsSignIn' ? (this.trouble ?? '') : this.explain(error);
      throw new UserError(t('The MCP server {0} failed: {1}', this.config.name, why));
    }
  }

  assertHasSignIn(): void {
    if (!/http|sse/.test(String(this.config.entry.type)))
      throw new UserError(t('Only an HTTP or SSE server has a sign-in.'));
  }

  private remoteEntry(): RemoteEntry {
    this.assertHasSignIn();
    const entry = this.resolved?.entry;
    if (entry && entry.type !== 'stdio') return entry;
    throw new UserError(this.trouble ?? '');
  }

  private async disconnect(): Promise<void> {
    const { client, ready } = this;
    this.client = undefined;
    clearTimeout(this.timer);
    this.life.abort();
    await Promise.allSettled([client?.close(), ready]);
  }

  private async open(previous: Promise<void>, life: AbortSignal): Promise<void> {
    const timeout = AbortSignal.timeout(CONNECT_TIMEOUT_MS);
    const signal = AbortSignal.any([life, timeout]);
    let client: Client | undefined;
    try {
      await previous;
      const opened = (client = await this.openClient(signal));
      await this.refresh(opened, 'tools', signal);
      // The tools are of use even if these two cannot be listed.
      const troubles = await Promise.all(
        (['prompts', 'resources'] as const).map((list) => this.tryRefresh(opened, list, signal)),
      );
      life.throwIfAborted();
      this.client = client;
      this.instructions = client.getInstructions();
      this.connectedAt = Date.now();
      this.show('connected', troubles.find(Boolean));
    } catch (error) {
      await client?.close();
      const { diagnose } = await library();
      if (life.aborted) return;
      this.fail(
        timeout.aborted ? new UserError(t('It did not answer within a minute.')) : error,
        diagnose(error),
      );
    }
  }

  private async openClient(signal: AbortSignal): Promise<Client> {
    const { config, host } = this;
    const variables = Object.entries({ ...(await host.environment()), ...config.variables });
    const environment = Object.fromEntries(
      variables.filter((pair): pair is [string, string] => pair[1] !== undefined),
    );
    const resolved = resolveEntry(config, environment);
    const objection = objectionTo(config.name, resolved.entry, config.policy);
    if (objection) throw new BarredError(objection);
    this.resolved = resolved;
    this.stderr = '';
    return (await library()).connect(
      {
        name: config.name,
        entry: resolved.entry,
        host,
        cwd: config.variables.CLAUDE_PROJECT_DIR ?? host.roots[0],
        environment,
        onStderr: (text) => (this.stderr = (this.stderr + text).slice(-8 * MAX_PROBLEM)),
        onChallenge: (challenge) => (this.challenge = challenge),
      },
      {
        // The protocol does not say which call a request for input belongs to.
        elicit: async (...request) => this.calls.at(-1)?.elicit?.(...request) ?? { action: 'decline' },
        onListChanged: (list) => void this.listChanged(list),
        onLost: (client) =>
          client === this.client && this.fail(new Error(t('The connection closed')), 'lost'),
      },
      signal,
    );
  }

  private async refresh(client: Client, list: keyof Offer, signal: AbortSignal): Promise<void> {
    const { tools, prompts, resources } = await (await library()).fetchList(client, list, signal);
    if (tools) this.tools = byFullName(this.config.name, tools);
    if (prompts) this.prompts = byFullName(this.config.name, prompts);
    if (resources) this.resources = resources;
  }

  /** Gives what went wrong, if anything did. */
  private tryRefresh(client: Client, list: keyof Offer, signal: AbortSignal): Promise<string | undefined> {
    return this.refresh(client, list, signal).then(
      () => undefined,
      (error: unknown) => t('Could not list its {0}: {1}', list, this.explain(error)),
    );
  }

  private async listChanged(list: keyof Offer): Promise<void> {
    await this.ready;
    const { client } = this;
    if (!client) return;
    const trouble = await this.tryRefresh(client, list, this.life.signal);
    if (client === this.client) this.show('connected', trouble);
  }

  private fail(error: unknown, verdict: Diagnosis): void {
    if (error instanceof BarredError) return this.show('barred', error.message);
    const wasConnected = this.state === 'connected';
    // Kept, so that the next connection and `close` wait until this one has ended.
    if (wasConnected) this.ready = this.disconnect();
    if (verdict === 'unauthorized' && this.challenge) {
      this.show('needsSignIn', t('It needs a sign-in: run /mcp login {0} in the editor.', this.config.name));
      return;
    }
    if (wasConnected && Date.now() - this.connectedAt > STABLE_MS) this.losses = 0;
    // A local server that never started will not start by itself; a remote one may come back.
    const mayComeBack =
      this.connectedAt > 0 || (this.resolved?.entry.type !== 'stdio' && !(error instanceof UserError));
    const wait = mayComeBack && verdict !== 'unauthorized' ? RECONNECT_WAITS_MS[this.losses++] : undefined;
    if (wait !== undefined) this.timer = setTimeout(() => void this.connect(), wait).unref();
    this.show('failed', this.explain(error, this.stderr));
  }

  private explain(error: unknown, output = ''): string {
    const conceal = (text: string) => (this.resolved?.conceal(text) ?? text).trim();
    const entry = this.resolved?.entry;
    if (hasCode(error, 'ENOENT') && entry?.type === 'stdio') {
      return t('The command {0} was not found. Install it, or give its full path.', conceal(entry.command));
    }
    const cause = error instanceof Error && error.cause ? ` (${rootCause(error).message})` : '';
    const message = clipEnd(conceal(messageOf(error) + cause), MAX_PROBLEM).replace(/\.?$/, '.');
    const lastOutput = conceal(output).slice(-MAX_PROBLEM).toWellFormed();
    return lastOutput ? t('{0} Its last output: {1}', message, lastOutput) : message;
  }

  private show(state: McpServer['state'], trouble?: string): void {
    this.state = state;
    this.trouble = trouble;
  }
}
