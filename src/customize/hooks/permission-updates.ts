// What a PermissionRequest hook may change beside its answer, and what it is offered to change.
import { z } from 'zod';
import { PermissionMode } from '../../protocol/interaction.ts';
import { parseRule } from '../rules.ts';

const RuleText = z
  .object({ toolName: z.string(), ruleContent: z.string().nullish() })
  .transform(({ toolName, ruleContent }) => (ruleContent ? `${toolName}(${ruleContent})` : toolName));

export const PermissionUpdate = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('addRules'),
    behavior: z.enum(['allow', 'deny']),
    rules: z.array(RuleText),
    destination: z.string().optional(),
  }),
  // The hook may be a repository's, which can never choose these two.
  z.object({ type: z.literal('setMode'), mode: PermissionMode.exclude(['auto', 'bypassPermissions']) }),
]);

/** The rules that "Always allow" would save, in the form that a hook can hand back. */
export function permissionSuggestions(allow: readonly string[]): z.input<typeof PermissionUpdate>[] {
  const rules = allow
    .flatMap((text) => parseRule(text, '') ?? [])
    .map(({ tool, specifier }) => ({ toolName: tool, ruleContent: specifier }));
  return rules.length > 0
    ? [{ type: 'addRules', behavior: 'allow', rules, destination: 'localSettings' }]
    : [];
}
