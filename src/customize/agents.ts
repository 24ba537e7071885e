import { t } from '@vscode/l10n';
import { z } from 'zod';
import { Effort, type PermissionMode } from '../protocol/interaction.ts';
import { grantId } from './approvals.ts';
import type { Scope } from './config-file.ts';
import { locationsOf, ownHooks, qualified, type Library } from './definitions.ts';
import { markdownFilesIn } from './files.ts';
import { Switch, Text, Words, type MarkdownFile } from './front-matter.ts';
import type { Hook } from './hooks/config.ts';
import { modeAt } from './modes.ts';
import type { Plugin } from './plugins.ts';
import type { McpServerConfig } from './server-configs.ts';
import { isFromRepository } from './sources.ts';
import { expandVariables } from './variables.ts';

/** It holds only the rights that have been approved. */
export interface AgentDefinition {
  name: string;
  description: string;
  /** Its system prompt. */
  prompt: string;
  scope: Scope;
  path: string;
  /** Without a list it inherits all. */
  tools?: string[];
  /** Wins over `tools`. */
  disallowedTools: string[];
  /** An id, or an alias such as `sonnet`. Without one it inherits. */
  model?: string;
  effort?: Effort;
  permissionMode?: PermissionMode;
  maxTurns?: number;
  /** Loaded before it starts. */
  skills: string[];
  /** The name of a configured server, or one of its own. */
  mcpServers: (string | McpServerConfig)[];
  hooks: Hook[];
  background: boolean;
  isolation?: 'worktree';
  initialPrompt?: string;
}

const Required = z.object({ name: z.string().regex(/^[^:]+$/), description: z.string() });

export function loadAgents(library: Library): AgentDefinition[] {
  const agents = new Map<string, AgentDefinition>();
  for (const { path, scope, plugin } of locationsOf(library, 'agents', ['managed', 'project', 'user'])) {
    for (const each of markdownFilesIn(path, library.sources.problems)) {
      const file = library.read(each, scope);
      // Without front matter it is a README or a note.
      const required = file && !file.broken && file.keys([]).length > 0 && file.get([], Required);
      if (!required) continue;
      const name = qualified(required.name, plugin);
      if (!agents.has(name))
        agents.set(name, { ...required, name, ...agentFrom(library, file, name, plugin) });
    }
  }
  return [...agents.values()];
}

function agentFrom(
  library: Library,
  file: MarkdownFile,
  name: string,
  plugin: Plugin | undefined,
): Omit<AgentDefinition, 'name' | 'description'> {
  const model = file.get(['model'], Text);
  const tools = file.get(['tools'], Words);
  return {
    prompt: expandVariables(file.body, plugin?.variables ?? {}),
    scope: file.scope,
    path: file.path,
    // A list that cannot be read must not turn into "all tools".
    tools: tools?.includes('*') ? undefined : (tools ?? (file.raw(['tools']) === undefined ? undefined : [])),
    disallowedTools: file.get(['disallowedTools'], Words) ?? [],
    model: model === 'inherit' ? undefined : model,
    effort: file.get(['effort'], Effort),
    permissionMode: plugin
      ? undefined
      : modeAt(library.sources, file, ['permissionMode'], (mode) => [
          grantId('agent mode', name, mode),
          t('Run the agent {0} in the mode {1}', name, mode),
        ]),
    maxTurns: file.get(['maxTurns'], z.int().positive()),
    skills: file.get(['skills'], Words) ?? [],
    mcpServers: serversOf(library, file),
    hooks: ownHooks(library, file, plugin).map((hook) =>
      hook.event === 'Stop' ? { ...hook, event: 'SubagentStop' } : hook,
    ),
    background: file.get(['background'], Switch) ?? false,
    isolation: file.get(['isolation'], z.literal('worktree')),
    initialPrompt: file.get(['initialPrompt'], Text),
  };
}

function serversOf({ servers }: Library, file: MarkdownFile): AgentDefinition['mcpServers'] {
  const written = file.raw(['mcpServers']);
  return [written ?? []].flat().flatMap((entry, index): AgentDefinition['mcpServers'] => {
    if (typeof entry === 'string') return [entry];
    return servers
      .writtenIn(file, Array.isArray(written) ? ['mcpServers', index] : ['mcpServers'])
      .filter((server) => !isFromRepository(file.scope) || servers.admit(server));
  });
}
