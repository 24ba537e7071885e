// What all sessions of a window share: settings, the model's client and the store.
import { realpath } from 'node:fs/promises';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import type { Hook } from '../customize/hooks/config.ts';
import { McpServers } from '../customize/mcp/servers.ts';
import { Preferences } from '../customize/preferences.ts';
import { SettingsGate } from '../customize/settings-gate.ts';
import { loadSettings, type Settings } from '../customize/settings.ts';
import { NO_TRACES, startTraces } from '../customize/traces/traces.ts';
import type { Model } from '../model/model.ts';
import { createPolicy, type Policy } from '../permissions/policy.ts';
import { messageOf, UserError } from '../platform/errors.ts';
import type { Notice } from '../protocol/chat.ts';
import type { Capture, Store } from '../store/api.ts';
import { locateStore } from '../store/registry.ts';
import { settingsIn } from './agents/worktree-rules.ts';
import type { Worktree } from './agents/worktree.ts';
import { FileLocks } from './file-locks.ts';
import type { Host } from './host.ts';
import { startupStep } from './startup-step.ts';
import { limitsOf, WorkspaceStore } from './workspace-store.ts';

const SECRET_VARIABLE = /^ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)$/i;

interface Configuration {
  preferences: Preferences;
  settings: Settings;
  apiKey: string | undefined;
}

export class Workspace {
  readonly host: Host;
  /** The user's own folders. A worktree shares everything with them but its files and its store. */
  readonly home: Workspace;
  readonly worktree?: Worktree;
  readonly #worktrees = new Map<string, Workspace>();
  #policy?: { settings: Settings; policy: Policy };
  readonly roots: readonly [string, ...string[]];
  readonly location: Awaited<ReturnType<typeof locateStore>>;
  readonly store = new WorkspaceStore(this);
  onChange?: () => void;
  readonly mcp: McpServers;
  readonly settingsGate: SettingsGate;
  #traces = NO_TRACES;
  /** Hooks that other extensions have added. */
  readonly callbackHooks: ReadonlySet<Hook>;
  readonly fileLocks = new FileLocks();
  #tracesEndpoint = '';
  /** The version of the project's settings that the user has said no to. */
  declinedSettings?: string;
  #instructionProblems: string[] = [];
  #configuration!: Configuration;
  #client?: { identity: string; model: Promise<Model> };

  private constructor(
    host: Host,
    roots: Workspace['roots'],
    location: Workspace['location'],
    callbackHooks: ReadonlySet<Hook>,
    worktree?: Worktree,
  ) {
    this.worktree = worktree;
    this.home = worktree?.home ?? this;
    this.host = host;
    this.roots = roots;
    this.location = location;
    this.callbackHooks = callbackHooks;
    this.settingsGate = worktree?.home.settingsGate ?? new SettingsGate();
    const { secrets, openBrowser } = host;
    this.mcp =
      worktree?.home.mcp ??
      new McpServers({ roots, secrets, openBrowser, environment: () => this.environment() });
  }

  static async open(host: Host, callbackHooks: ReadonlySet<Hook>): Promise<Workspace> {
    const [first, ...others] = await startupStep(t('the workspace'), () =>
      Promise.all(host.roots.map((root) => realpath(root))),
    );
    if (first === undefined)
      throw new UserError(t('No folder is open. Open one, then send your message again.'));
    const roots = [first, ...others] as const;
    const location = await startupStep(t('the list of stores'), () =>
      locateStore({ roots: [...roots], ...host.storage }),
    );
    const workspace = new Workspace(host, roots, location, callbackHooks);
    await workspace.reloadSettings();
    return workspace;
  }

  inWorktree(worktree: Worktree): Workspace {
    let inside = this.#worktrees.get(worktree.name);
    if (!inside) {
      inside = new Workspace(this.host, [worktree.root], this.location, this.callbackHooks, worktree);
      inside.onChange = () => this.onChange?.();
      this.#worktrees.set(worktree.name, inside);
    }
    return inside;
  }

