import path from 'node:path';
import type { Rule } from '../../customize/rules.ts';
import type { Settings } from '../../customize/settings.ts';

const TAKES_PATH = /^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)$/i;

/** The user's settings as they apply in a worktree at `root`. What is restricted in one folder is so in both. */
export function settingsIn(root: string, settings: Settings): Settings {
  const moved = (rule: Rule): Rule => (rule.base === settings.root ? { ...rule, base: root } : rule);
  const inBoth = (rule: Rule): Rule[] => {
    const { specifier, base } = rule;
    if (specifier === undefined || !TAKES_PATH.test(rule.tool)) return [rule];
    if (!/^([/~]|[a-z]:)/i.test(specifier))
      return [rule, { ...rule, base: settings.root, specifier: path.posix.join('/**', specifier) }];
    // One leading slash may mean the rule's own folder or the file system's root.
    const meanings = [
      path.resolve(specifier.replace(/^~/, settings.home).replace(/^\/\//, '/')),
      path.join(base, specifier),
    ];
    const twins = meanings.flatMap((meaning) => {
      const parts = meaning.split(path.sep);
      const rootParts = settings.root.split(path.sep);
      const differsAt = rootParts.findIndex((part, index) => part !== parts[index]);
      if (differsAt !== -1 && !parts[differsAt]?.includes('*')) return [];
      const below = differsAt === -1 ? parts.slice(rootParts.length) : ['**', parts.at(-1)];
      return { ...rule, base: root, specifier: `/${below.join('/') || '**'}` };
    });
    return [rule, ...twins];
  };
  const { allow, ask, deny } = settings.rules;
  return {
    ...settings,
    root,
    rules: { allow: allow.map(moved), ask: ask.flatMap(inBoth), deny: deny.flatMap(inBoth) },
  };
}
