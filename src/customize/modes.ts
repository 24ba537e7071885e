import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { PermissionMode } from '../protocol/interaction.ts';
import type { ConfigFile } from './config-file.ts';
import { isFromRepository, type Sources } from './sources.ts';

const WrittenMode = z.preprocess((mode) => (mode === 'manual' ? 'default' : mode), PermissionMode);

export const isBypassDisabled = (sources: Sources) =>
  sources.restricts(['permissions', 'disableBypassPermissionsMode']);

/** The mode that a file chooses, if it may. `grant` gives the id and the words of the approval that it would need. */
export function modeAt(
  sources: Sources,
  file: ConfigFile,
  at: JSONPath,
  grant: (mode: PermissionMode) => [id: string, description: string],
): PermissionMode | undefined {
  const mode = file.get(at, WrittenMode);
  if (mode === 'bypassPermissions' && isBypassDisabled(sources)) return undefined;
  if (mode === undefined || mode === 'plan' || mode === 'dontAsk' || mode === 'default') return mode;
  if (mode === 'acceptEdits' || !isFromRepository(file.scope))
    return sources.admit(file.scope, ...grant(mode)) ? mode : undefined;
  file.report(at, t('A repository cannot choose the mode {0}. Set it in your own settings.', mode));
  return undefined;
}
