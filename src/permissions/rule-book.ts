import { t } from '@vscode/l10n';
import type { Rule, Rules } from '../customize/rules.ts';
import { matchesWildcard } from '../customize/wildcard.ts';
import type { Finding } from './findings.ts';

/** Also `ls *` and `ls:*`, which match `ls` and `ls -l` but not `lsof`. */
export function matchesPrefixRule(specifier: string, text: string): boolean {
  const pattern = specifier.replace(/:\*$/, ' *');
  return (
    matchesWildcard(pattern, text) || (pattern.endsWith(' *') && matchesWildcard(pattern.slice(0, -2), text))
  );
}

export function namesTool({ tool: name }: Rule, tool: string, restricts: boolean): boolean {
  if (name === tool) return true;
  const [, server, rest] = /^mcp__(.+?)(__.*)?$/.exec(name) ?? [];
  if (server !== undefined && rest === undefined && tool.startsWith(`${name}__`)) return true;
  const mayBeGlob = restricts || (server !== undefined && rest !== undefined && !server.includes('*'));
  return (
    mayBeGlob && matchesWildcard(restricts ? name.toLowerCase() : name, restricts ? tool.toLowerCase() : tool)
  );
}

export function matchesDomain(specifier: string, host: string): boolean {
  const domain = specifier
    .replace(/^domain:\s*|^https?:\/\//, '')
    .replace(/\.?(\/.*)?$/, '')
    .toLowerCase();
  const ascii = domain.includes('*') ? domain : (URL.parse(`http://${domain}`)?.hostname ?? domain);
  // Elsewhere than in front, a star stays within one label: `example.*` is not `example.attacker.net`.
  const sameDepth =
    ascii === '*' || ascii.startsWith('*.') || ascii.split('.').length === host.split('.').length;
  return sameDepth && matchesWildcard(ascii, host);
}

const deniedBy = (rule: Rule, subject: string): Finding => ({
  weight: 'denied',
  reason: `${subject} is forbidden by the permission rule ${rule.text}. Do not try to reach it another way. If the task needs it, tell the user.`,
});

/** The strongest deny or ask rule that `matches`. A `maybe` cannot be settled before the call runs, so it asks. */
export function restrictionOn(
  rules: Rules,
  subject: string,
  matches: (rule: Rule) => boolean | 'maybe',
): Finding | undefined {
  const denied = rules.deny.find((rule) => matches(rule) === true);
  if (denied) return deniedBy(denied, subject);
  const asked = rules.ask.find((rule) => matches(rule) === true);
  if (asked) return { weight: 'firm', reason: t('The rule {0} asks for your approval.', asked.text) };
  const possible = [...rules.deny, ...rules.ask].find((rule) => matches(rule) === 'maybe');
  return (
    possible && {
      weight: 'firm',
      reason: t('It cannot be told beforehand whether the rule {0} applies.', possible.text),
    }
  );
}
