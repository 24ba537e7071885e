// Permission rules as they are written. src/permissions gives them their meaning.
import { t } from '@vscode/l10n';
import { z } from 'zod';
import { grantId } from './approvals.ts';
import type { JsonFile } from './config-file.ts';
import type { Sources } from './sources.ts';

export interface Rule {
  text: string;
  tool: string;
  specifier?: string;
  /** The folder that a path with one leading slash starts from. */
  base: string;
}

export type Rules = Record<'allow' | 'ask' | 'deny', Rule[]>;

export function parseRule(written: string, base: string): Rule | undefined {
  const text = written.trim();
  const [, tool, inner] = /^([\w*.:-]+)\s*(?:\((.*)\))?$/s.exec(text) ?? [];
  if (tool === undefined) return undefined;
  // A rule copied from a web page may have no-break spaces.
  const specifier = (tool === 'Bash' ? inner?.replace(/\p{Zs}/gu, ' ') : inner)?.trim();
  return {
    text,
    tool: tool === 'Task' ? 'Agent' : tool,
    specifier: specifier && specifier !== '*' ? specifier : undefined,
    base,
  };
}

export const allowRuleId = (text: string) => grantId('allow', text.trim());

/** Marks a file as broken when one of its deny or ask rules may have been lost. */
export function loadRules(sources: Sources): Rules {
  const rules: Rules = { allow: [], ask: [], deny: [] };
  const managedOnly = sources.restricts(['allowManagedPermissionRulesOnly'], 'managed');
  for (const file of sources.files.filter(({ scope }) => !managedOnly || scope === 'managed')) {
    const base = file.scope === 'user' ? sources.places.userDirectory : sources.places.root;
    const known = sources.problems.length;
    file.keys(['permissions']);
    for (const at of [['permissions'], ['permissions', 'deny'], ['permissions', 'ask']]) {
      if (file.repeats(at))
        file.report(
          at,
          t('"{0}" is written twice, so one of them would be ignored. Merge them.', at.join('.')),
        );
    }
    rules.deny.push(...rulesIn(file, 'deny', base));
    rules.ask.push(...rulesIn(file, 'ask', base));
    file.broken ||= sources.problems.length > known;
    if (file.broken) continue;
    const admitted = ({ text }: Rule) =>
      sources.admit(file.scope, allowRuleId(text), t('Allow without asking: {0}', text));
    rules.allow.push(...rulesIn(file, 'allow', base).filter(admitted));
  }
  return rules;
}

function rulesIn(file: JsonFile, list: keyof Rules, base: string): Rule[] {
  return (file.get(['permissions', list], z.array(z.unknown())) ?? []).flatMap((text, index) => {
    const at = ['permissions', list, index];
    const rule = typeof text === 'string' ? parseRule(text, base) : undefined;
    if (!rule) file.report(at, t('{0} is not a rule. Write Tool or Tool(specifier).', JSON.stringify(text)));
    else if (
      list === 'allow' &&
      rule.specifier &&
      /^(Write|MultiEdit|NotebookEdit|Glob|Grep)$/.test(rule.tool)
    ) {
      file.report(at, t('{0} has no effect. Allow paths with Read(…) or Edit(…).', rule.text));
    } else return [rule];
    return [];
  });
}
