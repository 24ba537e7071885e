import path from 'node:path';
import { loadSettings } from '../../src/customize/settings.ts';
import { createPolicy } from '../../src/permissions/policy.ts';
import { tempWorkspace, writeTree } from './tree.ts';

const serialized = (files) =>
  Object.fromEntries(
    Object.entries(files).map(([name, content]) => [
      name,
      typeof content === 'string' || content instanceof Uint8Array
        ? content
        : JSON.stringify(content, null, 2),
    ]),
  );

/**
 * A workspace with a home, a managed folder and a data folder of its own. A name that starts with `~/` or
 * `managed/` goes there, and an object is written as JSON.
 */
export function project(files = {}) {
  const workspace = tempWorkspace();
  const { base, root } = workspace;
  const places = {
    root,
    home: path.join(base, 'home'),
    managedDirectory: path.join(base, 'managed'),
    dataDirectory: path.join(base, 'data'),
  };
  const place = (name) =>
    name.startsWith('~/') ? `home${name.slice(1)}` : name.startsWith('managed/') ? name : `workspace/${name}`;
  const write = (more) =>
    writeTree(
      base,
      serialized(Object.fromEntries(Object.entries(more).map(([name, content]) => [place(name), content]))),
    );
  write(files);

  const settings = (options = {}) => loadSettings({ ...places, trusted: true, ...options });
  const policy = async (options = {}) =>
    createPolicy({ settings: await settings(options), roots: [root], storeDirectory: workspace.storage });
  const queries = {
    bash: (command) =>
      ({
        tool: 'Bash',
        input: { command },
        access: { kind: 'command', command, cwd: root, shell: 'bash' },
      }) as const,
    read: (name) =>
      ({ tool: 'Read', input: {}, access: { kind: 'read', path: path.resolve(root, name) } }) as const,
    edit: (name, tool = 'Edit') =>
      ({ tool, input: {}, access: { kind: 'edit', path: path.resolve(root, name) } }) as const,
  };
  const decide = async (query, mode = 'default') => (await policy()).decide(query, mode);
  return {
    ...workspace,
    ...places,
    write,
    settings,
    policy,
    queries,
    decide,
    bash: async (command, mode?) => (await decide(queries.bash(command), mode)).behavior,
    reading: async (name, mode?) => (await decide(queries.read(name), mode)).behavior,
    editing: async (name, mode?) => (await decide(queries.edit(name), mode)).behavior,
  };
}

/** A project whose user has these permission settings. */
export const withRules = (permissions, files = {}) =>
  project({ '~/.claude/settings.json': { permissions }, ...files });
