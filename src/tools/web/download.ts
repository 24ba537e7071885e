import type { IncomingMessage } from 'node:http';
import { pipeline, type Readable } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';
import { guardedLookup, isPrivateHost, PrivateAddressError, type Resolver } from '../../platform/address.ts';
import { hasCode, messageOf } from '../../platform/errors.ts';
import { ToolError, type ToolContext } from '../tool.ts';

const MAX_REDIRECTS = 10;
const MAX_BYTES = 5_000_000;

export interface Network {
  resolve: Resolver;
  /** For each request, to its last byte. Waiting for the user does not count. */
  timeoutMs: number;
}

export interface Download {
  url: URL;
  status: number;
  contentType: string;
  bytes: Buffer;
  /** There was more than is kept. */
  cut: boolean;
  location?: string;
}

export function parseUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new ToolError('badParameters', `${text} is not a full http or https URL.`);
  }
  if (url.username || url.password)
    throw new ToolError('badParameters', 'A URL with a user name or password is not fetched.');
  return url;
}

function unpacked(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding'] ?? '';
  if (!['gzip', 'deflate', 'br'].includes(encoding)) return response;
  // An error also destroys the last stream, whose reader then meets it.
  return pipeline(response, encoding === 'br' ? createBrotliDecompress() : createUnzip(), () =>
    response.destroy(),
  );
}

async function request(
  url: URL,
  allowPrivate: boolean,
  resolve: Resolver,
  signal: AbortSignal,
): Promise<Download> {
  const client = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  const response = await new Promise<IncomingMessage>((onResponse, onError) => {
    const headers = {
      accept: 'text/markdown, text/html;q=0.9, */*;q=0.8',
      'accept-encoding': 'gzip, br',
      'user-agent': 'Mulligan',
    };
    // No pooled socket: one opened for an approved address would skip the check.
    const options = { headers, signal, agent: false, lookup: guardedLookup(resolve, allowPrivate) };
    client.get(url, options, onResponse).on('error', onError);
  });
  const { statusCode: status = 0, headers } = response;
  const location = [301, 302, 303, 307, 308].includes(status) ? headers.location : undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of location ? [] : (unpacked(response) as AsyncIterable<Buffer>)) {
      chunks.push(chunk);
      if ((size += chunk.length) > MAX_BYTES) break;
    }
  } finally {
    response.destroy();
  }
  const contentType = headers['content-type'] ?? '';
  return { url, status, contentType, bytes: Buffer.concat(chunks), cut: size > MAX_BYTES, location };
}

/** Resolves to nothing, having sent nothing, if the host turns out to be private and that is not allowed. */
async function attempt(url: URL, allowPrivate: boolean, network: Network, signal: AbortSignal) {
  const timeout = AbortSignal.timeout(network.timeoutMs);
  try {
    return await request(url, allowPrivate, network.resolve, AbortSignal.any([signal, timeout]));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof PrivateAddressError) return undefined;
    if (timeout.aborted) throw new ToolError('transient', `${url.host} did not answer in time.`);
    const kind = hasCode(error, 'ECONNRESET', 'ETIMEDOUT', 'EAI_AGAIN', 'EPIPE')
      ? 'transient'
      : 'badParameters';
    const cause = messageOf(error instanceof AggregateError ? error.errors[0] : error);
    throw new ToolError(kind, `${url.href} could not be fetched (${cause}). Check the address.`);
  }
}

/** Fetches a URL whose own access has been granted, and asks before it reaches any other host or a private address. */
export async function download(
  start: URL,
  network: Network,
  context: ToolContext,
): Promise<Download | { refused: URL }> {
  let url = start;
  let allowPrivate = isPrivateHost(url.hostname);
  const granted = () => context.requestAccess({ kind: 'fetch', url: url.href, privateAddress: allowPrivate });
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const result = await attempt(url, allowPrivate, network, context.signal);
    if (!result) {
      allowPrivate = true;
      if (!(await granted())) return { refused: url };
      continue;
    }
    if (!result.location) return result;
    url = parseUrl(result.location, url);
    if (url.host === result.url.host) continue;
    allowPrivate = isPrivateHost(url.hostname);
    if (!(await granted())) return { refused: url };
  }
  throw new ToolError(
    'badParameters',
    `${start.href} redirects more than ${MAX_REDIRECTS} times. It may need a login.`,
  );
}
