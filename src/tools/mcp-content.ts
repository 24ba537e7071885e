// What MCP servers return, as blocks that the API takes: results, resources for mentions, prompts for commands.
import type { CallToolResult, ContentBlock, Prompt, ReadResourceResult } from '@modelcontextprotocol/client';
import { t } from '@vscode/l10n';
import type { McpServers } from '../customize/mcp/servers.ts';
import { estimateTokens } from '../model/estimate.ts';
import { messageOf, UserError } from '../platform/errors.ts';
import { clipMiddle } from '../text/clip.ts';
import { imageBlock } from './files/image.ts';
import type { ResultBlock } from './tool.ts';

const MAX_TOKENS = 25_000;

const text = (words: string): ResultBlock => ({ type: 'text', text: words.toWellFormed() });

async function binary(data: string, mimeType = 'unknown type'): Promise<ResultBlock> {
  const bytes = Buffer.from(data, 'base64');
  if (mimeType.startsWith('text/')) return text(bytes.toString());
  if (!mimeType.startsWith('image/'))
    return text(`[${bytes.length} bytes of ${mimeType}, which cannot be shown]`);
  return imageBlock(bytes).catch((error: unknown) => text(`[${messageOf(error)}]`));
}

async function resourceBlock(resource: ReadResourceResult['contents'][number]): Promise<ResultBlock> {
  return 'text' in resource ? text(resource.text) : binary(resource.blob, resource.mimeType);
}

async function contentBlock(content: ContentBlock): Promise<ResultBlock> {
  switch (content.type) {
    case 'text':
      return text(content.text);
    case 'image':
    case 'audio':
      return binary(content.data, content.mimeType);
    case 'resource':
      return resourceBlock(content.resource);
    case 'resource_link':
      return text(`Resource ${content.uri}: ${content.description ?? content.name}`);
  }
}

/** Drops blank blocks and keeps the rest within the cap. */
export function capped(blocks: ResultBlock[]): ResultBlock[] {
  const kept: ResultBlock[] = [];
  let room = MAX_TOKENS;
  for (const block of blocks.filter((each) => each.type !== 'text' || each.text.trim())) {
    const tokens = estimateTokens([block]);
    if (tokens > room) {
      if (block.type === 'text') {
        kept.push(text(clipMiddle(block.text, Math.max(2, Math.floor((block.text.length * room) / tokens)))));
      }
      return [...kept, text(`[The output was cut to ${MAX_TOKENS} tokens. Ask for less at a time.]`)];
    }
    kept.push(block);
    room -= tokens;
  }
  return kept;
}

export async function resultBlocks({ content, structuredContent }: CallToolResult): Promise<ResultBlock[]> {
  const blocks = await Promise.all(content.map(contentBlock));
  if (blocks.length === 0 && structuredContent !== undefined)
    blocks.push(text(JSON.stringify(structuredContent)));
  return capped(blocks);
}

/** Never from the library's cache: a tool or a rewind may have changed it since. */
export async function readMcpResource(servers: McpServers, server: string, uri: string, signal: AbortSignal) {
  const { contents } = await servers
    .get(server)
    .request(signal, (client) => client.readResource({ uri }, { signal, cacheMode: 'bypass' }));
  return capped(await Promise.all(contents.map(resourceBlock)));
}

function argumentHint(prompt: Prompt): string {
  return (prompt.arguments ?? [])
    .map(({ name, required }) => (required ? `<${name}>` : `[${name}]`))
    .join(' ');
}

/** The servers' prompts, as slash commands named `mcp__server__prompt`. */
export function mcpCommands(
  servers: McpServers,
): { name: string; description: string; argumentHint: string }[] {
  return servers.all.flatMap((server) =>
    [...server.prompts].map(([name, prompt]) => ({
      name,
      description: prompt.description ?? '',
      argumentHint: argumentHint(prompt),
    })),
  );
}

/** Words or quoted phrases fill the arguments in order, and the last takes all that is left. */
function parseArguments(command: string, prompt: Prompt, typed: string): Record<string, string> {
  const words = [...typed.matchAll(/"([^"]*)"|\S+/g)];
  const values = (prompt.arguments ?? []).flatMap(({ name, required }, index, all) => {
    const word = words[index];
    if (!word && required) throw new UserError(t('Usage: /{0} {1}', command, argumentHint(prompt)));
    if (!word) return [];
    const takesRest = index === all.length - 1 && words.length > all.length;
    return [[name, takesRest ? typed.slice(word.index).trim() : (word[1] ?? word[0])] as const];
  });
  return Object.fromEntries(values);
}

/** The message that a command stands for. Nothing if no server has such a prompt. */
export async function expandMcpCommand(
  servers: McpServers,
  command: string,
  typed: string,
  signal: AbortSignal,
) {
  const server = servers.ownerOf(command);
  await server?.connected(signal);
  const prompt = server?.prompts.get(command);
  if (!server || !prompt) return undefined;
  const params = { name: prompt.name, arguments: parseArguments(command, prompt, typed) };
  const { messages } = await server.request(signal, (client) => client.getPrompt(params, { signal }));
  const blocks = capped(await Promise.all(messages.map(({ content }) => contentBlock(content))));
  if (blocks.length === 0) throw new UserError(t('The prompt /{0} is empty.', command));
  return blocks;
}
