import { t } from '@vscode/l10n';
import { isInside } from '../platform/paths.ts';
import type { Scope } from './config-file.ts';
import { readText, reporting } from './files.ts';
import { MarkdownFile } from './front-matter.ts';
import { pathPattern } from './path-pattern.ts';
import { realTarget } from './real-target.ts';
import type { Rules } from './rules.ts';
import { isSecretFile } from './secrets.ts';
import { isFromRepository } from './sources.ts';
import { withOptionVariables } from './variables.ts';

export interface Boundary {
  root: string;
  home: string;
  additionalDirectories: string[];
  rules: Rules;
}

/**
 * Reads Markdown that goes to the model. By a link or an import, a repository could name any file on the
 * machine; it gets only those that the model could read unasked.
 */
export function markdownReader({ root, home, additionalDirectories, rules }: Boundary, problems: string[]) {
  const folders = [root, ...additionalDirectories];
  const readRules = (list: Rules['deny']) =>
    list.filter(({ tool, specifier }) => tool === 'Read' && specifier !== undefined);
  const restrictions = readRules([...rules.deny, ...rules.ask]).map((rule) =>
    pathPattern(rule, { roots: folders, home }, true),
  );
  const permissions = readRules(rules.allow).map((rule) =>
    pathPattern(rule, { roots: folders, home }, false),
  );
  let realFolders: string[] | undefined;

  function objection(file: string): string | undefined {
    const real = realTarget(file);
    if (restrictions.some((matches) => matches(file) || matches(real)))
      return t('Not loaded: a permission rule restricts it.');
    if (isSecretFile(file) || isSecretFile(real) || /[\\/]\.git[\\/]/.test(real))
      return t('Not loaded: it may hold secrets.');
    realFolders ??= folders.map((folder) => realTarget(folder));
    if (realFolders.some((folder) => isInside(folder, real)) || permissions.some((matches) => matches(real)))
      return undefined;
    return t(
      'Not loaded: {0} is outside the workspace. To load it, allow it with a Read rule or add its folder to additionalDirectories.',
      real,
    );
  }

  return (file: string, scope: Scope): MarkdownFile | undefined => {
    const text = reporting(file, problems, () => readText(file));
    if (text === undefined) return undefined;
    if (scope === 'plugin') return new MarkdownFile(file, scope, problems, withOptionVariables(text));
    const reason = isFromRepository(scope) ? objection(file) : undefined;
    if (reason === undefined) return new MarkdownFile(file, scope, problems, text);
    problems.push(`${file}: ${reason}`);
    return undefined;
  };
}
