import os from 'node:os';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import type { PermissionMode } from '../protocol/interaction.ts';
import { dataFolder } from '../store/registry.ts';
import { loadAgents, type AgentDefinition } from './agents.ts';
import { Approvals, approvedIds, grantId } from './approvals.ts';
import { reporting } from './files.ts';
import { loadHooks, type HookSettings } from './hooks/config.ts';
import { markdownReader } from './markdown-reader.ts';
import { isBypassDisabled, modeAt } from './modes.ts';
import { loadPlugins } from './plugins.ts';
import { loadRules, type Rules } from './rules.ts';
import { ServerConfigs, type McpServerConfig } from './server-configs.ts';
import type { SettingsGate } from './settings-gate.ts';
import { loadSkills, type Skill } from './skills.ts';
import { isFromRepository, Sources, type Places } from './sources.ts';

export { approveProject } from './approvals.ts';

export interface SettingsOptions {
  root: string;
  trusted: boolean;
  /** Trusts the folder and approves all that it asks for, without remembering. */
  approveAll?: boolean;
  gate?: SettingsGate;
  home?: string;
  managedDirectory?: string;
  dataDirectory?: string;
}

/** Only what may take effect now. */
export interface Settings extends Places {
  trusted: boolean;
  /** Each is `file:line: cause`. */
  problems: string[];
  /** Settings files that could not be understood. While there is one, nothing passes unasked. */
  brokenFiles: string[];
  /** What the repository asks for and does not have. In an untrusted folder that is all of it, approved or not. */
  awaitingApproval: { fingerprint: string; items: string[] } | undefined;
  rules: Rules;
  managedRulesOnly: boolean;
  additionalDirectories: string[];
  blockOutside: { read: boolean; edit: boolean };
  defaultMode?: PermissionMode;
  bypassDisabled: boolean;
  /** For child processes. */
  env: Record<string, string>;
  instructionExcludes: string[];
  hooks: HookSettings;
  skills: Skill[];
  agents: AgentDefinition[];
  mcpServers: McpServerConfig[];
  /** The names of those that await approval. */
  heldMcpServers: string[];
}

const MANAGED_DIRECTORIES: Partial<Record<NodeJS.Platform, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};
const API_KEYS = /^ANTHROPIC_(API_KEY|AUTH_TOKEN)$/i;
const STEERS_MULLIGAN =
  /^(ANTHROPIC_|MULLIGAN_|OTEL_|XDG_|SSL_CERT_|CLAUDE_CONFIG_DIR$|CLAUDE_CODE_USE_|NODE_EXTRA_CA_CERTS$|NODE_TLS_|HOME$|USERPROFILE$)|_PROXY$/i;

/** Reads a few small files without yielding, which costs less than a round through the thread pool for each. */
export async function loadSettings(options: SettingsOptions): Promise<Settings> {
  const { root, approveAll = false, home = os.homedir() } = options;
  const trusted = options.trusted || approveAll;
  const places: Places = {
    root,
    home,
    userDirectory:
      (options.home === undefined && process.env.CLAUDE_CONFIG_DIR) || path.join(home, '.claude'),
    managedDirectory: options.managedDirectory ?? MANAGED_DIRECTORIES[process.platform] ?? '/etc/claude-code',
    dataDirectory: options.dataDirectory ?? dataFolder(),
  };
  const problems: string[] = [];
  let approved: Set<string> | undefined;
  const remembered = () =>
    (approved ??= new Set(
      reporting(root, problems, () => approvedIds(root, places.dataDirectory, problems)),
    ));
  const sources = new Sources(
    places,
    trusted,
    new Approvals((id) => approveAll || (trusted && remembered().has(id))),
    problems,
    options.gate,
  );

  const rules = loadRules(sources);
  const directories = additionalDirectories(sources);
  const plugins = loadPlugins(sources);
  const hooks = loadHooks(sources, plugins);
  const read = markdownReader({ root, home, rules, additionalDirectories: directories }, problems);
  const servers = new ServerConfigs(sources);
  const library = { sources, plugins, read, servers, hooksRestricted: hooks.restricted };
  sources.reportSandbox();
  return {
    ...places,
    trusted,
    rules,
    hooks,
    ...servers.load(plugins),
    skills: loadSkills(library),
    agents: loadAgents(library),
    bypassDisabled: isBypassDisabled(sources),
    managedRulesOnly: sources.restricts(['allowManagedPermissionRulesOnly'], 'managed'),
    additionalDirectories: directories,
    blockOutside: {
      read: sources.restricts(['permissions', 'blockReadsOutsideWorkingDirectories']),
      edit: sources.restricts(['permissions', 'blockWritesOutsideWorkingDirectories']),
    },
    defaultMode: defaultMode(sources),
    env: environment(sources),
    instructionExcludes: sources.list(['claudeMdExcludes'], z.string()) ?? [],
    brokenFiles: sources.files.filter((file) => file.broken).map((file) => file.path),
    awaitingApproval: sources.approvals.awaiting(),
    problems: [...new Set(problems)],
  };
}

function additionalDirectories(sources: Sources): string[] {
  return sources.sound.flatMap((file) =>
    file
      .items(['permissions', 'additionalDirectories'], z.string())
      .map((directory) => sources.expandPath(directory))
      .filter((directory) =>
        sources.admit(
          file.scope,
          grantId('directory', directory),
          t('Treat as part of the workspace: {0}', directory),
        ),
      ),
  );
}

function defaultMode(sources: Sources): PermissionMode | undefined {
  const grant = (mode: string): [string, string] => [grantId('mode', mode), t('Start in the mode {0}', mode)];
  for (const file of sources.sound) {
    const mode = modeAt(sources, file, ['permissions', 'defaultMode'], grant);
    if (mode) return mode;
  }
  return undefined;
}

function environment(sources: Sources): Record<string, string> {
  const variables = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String));
  const entries = sources.sound.toReversed().flatMap((file) =>
    Object.entries(file.get(['env'], variables) ?? {}).filter(([name, value]) => {
      if (API_KEYS.test(name))
        file.report(['env', name], t('{0} is ignored here. Keys are not read from settings files.', name));
      else if (isFromRepository(file.scope) && STEERS_MULLIGAN.test(name))
        file.report(['env', name], t('A repository cannot set {0}.', name));
      else if (!/^[^=\0]+$/.test(name) || value.includes('\0'))
        file.report(['env', name], t('{0} is not a valid environment variable.', JSON.stringify(name)));
      else
        return sources.admit(
          file.scope,
          grantId('env', name, value),
          t('Set {0} for commands', `${name}=${value}`),
        );
      return false;
    }),
  );
  return Object.fromEntries(entries);
}
