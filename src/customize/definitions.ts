// What skills and agents have in common: Markdown with front matter, found in each scope and in plugins.
import path from 'node:path';
import type { Scope } from './config-file.ts';
import type { MarkdownFile } from './front-matter.ts';
import { hooksIn, type Hook } from './hooks/config.ts';
import type { Plugin } from './plugins.ts';
import type { ServerConfigs } from './server-configs.ts';
import type { Sources } from './sources.ts';

export interface Library {
  sources: Sources;
  plugins: Plugin[];
  read(file: string, scope: Scope): MarkdownFile | undefined;
  servers: ServerConfigs;
  hooksRestricted: boolean;
}

export interface Location {
  /** A folder, or a single file that a plugin's manifest names. */
  path: string;
  scope: Scope;
  plugin?: Plugin;
}

/** In the order of `scopes`, with plugins last. */
export function locationsOf(
  { sources, plugins }: Library,
  kind: 'skills' | 'commands' | 'agents',
  scopes: ('managed' | 'user' | 'project')[],
): Location[] {
  const { root, userDirectory, managedDirectory } = sources.places;
  const folders = {
    managed: path.join(managedDirectory, '.claude'),
    user: userDirectory,
    project: path.join(root, '.claude'),
  };
  const pluginOnly = sources.isPluginOnly(kind === 'agents' ? kind : 'skills');
  return [
    ...scopes
      .filter(
        (scope) =>
          scope === 'managed' || (!pluginOnly && (scope === 'user' || folders.project !== folders.user)),
      )
      .map((scope) => ({ path: path.join(folders[scope], kind), scope })),
    ...plugins.flatMap((plugin) =>
      plugin.paths(kind).map((file) => ({ path: file, scope: 'plugin' as const, plugin })),
    ),
  ];
}

export function ownHooks({ sources, hooksRestricted }: Library, file: MarkdownFile, plugin?: Plugin): Hook[] {
  const barred = hooksRestricted || (!plugin && sources.isPluginOnly('hooks'));
  return barred && file.scope !== 'managed' ? [] : hooksIn(sources, file, ['hooks'], plugin?.variables);
}

export const qualified = (name: string, plugin: Plugin | undefined) =>
  plugin ? `${plugin.name}:${name}` : name;
