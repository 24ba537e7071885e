import { existsSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { isInside } from '../platform/paths.ts';
import { grantId } from './approvals.ts';
import { JsonFile, type Scope } from './config-file.ts';
import { optionVariables } from './plugin-options.ts';
import type { Sources } from './sources.ts';

const Installation = z.object({ installPath: z.string(), projectPath: z.string().optional() });

export class Plugin {
  readonly name: string;
  readonly enabledBy: Scope;
  readonly variables: Record<string, string>;
  private readonly folder: string;
  private readonly manifest: JsonFile | undefined;
  private readonly problems: string[];

  constructor(id: string, folder: string, enabledBy: Scope, sources: Sources) {
    const { places, problems } = sources;
    this.folder = folder;
    this.enabledBy = enabledBy;
    this.problems = problems;
    this.manifest = JsonFile.read(path.join(folder, '.claude-plugin', 'plugin.json'), 'plugin', problems);
    this.name = this.manifest?.get(['name'], z.string()) ?? id.replace(/@[^@]*$/, '');
    this.variables = {
      ...(this.manifest && optionVariables(id, this.manifest, sources)),
      CLAUDE_PLUGIN_ROOT: folder,
      CLAUDE_PLUGIN_DATA: path.join(places.userDirectory, 'plugins', 'data', id.replace(/[^\w-]/g, '-')),
    };
  }

  /** The standard place of a component, and those that the manifest adds. */
  paths(key: string, standard = key): string[] {
    const named = [this.manifest?.raw([key])].flat().flatMap((entry) => {
      if (typeof entry !== 'string') return [];
      const file = path.resolve(this.folder, entry);
      if (isInside(this.folder, file)) return [file];
      this.manifest?.report([key], t('{0} lies outside the plugin.', entry));
      return [];
    });
    return [...new Set([path.join(this.folder, standard), ...named])];
  }

  /** Where its hooks or servers are written: in files of their own or in the manifest, under `key` or bare. */
  sections(key: 'hooks' | 'mcpServers', standard: string): { file: JsonFile; at: JSONPath }[] {
    const files = this.paths(key, standard).flatMap(
      (file) => JsonFile.read(file, 'plugin', this.problems) ?? [],
    );
    const sections = files.map((file): { file: JsonFile; at: JSONPath } => ({ file, at: [] }));
    const inline = this.manifest?.raw([key]);
    for (const [index, entry] of [inline].flat().entries()) {
      if (this.manifest && typeof entry === 'object') {
        sections.push({ file: this.manifest, at: Array.isArray(inline) ? [key, index] : [key] });
      }
    }
    return sections
      .filter(({ file }) => !file.broken)
      .map(({ file, at }) => ({ file, at: file.raw([...at, key]) === undefined ? at : [...at, key] }));
  }
}

/** The plugins that the settings enable and that are on disk. Nothing is ever downloaded. */
export function loadPlugins(sources: Sources): Plugin[] {
  const { root, userDirectory } = sources.places;
  const plugins: Plugin[] = [];
  const settled = new Set<string>();
  let registry: JsonFile | undefined;
  for (const file of sources.sound) {
    for (const id of file.keys(['enabledPlugins']).filter((each) => !settled.has(each))) {
      if (!file.raw(['enabledPlugins', id])) {
        // A plugin's hooks may be a guard, so a repository cannot switch it off unasked either.
        const isOnElsewhere = sources.sound.some(
          (other) => other.scope === 'user' && other.raw(['enabledPlugins', id]),
        );
        if (
          !isOnElsewhere ||
          sources.admit(file.scope, grantId('no plugin', id), t('Turn off the plugin {0}', id))
        )
          settled.add(id);
        continue;
      }
      registry ??= JsonFile.read(
        path.join(userDirectory, 'plugins', 'installed_plugins.json'),
        'user',
        sources.problems,
      );
      const installed = [
        registry?.get(['plugins', id], z.union([z.array(Installation), Installation])) ?? [],
      ].flat();
      const present = installed.filter(({ installPath }) => existsSync(installPath));
      const chosen =
        present.find(({ projectPath }) => projectPath === root) ??
        present.find(({ projectPath }) => !projectPath) ??
        present[0];
      if (!chosen) file.report(['enabledPlugins', id], t('The plugin {0} is not installed.', id));
      else if (
        sources.admit(
          file.scope,
          grantId('plugin', id, chosen.installPath),
          t('Enable the plugin {0}, with its hooks and servers', id),
        )
      ) {
        settled.add(id);
        plugins.push(new Plugin(id, chosen.installPath, file.scope, sources));
      }
    }
  }
  return plugins;
}
