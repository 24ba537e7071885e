import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { t } from '@vscode/l10n';
import { applyEdits, modify } from 'jsonc-parser';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { UserError } from '../platform/errors.ts';
import { isInside } from '../platform/paths.ts';
import { decodeText, encodeText, PLAIN_UTF8 } from '../text/encoding.ts';
import { approveProject } from './approvals.ts';
import { JsonFile } from './config-file.ts';
import { realTarget } from './real-target.ts';
import { allowRuleId } from './rules.ts';
import { localSettingsPath, type Places } from './sources.ts';

/** Adds allow rules to the local settings, keeping the rest of the file as it is, and approves just those. */
export async function saveAllowRules({ root, dataDirectory }: Places, rules: string[]): Promise<void> {
  const file = localSettingsPath(root);
  if (!isInside(realTarget(root), realTarget(file))) {
    throw new UserError(t('The rule was not saved: {0} is a link that leaves the workspace.', file));
  }
  const problems: string[] = [];
  const present = JsonFile.read(file, 'local', problems);
  present?.keys(['permissions']);
  const saved = present?.get(['permissions', 'allow'], z.array(z.unknown())) ?? [];
  if (problems.length > 0) throw new UserError(t('The rule was not saved. {0}', problems.join(' ')));

  const original = existsSync(file) ? decodeText(readFileSync(file)) : undefined;
  let text = original?.text.trim() ? original.text : '{}\n';
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  for (const rule of new Set(rules).values()) {
    if (!saved.includes(rule))
      text = applyEdits(text, modify(text, ['permissions', 'allow', -1], rule, { formattingOptions }));
  }
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileAtomic.sync(file, Buffer.from(encodeText(text, original ?? PLAIN_UTF8)));
  await approveProject(root, rules.map(allowRuleId).join(' '), dataDirectory);
}
