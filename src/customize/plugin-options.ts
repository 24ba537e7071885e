// A plugin's `userConfig`. Each option is a variable, so its value is never pasted into a command line.
import { t } from '@vscode/l10n';
import { z } from 'zod';
import type { JsonFile } from './config-file.ts';
import type { Sources } from './sources.ts';
import { optionVariable } from './variables.ts';

const Value = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]).transform(String);
const Option = z.object({
  default: Value.optional(),
  required: z.boolean().optional(),
  sensitive: z.boolean().optional(),
});

/**
 * A repository cannot set these. A sensitive option is left to the environment, where hooks and servers find it
 * and the text of skills and agents does not.
 */
export function optionVariables(id: string, manifest: JsonFile, sources: Sources): Record<string, string> {
  const entries = manifest.keys(['userConfig']).flatMap((key) => {
    const option = manifest.get(['userConfig', key], Option);
    if (!option || option.sensitive) return [];
    const at = ['pluginConfigs', id, 'options', key];
    const value = sources.own.find((file) => file.raw(at) !== undefined)?.get(at, Value) ?? option.default;
    if (value === undefined && option.required)
      manifest.report(['userConfig', key], t('Set {0} in your own settings.', at.join('.')));
    return [[optionVariable(key), value ?? '']];
  });
  return Object.fromEntries(entries);
}
