// `allowedMcpServers` and `deniedMcpServers`. A server is judged when it is about to start, with its variables
// expanded, so that no variable can carry it past a list.
import { isDeepStrictEqual } from 'node:util';
import { t } from '@vscode/l10n';
import { z } from 'zod';
import type { Entry } from './mcp/entry.ts';
import type { Sources } from './sources.ts';
import { expandVariables } from './variables.ts';
import { matchesUrl } from './wildcard.ts';

/** From the user's own environment, which a repository cannot add to. */
const Expanded = z.string().transform((text) => expandVariables(text, process.env));
const Pattern = z
  .object({
    serverName: z.string().optional(),
    serverCommand: z.array(Expanded).min(1).optional(),
    serverUrl: Expanded.optional(),
  })
  .refine((pattern) => Object.keys(pattern).length === 1, {
    error: () => t('Give exactly one of serverName, serverCommand and serverUrl.'),
  });
type Pattern = z.infer<typeof Pattern>;

export interface ServerPolicy {
  /** Without a list, all are. */
  allowed?: Pattern[];
  denied: Pattern[];
}

export function loadServerPolicy(sources: Sources): ServerPolicy {
  const managed = sources.files.filter(({ scope }) => scope === 'managed');
  return {
    allowed: sources.restricts(['allowManagedMcpServersOnly'], 'managed')
      ? (sources.list(['allowedMcpServers'], Pattern, managed) ?? [])
      : sources.allowList(['allowedMcpServers'], Pattern),
    denied: sources.list(['deniedMcpServers'], Pattern) ?? [],
  };
}

/** A pattern without a path covers the whole host, and a query changes nothing. */
function coversUrl(pattern: string, url: URL): boolean {
  const hasPath = /\/\/[^/]*\//.test(pattern);
  return (hasPath ? [pattern, `${pattern}?*`] : [`${pattern}/*`]).some((each) => matchesUrl(each, url));
}

/** Why a server may not start, if it may not. */
export function objectionTo(
  name: string,
  entry: Entry,
  { allowed, denied }: ServerPolicy,
): string | undefined {
  const url = entry.type === 'stdio' ? null : URL.parse(entry.url);
  const command = entry.type === 'stdio' ? [entry.command, ...entry.args] : null;
  const matches = ({ serverName, serverCommand, serverUrl }: Pattern) =>
    serverName === name ||
    isDeepStrictEqual(serverCommand, command) ||
    (url !== null && serverUrl !== undefined && coversUrl(serverUrl, url));
  if (denied.some(matches)) return t('It is listed in deniedMcpServers.');
  if (!allowed) return undefined;
  // Anyone can give a server any name, so names count only while nothing firmer is listed for its kind.
  const firm = allowed.filter((pattern) => (command ? pattern.serverCommand : pattern.serverUrl));
  return (firm.length > 0 ? firm : allowed).some(matches) ? undefined : t('It is not in allowedMcpServers.');
}
