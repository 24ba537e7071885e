// The way into the client library, which is loaded only when a server is configured.
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SseError,
  UnauthorizedError,
  type Prompt,
  type Resource,
  type Tool,
} from '@modelcontextprotocol/client';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/client/validators/ajv';
import { untilAborted } from '../../platform/abort.ts';
import type { Elicit } from './host.ts';
import { CUT_OFF } from './http.ts';
import { createTransport, type Target } from './transport.ts';

export { signIn, signOut } from './oauth.ts';

/** The library's own limit, 64, is too few for a server with many resources. */
const MAX_PAGES = 1000;
const RELISTEN_MS = 1000;

export interface ServerTool extends Tool {
  /** Whether the Messages API takes its schema. One that it refuses would fail every request. */
  portable: boolean;
}

export interface Offer {
  tools: ServerTool[];
  prompts: Prompt[];
  resources: Resource[];
}

export interface Listeners {
  elicit: Elicit;
  onListChanged(list: keyof Offer): void;
  onLost(client: Client): void;
}

function createClient({ host }: Target, listeners: Listeners, mode: 'legacy' | 'auto'): Client {
  const watch = (list: keyof Offer) => ({
    autoRefresh: false,
    onChanged: () => listeners.onListChanged(list),
  });
  const client = new Client(
    { name: 'mulligan', version: '1' },
    {
      capabilities: { roots: {}, elicitation: { form: {} } },
      listChanged: { tools: watch('tools'), prompts: watch('prompts'), resources: watch('resources') },
      versionNegotiation: { mode },
      listMaxPages: MAX_PAGES,
      openTelemetry: false,
    },
  );
  client.setRequestHandler('roots/list', () => ({
    roots: host.roots.map((root) => ({ uri: pathToFileURL(root).href, name: basename(root) })),
  }));
  client.setRequestHandler('elicitation/create', async ({ params }, { mcpReq }) =>
    params.mode === 'url' ? { action: 'decline' } : listeners.elicit(params, mcpReq.signal),
  );
  client.onclose = () => listeners.onLost(client);
  // An event stream that reopens by itself gets a session that was never initialized.
  client.onerror = (error) => error instanceof SseError && listeners.onLost(client);
  return client;
}

/** On the newer protocol changes come on a stream, which a server or a proxy may end at any time. */
async function keepListening(client: Client, listeners: Listeners): Promise<void> {
  let subscription = client.autoOpenedSubscription;
  while (subscription && (await subscription.closed) !== 'local') {
    await sleep(RELISTEN_MS, undefined, { ref: false });
    subscription = await client.listen(subscription.honoredFilter);
    for (const list of ['tools', 'prompts', 'resources'] as const) listeners.onListChanged(list);
  }
}

export async function connect(target: Target, listeners: Listeners, signal: AbortSignal): Promise<Client> {
  async function attempt(mode: 'legacy' | 'auto') {
    const transport = await createTransport(target);
    signal.throwIfAborted();
    const client = createClient(target, listeners, mode);
    try {
      await untilAborted(client.connect(transport), signal);
      keepListening(client, listeners).catch(() => listeners.onLost(client));
      return client;
    } catch (error) {
      await transport.close();
      throw error;
    }
  }
  const { type } = target.entry;
  if (type === 'http' || type === 'streamable-http') {
    // Some older servers answer a method that they do not know, such as the probe's, with status 500.
    return attempt('auto').catch((error: unknown) => {
      if (error instanceof SdkHttpError && error.code === SdkErrorCode.EraNegotiationFailed)
        return attempt('legacy');
      throw error;
    });
  }
  // Probing for the newer protocol starts a local server twice, so it is kept for one that refuses the older.
  return attempt('legacy').catch((error: unknown) => {
    if (error instanceof ProtocolError) return attempt('auto');
    throw error;
  });
}

function isPortable(
  { $schema: _dialect, $id: _id, ...schema }: Tool['inputSchema'],
  validator: AjvJsonSchemaValidator,
) {
  if (['oneOf', 'anyOf', 'allOf', '$ref', 'id'].some((keyword) => keyword in schema)) return false;
  if (Object.keys(schema.properties ?? {}).some((key) => !/^[\w.-]{1,64}$/.test(key))) return false;
  try {
    validator.getValidator(schema as Parameters<typeof validator.getValidator>[0]);
    return true;
  } catch {
    return false;
  }
}

export async function fetchList(
  client: Client,
  list: keyof Offer,
  signal: AbortSignal,
): Promise<Partial<Offer>> {
  if (!client.getServerCapabilities()?.[list]) return {};
  const options = { signal, cacheMode: 'refresh' } as const;
  if (list === 'prompts') return { prompts: (await client.listPrompts(undefined, options)).prompts };
  if (list === 'resources') return { resources: (await client.listResources(undefined, options)).resources };
  const validator = new AjvJsonSchemaValidator();
  const { tools } = await client.listTools(undefined, options);
  return { tools: tools.map((tool) => ({ ...tool, portable: isPortable(tool.inputSchema, validator) })) };
}

/** What a failed request says of the connection. `forgotten` means that the server did not run the request. */
export type Diagnosis = 'unauthorized' | 'forgotten' | 'lost' | 'fine';

export function diagnose(error: unknown): Diagnosis {
  if (error instanceof ProtocolError && error.data === CUT_OFF) return 'lost';
  const status =
    error instanceof SdkHttpError ? error.status : error instanceof SseError ? error.code : undefined;
  if (status === 401 || error instanceof UnauthorizedError || error instanceof InsufficientScopeError)
    return 'unauthorized';
  if (status === 400 || status === 404) return 'forgotten';
  if (error instanceof SdkError) {
    return error.code === SdkErrorCode.ConnectionClosed || error.code === SdkErrorCode.NotConnected
      ? 'lost'
      : 'fine';
  }
  return error instanceof TypeError ? 'lost' : 'fine';
}
