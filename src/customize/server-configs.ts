// Which MCP servers are configured and may run. What an entry means is the business of ./mcp.
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { grantId } from './approvals.ts';
import { JsonFile, type ConfigFile, type Scope } from './config-file.ts';
import type { Plugin } from './plugins.ts';
import { loadServerPolicy, type ServerPolicy } from './server-policy.ts';
import type { Sources } from './sources.ts';

export interface McpServerConfig {
  name: string;
  scope: Scope;
  /** `file:line` */
  origin: string;
  /** As it is written. */
  entry: Record<string, unknown>;
  /** To expand beside the environment's. */
  variables: Record<string, string>;
  policy: ServerPolicy;
}

const Entry = z.record(z.string(), z.unknown());
const PlainCommand = z.strictObject({ command: z.string(), args: z.array(z.string()).default([]) });
/** It also holds a history of every project, so it grows large. */
const MAX_PERSONAL_MEGABYTES = 64;

/** Any other key could change what runs, so then the whole entry is shown. */
function describeEntry(entry: McpServerConfig['entry']): string {
  const plain = PlainCommand.safeParse(entry).data;
  if (!plain) return JSON.stringify(entry);
  return [plain.command, ...plain.args]
    .map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}

export class ServerConfigs {
  private readonly sources: Sources;
  private readonly policy: ServerPolicy;
  /** While it exists, even empty or broken, only an administrator's servers run. */
  private readonly managedFile: JsonFile | undefined;

  constructor(sources: Sources) {
    this.sources = sources;
    this.policy = loadServerPolicy(sources);
    const file = path.join(sources.places.managedDirectory, 'managed-mcp.json');
    this.managedFile = JsonFile.read(file, 'managed', sources.problems);
  }

  /** The servers at a place in a file, if a file of its scope may have any. */
  writtenIn(file: ConfigFile, at: JSONPath, plugin?: Plugin): McpServerConfig[] {
    const { sources } = this;
    const { scope } = file;
    const isShutOut = this.managedFile !== undefined || (scope !== 'plugin' && sources.isPluginOnly('mcp'));
    if (isShutOut && scope !== 'managed') return [];
    return file.keys(at).flatMap((key) => {
      const entry = file.get([...at, key], Entry);
      if (!entry) return [];
      // An administrator's server needs no listing, unless a variable could turn it into another.
      const isExempt = scope === 'managed' && !JSON.stringify({ ...entry, env: null }).includes('${');
      return {
        name: plugin ? `plugin_${plugin.name}_${key}` : key,
        scope,
        origin: file.origin([...at, key]),
        entry,
        variables: { CLAUDE_PROJECT_DIR: sources.places.root, ...plugin?.variables },
        policy: isExempt ? { denied: this.policy.denied } : this.policy,
      };
    });
  }

  /** Whether the user has approved a repository's server. */
  admit({ name, entry }: McpServerConfig): boolean {
    return this.sources.approvals.admit(
      grantId('server', name, entry),
      t('Start the MCP server {0}: {1}', name, describeEntry(entry)),
    );
  }

  load(plugins: Plugin[]): { mcpServers: McpServerConfig[]; heldMcpServers: string[] } {
    const { sources } = this;
    // Only the user's own settings can vouch for a repository's servers, and only in a trusted folder.
    const vouching = sources.trusted ? sources.own : [];
    const vouchedFor = sources.list(['enabledMcpjsonServers'], z.string(), vouching) ?? [];
    const allVouchedFor = vouching.some((file) => file.raw(['enableAllProjectMcpServers']) === true);
    const servers = new Map<string, McpServerConfig>();
    const heldMcpServers: string[] = [];
    for (const server of this.candidates(plugins)) {
      if (servers.has(server.name)) continue;
      const mayRun =
        server.scope !== 'project' || allVouchedFor || vouchedFor.includes(server.name) || this.admit(server);
      if (mayRun) servers.set(server.name, server);
      else heldMcpServers.push(server.name);
    }
    return { mcpServers: [...servers.values()], heldMcpServers };
  }

  /** Strongest first. */
  private candidates(plugins: Plugin[]): McpServerConfig[] {
    const { sources } = this;
    const { root, home, userDirectory } = sources.places;
    const from = (file: JsonFile | undefined, at: JSONPath, plugin?: Plugin) =>
      file && !file.broken ? this.writtenIn(file, at, plugin) : [];
    const personalFile = path.join(
      userDirectory === path.join(home, '.claude') ? home : userDirectory,
      '.claude.json',
    );
    const personal = JsonFile.read(personalFile, 'user', sources.problems, {
      maxMegabytes: MAX_PERSONAL_MEGABYTES,
    });
    const project = JsonFile.read(path.join(root, '.mcp.json'), 'project', sources.problems);
    const disabled = sources.list(['disabledMcpjsonServers'], z.string()) ?? [];
    const local = from(personal, ['projects', root.split(path.sep).join('/'), 'mcpServers']);
    return [
      ...from(this.managedFile, ['mcpServers']),
      ...local.map((server) => ({ ...server, scope: 'local' as const })),
      ...from(project, ['mcpServers']).filter(({ name }) => !disabled.includes(name)),
      ...from(personal, ['mcpServers']),
      ...plugins.flatMap((plugin) =>
        plugin.sections('mcpServers', '.mcp.json').flatMap(({ file, at }) => from(file, at, plugin)),
      ),
    ];
  }
}