  /** This folder and the worktrees that have been used. */
  get places(): Workspace[] {
    return [this, ...this.#worktrees.values()];
  }

  get traces() {
    return this.home.#traces;
  }

  get directory(): string {
    return this.location.directory;
  }

  get preferences(): Preferences {
    return this.home.#configuration.preferences;
  }

  get settings(): Settings {
    return this.home.#configuration.settings;
  }

  get policy(): Policy {
    const { settings } = this;
    if (this.#policy?.settings !== settings) this.#policy = { settings, policy: this.newPolicy() };
    return this.#policy.policy;
  }

  newPolicy(): Policy {
    const { roots, directory: storeDirectory } = this;
    const settings = this.worktree ? settingsIn(roots[0], this.settings) : this.settings;
    return createPolicy({ settings, roots, storeDirectory, limits: limitsOf(this.preferences) });
  }

  get baseUrl(): string | undefined {
    return this.preferences.baseUrl || process.env['ANTHROPIC_BASE_URL'] || undefined;
  }

  get hasModel(): boolean {
    return Boolean(this.host.demoModel ?? this.home.#configuration.apiKey);
  }

  get notices(): Notice[] {
    const problems = [...this.settings.problems, ...this.#instructionProblems];
    return [...problems.map((text): Notice => ({ level: 'warning', text })), ...this.store.notices];
  }

  setInstructionProblems(problems: string[]): void {
    this.#instructionProblems = problems;
    this.onChange?.();
  }

  async reloadSettings(): Promise<void> {
    if (this.worktree) return this.home.reloadSettings();
    const { host, roots, settingsGate: gate } = this;
    const previous = this.#configuration as Configuration | undefined;
    gate.isGuarded =
      previous &&
      [...previous.settings.hooks.hooks, ...this.callbackHooks].some(({ event }) => event === 'ConfigChange');
    this.#configuration = await startupStep(t('the settings'), async () => {
      const parsed = Preferences.safeParse(host.preferences?.() ?? {});
      if (!parsed.success) throw new UserError(z.prettifyError(parsed.error));
      const trust = host.trust();
      const [settings, storedKey] = await Promise.all([
        loadSettings({
          root: roots[0],
          trusted: trust !== 'untrusted',
          approveAll: trust === 'approved',
          gate,
        }),
        host.apiKey?.(),
      ]);
      return {
        preferences: parsed.data,
        settings,
        apiKey: storedKey || process.env['ANTHROPIC_API_KEY'],
      };
    });
    await startupStep(t('the settings'), () => this.#updateTraces());
    if (previous) this.store.updateLimits(previous.preferences);
    this.onChange?.();
  }

  async model(): Promise<Model> {
    if (this.worktree) return this.home.model();
    if (this.host.demoModel) return this.host.demoModel;
    const { apiKey } = this.#configuration;
    if (!apiKey) {
      throw new UserError(
        this.host.editor
          ? t('There is no API key yet. Set one with "Mulligan: Set API Key", then send your message again.')
          : t('There is no API key. Set ANTHROPIC_API_KEY, then run the command again.'),
      );
    }
    const { baseUrl } = this;
    const identity = `${baseUrl} ${apiKey}`;
    if (this.#client?.identity !== identity) {
      const model = import('../model/anthropic.ts').then((sdk) =>
        sdk.createAnthropicModel({ apiKey, baseUrl }),
      );
      this.#client = { identity, model };
    }
    return this.traces.model(await this.#client.model);
  }

  /** Starts the MCP servers that may run, in the background. Listing and rewinding have no need of them. */
  startServers(): void {
    this.mcp.configure(this.settings.mcpServers, this.settings.heldMcpServers);
  }

  /** For child processes. */
  async environment(): Promise<NodeJS.ProcessEnv> {
    const merged = { ...(await this.host.environment()), ...this.settings.env };
    return Object.fromEntries(Object.entries(merged).filter(([name]) => !SECRET_VARIABLE.test(name)));
  }

  withStore<Result>(use: (store: Store) => Result | Promise<Result>): Promise<Result> {
    return this.store.use(use);
  }

  scan(): Promise<Capture> {
    return this.store.scan();
  }

  /** For a failure in work that nobody waits for. */
  report(error: unknown): void {
    this.host.log(
      'warn',
      error instanceof UserError || !(error instanceof Error) ? messageOf(error) : `${error.stack}`,
    );
  }

  async close(): Promise<void> {
    this.store.cancelScans();
    await Promise.all([this.mcp.close(), this.traces.close()]);
    await Promise.all(this.places.map((place) => place.store.close()));
  }

  async #updateTraces(): Promise<void> {
    const endpoint = this.preferences['traces.endpoint'] || process.env['MULLIGAN_TRACES_ENDPOINT'] || '';
    if (endpoint === this.#tracesEndpoint) return;
    const previous = this.traces;
    this.#traces = await startTraces(endpoint, (message) => this.host.log('warn', message));
    this.#tracesEndpoint = endpoint;
    void previous.close();
  }
}
