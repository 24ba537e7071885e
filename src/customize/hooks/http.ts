import { lookup } from 'node:dns/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { finished } from 'node:stream/promises';
import { t } from '@vscode/l10n';
import ipaddr from 'ipaddr.js';
import { guardedLookup, isPrivateHost } from '../../platform/address.ts';
import { UserError } from '../../platform/errors.ts';
import { matchesUrl } from '../wildcard.ts';
import { collect } from './command.ts';
import type { Handler, HookSettings } from './config.ts';
import type { Answer } from './outcome.ts';

/** Private and link-local addresses are refused, and loopback is not. A name is judged by what it resolves to. */
export function isRefusedAddress(host: string): boolean {
  const bare = host.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(bare) && isPrivateHost(bare) && ipaddr.process(bare).range() !== 'loopback';
}

function refuse(addresses: string[]): void {
  const refused = addresses.find(isRefusedAddress);
  if (refused) throw new UserError(t('Hooks cannot call the private address {0}.', refused));
}

async function resolveChecked(hostname: string) {
  const addresses = await lookup(hostname, { all: true });
  refuse(addresses.map(({ address }) => address));
  return addresses;
}

/** Redirects are not followed. */
export async function post(
  handler: Extract<Handler, { type: 'http' }>,
  input: string,
  { allowedUrls, allowedVariables }: HookSettings,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Answer> {
  const url = new URL(handler.url);
  if (allowedUrls && !allowedUrls.some((pattern) => matchesUrl(pattern, url))) {
    throw new UserError(t('{0} is not in allowedHttpHookUrls.', url.href));
  }
  refuse([url.hostname]);
  const valueOf = (name: string) =>
    handler.allowedEnvVars?.includes(name) && allowedVariables?.includes(name) !== false
      ? (env[name] ?? '')
      : '';
  const headers = Object.entries(handler.headers ?? {}).map(([name, value]) => [
    name,
    value.replace(/\$\{(\w+)\}|\$(\w+)/g, (_, braced?: string, bare?: string) =>
      valueOf(braced ?? bare ?? ''),
    ),
  ]);
  const options = {
    method: 'POST',
    headers: { ...Object.fromEntries(headers), 'content-type': 'application/json' },
    signal,
    agent: false,
    lookup: guardedLookup(resolveChecked, true),
  };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).request(url, options, resolve).on('error', reject).end(input);
  });
  const body = collect(response);
  await finished(response);
  const status = response.statusCode ?? 0;
  if (status >= 300) throw new UserError(t('The server answered with status {0}.', status));
  return { code: 0, stdout: body(), stderr: '' };
}
