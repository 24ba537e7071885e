import { t } from '@vscode/l10n';
import type { JSONPath } from 'jsonc-parser';
import { z } from 'zod';
import { messageOf } from '../../platform/errors.ts';
import { grantId } from '../approvals.ts';
import type { ConfigFile } from '../config-file.ts';
import type { Plugin } from '../plugins.ts';
import { isFromRepository, type Sources } from '../sources.ts';
import { compileMatcher, isHookEvent, type HookEvent } from './events.ts';

const Strings = z.array(z.string());
const Common = z.object({
  if: z.string().optional(),
  timeout: z.number().positive().optional(),
  statusMessage: z.string().optional(),
  once: z.boolean().optional(),
  onFailure: z.string().optional(),
});
const ModelHandler = Common.extend({
  prompt: z.string(),
  model: z.string().optional(),
  continueOnBlock: z.boolean().optional(),
});
const Handler = z.discriminatedUnion('type', [
  Common.extend({
    type: z.literal('command'),
    command: z.string().min(1),
    args: Strings.optional(),
    shell: z.enum(['bash', 'powershell']).optional(),
    async: z.boolean().optional(),
    asyncRewake: z.boolean().optional(),
  }),
  Common.extend({
    type: z.literal('http'),
    url: z.url({ protocol: /^https?$/ }),
    headers: z.record(z.string(), z.string()).optional(),
    allowedEnvVars: Strings.optional(),
  }),
  Common.extend({
    type: z.literal('mcp_tool'),
    server: z.string(),
    tool: z.string(),
    input: z.record(z.string(), z.unknown()).optional(),
  }),
  ModelHandler.extend({ type: z.literal('prompt') }),
  ModelHandler.extend({ type: z.literal('agent') }),
]);

export type HookInput = Record<string, unknown>;
/** Another extension's hook. It answers with what a command would print as JSON. */
export type HookCallback = (input: HookInput, signal: AbortSignal) => unknown;
export type Handler =
  | z.infer<typeof Handler>
  | (z.infer<typeof Common> & { type: 'callback'; name: string; callback: HookCallback });

export interface Hook {
  /** The same for identical handlers, which run once. */
  id: string;
  event: HookEvent;
  matches(value: string): boolean;
  handler: Handler;
  /** Added to a command's environment. */
  variables: Record<string, string>;
}

export interface HookSettings {
  hooks: Hook[];
  /** Whether only managed hooks run. */
  restricted: boolean;
  allowedUrls?: string[];
  allowedVariables?: string[];
}

export function describeHandler(handler: Handler): string {
  switch (handler.type) {
    case 'command':
      return [handler.command, ...(handler.args ?? [])].join(' ');
    case 'http':
      return `POST ${handler.url}`;
    case 'mcp_tool':
      return `${handler.server}: ${handler.tool}`;
    case 'callback':
      return handler.name;
    default:
      return `${handler.type}: ${handler.prompt}`;
  }
}

/** The hooks written at a place in a file, less those that await approval. One mistake costs one hook. */
export function hooksIn(
  sources: Sources,
  file: ConfigFile,
  at: JSONPath,
  variables: Record<string, string> = {},
): Hook[] {
  return file.keys(at).flatMap((event) => {
    if (!isHookEvent(event)) {
      if (Array.isArray(file.raw([...at, event])))
        file.report([...at, event], t('{0} is not a hook event.', event));
      return [];
    }
    return file.placesIn([...at, event]).flatMap((place) => {
      const group = file.get(place, z.object({ matcher: z.string().nullish(), hooks: z.array(z.unknown()) }));
      const matches = group && matcherAt(file, place, group.matcher ?? undefined);
      if (!matches) return [];
      return [...group.hooks.keys()].flatMap((position) => {
        const handler = file.get([...place, 'hooks', position], Handler);
        if (!handler) return [];
        const id = grantId('hook', event, handler, variables);
        const when = group.matcher ? `${event} (${group.matcher})` : event;
        const sent =
          handler.type === 'http' ? handler.headers : handler.type === 'mcp_tool' ? handler.input : undefined;
        const what = describeHandler(handler) + (sent ? ` ${JSON.stringify(sent)}` : '');
        const admitted = sources.admit(
          file.scope,
          grantId(id, group.matcher),
          t('Run on {0}: {1}', when, what),
        );
        return admitted ? [{ id, event, matches, handler, variables }] : [];
      });
    });
  });
}

function matcherAt(file: ConfigFile, place: JSONPath, matcher: string | undefined) {
  try {
    return compileMatcher(matcher);
  } catch (error) {
    file.report([...place, 'matcher'], messageOf(error));
    return undefined;
  }
}

export function loadHooks(sources: Sources, plugins: Plugin[]): HookSettings {
  // The user's hooks may be guards, so a repository that turns them off needs approval.
  const switches = sources.sound.filter(
    (file) =>
      file.raw(['disableAllHooks']) === true &&
      sources.admit(file.scope, grantId('no hooks'), t('Turn off your hooks')),
  );
  if (switches.some(({ scope }) => scope === 'managed')) return { hooks: [], restricted: true };
  const restricted = switches.length > 0 || sources.restricts(['allowManagedHooksOnly'], 'managed');
  const onlyManagedFiles = restricted || sources.isPluginOnly('hooks');

  const hooks = [
    // The guards in the user's own broken file still run, as its deny rules still hold.
    ...sources.files
      .filter(
        ({ scope, broken }) =>
          scope === 'managed' || !(onlyManagedFiles || (broken && isFromRepository(scope))),
      )
      .flatMap((file) => hooksIn(sources, file, ['hooks'])),
    ...plugins
      .filter((plugin) => !restricted || plugin.enabledBy === 'managed')
      .flatMap((plugin) =>
        plugin
          .sections('hooks', 'hooks/hooks.json')
          .flatMap(({ file, at }) => hooksIn(sources, file, at, plugin.variables)),
      ),
  ];
  return {
    hooks,
    restricted,
    allowedUrls: sources.allowList(['allowedHttpHookUrls'], z.string()),
    allowedVariables: sources.allowList(['httpHookAllowedEnvVars'], z.string()),
  };
}
