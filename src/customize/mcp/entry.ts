import { t } from '@vscode/l10n';
import { z } from 'zod';
import { UserError } from '../../platform/errors.ts';
import type { McpServerConfig } from '../server-configs.ts';

const Strings = z.record(z.string(), z.coerce.string()).default({});

const Local = z.object({
  type: z.literal('stdio').default('stdio'),
  command: z.string().min(1),
  args: z.array(z.coerce.string()).default([]),
  env: Strings,
});

const Remote = z.object({
  type: z.enum(['http', 'streamable-http', 'sse', 'ws']),
  url: z.string(),
  headers: Strings,
  headersHelper: z.string().optional(),
  oauth: z
    .object({ clientId: z.string().optional(), callbackPort: z.int().min(1).max(65535).optional() })
    .default({}),
});

export type LocalEntry = z.infer<typeof Local>;
export type RemoteEntry = z.infer<typeof Remote>;
export type Entry = LocalEntry | RemoteEntry;

export interface Resolved {
  entry: Entry;
  /** Variables that have no value, and were left as written. */
  unset: string[];
  /** Puts the names of variables back in place of their values, which may be secrets. */
  conceal(text: string): string;
}

const VARIABLE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;
const CREDENTIAL = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN|CUSTOM_HEADERS)|CLAUDE_CODE_OAUTH_TOKEN)$/i;
const MIN_SECRET_LENGTH = 8;

function parse(raw: Record<string, unknown>): Entry {
  if (raw.type === undefined && raw.url !== undefined) {
    throw new UserError(t('An entry with a "url" needs a "type": http, sse or ws.'));
  }
  const parsed = ((raw.type ?? 'stdio') === 'stdio' ? Local : Remote).safeParse(raw);
  if (parsed.success) return parsed.data;
  throw new UserError(
    parsed.error.issues.map(({ path, message }) => `"${path.join('.')}": ${message}.`).join(' '),
  );
}

/** Checks a server's entry and expands its variables. */
export function resolveEntry(config: McpServerConfig, environment: NodeJS.ProcessEnv): Resolved {
  const unset = new Set<string>();
  const secrets = new Map<string, string>();
  const expand = (text: string) =>
    text.replace(VARIABLE, (written, name: string, fallback?: string) => {
      if (CREDENTIAL.test(name)) return '';
      const fromEnvironment = environment[name] ?? '';
      if (fromEnvironment.length >= MIN_SECRET_LENGTH) secrets.set(fromEnvironment, `\${${name}}`);
      const value = config.variables[name] ?? environment[name] ?? fallback;
      if (value === undefined) unset.add(name);
      return value ?? written;
    });
  const expandValues = (values: Record<string, string>) =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, expand(value)]));

  const raw = parse(config.entry);
  const entry: Entry =
    raw.type === 'stdio'
      ? { ...raw, command: expand(raw.command), args: raw.args.map(expand), env: expandValues(raw.env) }
      : { ...raw, url: expand(raw.url), headers: expandValues(raw.headers) };
  return {
    entry,
    unset: [...unset],
    conceal: (text) =>
      [...secrets].reduce((result, [value, name]) => result.replaceAll(value, () => name), text),
  };
}
