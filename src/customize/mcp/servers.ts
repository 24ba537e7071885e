import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { UserError } from '../../platform/errors.ts';
import type { McpServerConfig } from '../server-configs.ts';
import type { McpHost } from './host.ts';
import { prefixOf } from './names.ts';
import { McpServer, type McpStatus } from './server.ts';

const NOTHING = { tools: 0, prompts: 0, resources: 0 };

/** Moving an entry to another line is no reason to start its server again. */
const isSame = (a: McpServerConfig, b: McpServerConfig) =>
  isDeepStrictEqual({ ...a, origin: '' }, { ...b, origin: '' });

/** The MCP servers of a workspace, shared by its sessions. */
export class McpServers {
  private readonly host: McpHost;
  private readonly closing = new Set<Promise<void>>();
  private byPrefix = new Map<string, McpServer>();
  private inactive: McpStatus[] = [];
  private startedAt = 0;

  constructor(host: McpHost) {
    this.host = host;
  }

  /** In a fixed order, so that the same servers give the same request. */
  get all(): McpServer[] {
    return [...this.byPrefix.values()];
  }

  /** Starts what is new or changed and stops what is gone, in the background. `held` await approval. */
  configure(configs: readonly McpServerConfig[], held: readonly string[] = []): void {
    const previous = this.byPrefix;
    const started: McpServer[] = [];
    this.byPrefix = new Map();
    this.inactive = held.map((name) => ({ name, state: 'awaitingApproval', ...NOTHING }));

    for (const config of configs.toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const prefix = prefixOf(config.name);
      const rival = this.byPrefix.get(prefix);
      const running = previous.get(prefix);
      if (rival) {
        const problem = t('{0}: The name is too like {1}. Rename one.', config.origin, rival.config.name);
        this.inactive.push({ name: config.name, state: 'failed', problem, ...NOTHING });
      } else if (running && isSame(running.config, config)) {
        running.config.origin = config.origin;
        this.byPrefix.set(prefix, running);
        previous.delete(prefix);
      } else {
        const server = new McpServer({ ...config }, this.host);
        this.byPrefix.set(prefix, server);
        started.push(server);
        this.startedAt = Date.now();
      }
    }
    for (const server of previous.values()) {
      const closed = server.close().finally(() => this.closing.delete(closed));
      this.closing.add(closed);
    }
    for (const server of started) void server.connect();
  }

  /** Waits for the servers that are starting, until `patienceMs` after they were started. */
  async settled(patienceMs: number): Promise<void> {
    const { promise: enough, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, Math.max(0, this.startedAt + patienceMs - Date.now()));
    await Promise.race([Promise.all(this.all.map((server) => server.ready)), enough]);
    clearTimeout(timer);
  }

  status(): McpStatus[] {
    return [...this.all.map((server) => server.status), ...this.inactive];
  }

  get(name: string): McpServer {
    const server = this.byPrefix.get(prefixOf(name));
    if (server) return server;
    const names = this.all.map(({ config }) => config.name).join(', ');
    throw new UserError(t('No MCP server is named {0}. The servers are: {1}.', name, names || t('none')));
  }

  /** The server behind a full name such as `mcp__server__tool`. */
  ownerOf(fullName: string): McpServer | undefined {
    return this.byPrefix.get(/^mcp__.*?__/.exec(fullName)?.[0] ?? '');
  }

  /** For a hook: gives the result's text, and rejects if the tool reports an error. */
  async callForText(
    server: string,
    tool: string,
    input: Record<string, unknown>,
    signal: AbortSignal,
  ): Promise<string> {
    const { content, isError } = await this.get(server).callTool(tool, input, { signal });
    const text = content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
    if (isError) throw new UserError(t('The MCP server {0} failed: {1}', server, text));
    return text;
  }

  async close(): Promise<void> {
    this.configure([]);
    await Promise.all(this.closing);
  }
}
