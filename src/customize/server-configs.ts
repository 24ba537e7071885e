// Which MCP servers are configured and may run. What an entry means is the business of ./mcp.
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { grantId } from './approvals.ts';
import { JsonFile, type ConfigFile, type Scope } from './config-file.ts';
import type { Plugin } from './plugins.ts';
import { isFromRepository, type Sources } from './sources.ts';

export interface McpServerConfig {
  name: string;
  scope: Scope;
  /** `file:line` */
  origin: string;
  /** As it is written. */
  entry: Record<string, unknown>;
  /** To expand beside the environment's. */
  variables: Record<string, string>;
}

const Strings = z.array(z.string());
const Entry = z.record(z.string(), z.unknown());
const PlainCommand = z.strictObject({ command: z.string(), args: Strings.default([]) });
/** It also holds a history of every project, so it grows large. */
const MAX_PERSONAL_MEGABYTES = 64;

export function serversIn(
  file: ConfigFile | undefined,
  at: JSONPath,
  root: string,
  plugin?: Plugin,
): McpServerConfig[] {
  return (file?.keys(at) ?? []).flatMap((key) => {
    const entry = file?.get([...at, key], Entry);
    if (!file || !entry) return [];
    const variables = { CLAUDE_PROJECT_DIR: root, ...plugin?.variables };
    return {
      name: plugin ? `plugin_${plugin.name}_${key}` : key,
      scope: file.scope,
      origin: file.origin([...at, key]),
      entry,
      variables,
    };
  });
}

export function isDenied(sources: Sources, { name }: McpServerConfig): boolean {
  const denied = sources.list(['deniedMcpServers'], z.array(z.object({ serverName: z.string().optional() })));
  return denied?.some(({ serverName }) => serverName === name) ?? false;
}

/** Any other key could change what runs, so then the whole entry is shown. */
function describeEntry(entry: McpServerConfig['entry']): string {
  const plain = PlainCommand.safeParse(entry).data;
  if (!plain) return JSON.stringify(entry);
  return [plain.command, ...plain.args]
    .map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word)))
    .join(' ');
}

export function admitServer(sources: Sources, { name, entry }: McpServerConfig): boolean {
  return sources.approvals.admit(
    grantId('server', name, entry),
    t('Start the MCP server {0}: {1}', name, describeEntry(entry)),
  );
}

export function loadServers(
  sources: Sources,
  plugins: Plugin[],
): { mcpServers: McpServerConfig[]; heldMcpServers: string[] } {
  const { root, home, userDirectory, managedDirectory } = sources.places;
  const read = (file: string, scope: Scope, limit?: number) => {
    const json = JsonFile.read(file, scope, sources.problems, limit);
    return json?.broken ? undefined : json;
  };
  const candidates = serversIn(
    read(path.join(managedDirectory, 'managed-mcp.json'), 'managed'),
    ['mcpServers'],
    root,
  );
  if (!sources.restricts(['allowManagedMcpServersOnly'], 'managed')) {
    if (!sources.isPluginOnly('mcp')) {
      const personalFolder = userDirectory === path.join(home, '.claude') ? home : userDirectory;
      const personal = read(path.join(personalFolder, '.claude.json'), 'user', MAX_PERSONAL_MEGABYTES);
      const disabled = sources.list(['disabledMcpjsonServers'], Strings) ?? [];
      const project = serversIn(read(path.join(root, '.mcp.json'), 'project'), ['mcpServers'], root);
      candidates.push(
        ...serversIn(personal, ['projects', root.split(path.sep).join('/'), 'mcpServers'], root).map(
          (server) => ({ ...server, scope: 'local' as const }),
        ),
        ...project.filter(({ name }) => !disabled.includes(name)),
        ...serversIn(personal, ['mcpServers'], root),
      );
    }
    for (const plugin of plugins) {
      candidates.push(
        ...plugin
          .sections('mcpServers', '.mcp.json')
          .flatMap(({ file, at }) => serversIn(file, at, root, plugin)),
      );
    }
  }

  // Only the user's own settings can vouch for a repository's servers, and only in a trusted folder.
  const vouching = sources.trusted ? sources.sound.filter(({ scope }) => !isFromRepository(scope)) : [];
  const vouchedFor = sources.list(['enabledMcpjsonServers'], Strings, vouching) ?? [];
  const allVouchedFor = vouching.some((file) => file.raw(['enableAllProjectMcpServers']) === true);
  const servers = new Map<string, McpServerConfig>();
  const heldMcpServers: string[] = [];
  for (const server of candidates) {
    if (servers.has(server.name) || isDenied(sources, server)) continue;
    const mayRun =
      server.scope !== 'project' ||
      allVouchedFor ||
      vouchedFor.includes(server.name) ||
      admitServer(sources, server);
    if (mayRun) servers.set(server.name, server);
    else heldMcpServers.push(server.name);
  }
  return { mcpServers: [...servers.values()], heldMcpServers };
}
