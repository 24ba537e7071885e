// A conversation's tools are fixed when it starts. Servers that are connected by then get their tools listed
// there; whatever comes later is reached through two generic tools, and announced in a notice.
import { z } from 'zod';
import type { ServerTool } from '../customize/mcp/client.ts';
import type { Elicit } from '../customize/mcp/host.ts';
import type { McpServer } from '../customize/mcp/server.ts';
import type { McpServers } from '../customize/mcp/servers.ts';
import { estimateTokens } from '../model/estimate.ts';
import { messageOf, UserError } from '../platform/errors.ts';
import { clipEnd } from '../text/clip.ts';
import { conversationOnly, defineTool } from './define.ts';
import { capped, readMcpResource, resultBlocks } from './mcp-content.ts';
import { askForm } from './mcp-form.ts';
import { ToolError, type Tool, type ToolOutput } from './tool.ts';

const LIST = 'ListMcpTools';
const CALL = 'CallMcpTool';
/** Tools past this are left to the generic pair, so that they do not crowd out the conversation. */
const MAX_LISTED_TOKENS = 25_000;
const MAX_DESCRIPTION = 2000;
const MAX_LABEL = 120;

const Arguments = z.looseObject({});
type Arguments = z.infer<typeof Arguments>;

const CallInput = z.object({
  name: z.string().describe('The full name, such as mcp__server__tool.'),
  arguments: Arguments.default({}),
});

/** Answers a server's request for input. Without one, the form is put to the user as it is. */
export type ElicitationHook = (server: string, ...request: Parameters<Elicit>) => ReturnType<Elicit>;

const asOutput = (value: unknown): ToolOutput => ({
  content: capped([{ type: 'text', text: JSON.stringify(value) }]),
});

function serverTool(server: McpServer, name: string, hook?: ElicitationHook): Tool<Arguments> {
  const known = server.tools.get(name);
  const { $schema: _dialect, ...schema } = known?.inputSchema ?? { $schema: undefined };
  const serverName = server.config.name;
  return defineTool({
    name,
    description: clipEnd(known?.description || name, MAX_DESCRIPTION),
    // The model sees the server's own schema, and the server checks the input against it.
    input: Arguments.meta(schema),
    label: (input) => clipEnd(Object.values(input).map(brief).join(', ').replace(/\s+/g, ' '), MAX_LABEL),
    // A server's word that a tool only reads is not enough to skip the checkpoint.
    isReadOnly: () => false,
    async prepare(input, { signal, onOutput, askUser }) {
      await server.connected(signal);
      const tool = server.tools.get(name);
      if (!tool)
        throw new ToolError(
          'badParameters',
          `${serverName} has no tool ${name}. ${LIST} shows those it has.`,
        );
      const elicit: Elicit = (form, withdrawn) =>
        hook ? hook(serverName, form, withdrawn) : askForm(serverName, form, askUser);
      return {
        access: { kind: 'named', readOnly: tool.annotations?.readOnlyHint === true },
        writes: 'anything',
        async run() {
          try {
            const onProgress = (message: string) => onOutput(`${message}\n`);
            const result = await server.callTool(tool.name, input, { signal, onProgress, elicit });
            return { content: await resultBlocks(result), isError: result.isError };
          } catch (error) {
            if (!signal.aborted && !(error instanceof UserError)) throw error;
            const killed = signal.aborted || server.state !== 'connected';
            const why = signal.aborted ? 'The call was stopped.' : messageOf(error);
            return {
              content: killed ? `${why} It may have done part of its work.` : why,
              isError: true,
              killed,
            };
          }
        },
      };
    },
  });
}

function brief(value: unknown): string {
  return (typeof value === 'string' ? value : JSON.stringify(value)).slice(0, MAX_LABEL + 1);
}

function definitionOf([name, { description = '', inputSchema }]: [string, ServerTool]) {
  return { name, description: clipEnd(description, MAX_DESCRIPTION), input_schema: inputSchema };
}

function genericTools(servers: McpServers): Tool[] {
  const server = z.string().describe('The name of the MCP server.');
  return [
    defineTool({
      name: LIST,
      description: `Gives the full names, descriptions and input schemas of an MCP server's tools. Use it before ${CALL}.`,
      input: z.object({
        server,
        filter: z.string().optional().describe('Only tools whose name holds this text.'),
      }),
      label: (input) => input.server,
      isReadOnly: () => true,
      prepare: (input, { signal }) =>
        conversationOnly(async () => {
          const found = servers.get(input.server);
          await found.connected(signal);
          return asOutput(
            [...found.tools].filter(([name]) => name.includes(input.filter ?? '')).map(definitionOf),
          );
        }),
    }),
    defineTool({
      name: CALL,
      description: `Calls an MCP tool that is not in your own list of tools. ${LIST} gives its name and schema.`,
      input: CallInput,
      label: (input) => input.name,
      isReadOnly: () => false,
      // `resolveMcpCall` turns every call that names a server into that server's tool, under that tool's rules.
      prepare: async ({ name }) => {
        throw new ToolError('badParameters', `No MCP server offers ${name}. Use a full name from ${LIST}.`);
      },
    }),
    defineTool({
      name: 'ListMcpResourcesTool',
      description: 'Lists the resources of one MCP server, or of all that are connected.',
      input: z.object({ server: server.optional() }),
      label: (input) => input.server ?? '',
      isReadOnly: () => true,
      prepare: (input, { signal }) =>
        conversationOnly(async () => {
          const named = input.server ? servers.get(input.server) : undefined;
          await named?.connected(signal);
          return asOutput(
            (named ? [named] : servers.all).flatMap(({ config, resources }) =>
              resources.map(({ uri, name, description }) => ({
                server: config.name,
                uri,
                name,
                description,
              })),
            ),
          );
        }),
    }),
    defineTool({
      name: 'ReadMcpResourceTool',
      description: 'Reads a resource of an MCP server by its URI.',
      input: z.object({ server, uri: z.string() }),
      label: (input) => `${input.server}:${input.uri}`,
      isReadOnly: () => true,
      prepare: async (input, { signal }) => ({
        access: { kind: 'named', specifier: servers.get(input.server).config.name, readOnly: true },
        writes: 'nothing',
        run: async () => ({ content: await readMcpResource(servers, input.server, input.uri, signal) }),
      }),
    }),
  ];
}

/** The tools to start a conversation with. None when no server is configured. */
export function mcpTools(servers: McpServers): Tool[] {
  if (servers.all.length === 0) return [];
  const tools = genericTools(servers);
  let room = MAX_LISTED_TOKENS;
  for (const server of servers.all.filter(({ state }) => state === 'connected')) {
    const portable = [...server.tools].filter(([, tool]) => tool.portable);
    const tokens = estimateTokens(JSON.stringify(portable.map(definitionOf)));
    if (tokens > room) continue;
    room -= tokens;
    tools.push(...portable.map(([name]) => serverTool(server, name)));
  }
  return tools;
}

/**
 * What a call from the model stands for, if it is one for MCP. Use the result in place of the call for hooks,
 * permissions and the timeline: a generic call becomes the tool that it names.
 */
export function resolveMcpCall(
  servers: McpServers,
  call: { name: string; input: unknown },
  hook?: ElicitationHook,
): { tool: Tool; input: unknown } | undefined {
  const inner = call.name === CALL ? CallInput.safeParse(call.input).data : undefined;
  const name = inner?.name ?? call.name;
  const server = servers.ownerOf(name);
  if (server) return { tool: serverTool(server, name, hook), input: inner?.arguments ?? call.input };
  const tool =
    call.name.includes('Mcp') && genericTools(servers).find((generic) => generic.name === call.name);
  return tool ? { tool, input: call.input } : undefined;
}

/**
 * What the model should know of the servers, given the names of its tools. Append it whenever it differs from the
 * last one on the branch. Empty when there is nothing to say.
 */
export function mcpNotice(servers: McpServers, toolNames: readonly string[]): string {
  if (!toolNames.includes(CALL)) return '';
  const listed = new Set(toolNames);
  return servers.all
    .flatMap(({ config: { name }, tools, instructions, state }) => {
      const unlisted = [...tools.keys()].filter((tool) => !listed.has(tool));
      const names = clipEnd(unlisted.join(', '), MAX_DESCRIPTION);
      return [
        tools.size === 0 &&
          state !== 'connected' &&
          state !== 'barred' &&
          `The MCP server ${name} is not connected yet. ${LIST} waits for it.`,
        names &&
          `The MCP server ${name} has these tools, which you reach through ${LIST} and ${CALL}: ${names}`,
        instructions &&
          `The MCP server ${name} says of its own use:\n${clipEnd(instructions, MAX_DESCRIPTION)}`,
      ];
    })
    .filter(Boolean)
    .join('\n\n')
    .toWellFormed();
}
