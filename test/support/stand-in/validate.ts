import { imageSize } from 'image-size';
import type { Served } from './models.ts';
import { Binding, blocksOf, isThinking, withNested, type Block, type Body, type Item } from './prompt.ts';

export class Refusal extends Error {
  readonly status: number;

  constructor(message: string, status = 400) {
    super(message);
    this.status = status;
  }
}

const PARAMETERS =
  'model max_tokens messages system tools tool_choice stream thinking output_config cache_control metadata stop_sequences service_tier temperature top_p top_k';
const FIELDS = {
  text: 'text citations',
  image: 'source transformations',
  document: 'source citations context title',
  thinking: 'thinking signature',
  redacted_thinking: 'data',
  tool_use: 'id name input caller toolset_name',
  tool_result: 'tool_use_id content is_error status toolset_name',
  server_tool_use: 'id name input caller',
  web_search_tool_result: 'tool_use_id content caller',
};
const BLOCKS_BY_ROLE = {
  prompt: 'text',
  system: 'text',
  user: 'text image document tool_result',
  assistant: 'text thinking redacted_thinking tool_use server_tool_use web_search_tool_result',
  result: 'text image document',
};
const IMAGE_TYPES = { jpg: 'image/jpeg', png: 'image/png', gif: 'image/gif', webp: 'image/webp' };

const among = (words: string, word: string) => words.split(' ').includes(word);

function need(condition: unknown, message: string) {
  if (!condition) throw new Refusal(message);
}

/** Throws what the API would answer to a request that it refuses. */
export function validate(body: Body, prompt: Item[], model: Served, betas: string) {
  checkParameters(body, model, betas);
  checkTools(body, model);
  checkMessages(body, model);
  for (const { role, path, block } of prompt) if (role !== 'tools') checkBlock(role, path, block);
  checkTurns(prompt, model);
  checkImages(prompt, model);
  checkBreakpoints(body, prompt);
  const tokens = prompt.reduce((sum, item) => sum + item.tokens, 0);
  need(
    tokens <= model.contextWindow,
    `prompt is too long: ${tokens} tokens > ${model.contextWindow} maximum`,
  );
  checkThinking(prompt, model);
}

function isWellFormed(value: Block): boolean {
  if (typeof value === 'string') return value.isWellFormed();
  return value === null || typeof value !== 'object' || Object.entries(value).flat().every(isWellFormed);
}

function checkParameters(body: Body, model: Served, betas: string) {
  need(isWellFormed(body), 'The request body is not valid JSON: no low surrogate in string');
  for (const key of Object.keys(body)) {
    need(among(PARAMETERS, key), `${key}: Extra inputs are not permitted`);
    need(!model.current || !among('temperature top_p top_k', key), `${key}: not supported for this model`);
  }
  const { max_tokens: maxTokens, thinking } = body;
  need(Number.isInteger(maxTokens) && maxTokens > 0, 'max_tokens: must be a positive integer');
  need(
    maxTokens <= model.maxOutput,
    `max_tokens: ${maxTokens} > ${model.maxOutput}, the maximum for this model`,
  );
  if (thinking) {
    need(
      model.thinking.includes(thinking.type),
      `thinking.type: "${thinking.type}" is not supported for this model`,
    );
    need(
      thinking.type !== 'enabled' || (thinking.budget_tokens >= 1024 && thinking.budget_tokens < maxTokens),
      'thinking.budget_tokens: must be at least 1024 and less than max_tokens',
    );
    need(
      thinking.type !== 'disabled' || !thinking.display,
      'thinking.display: Extra inputs are not permitted',
    );
    need(
      thinking.display !== 'updates' || betas.includes('thinking-display-updates'),
      'thinking.display: "updates" needs its beta',
    );
  }
  const effort = body.output_config?.effort;
  if (!effort) return;
  need(model.efforts.includes(effort), `output_config.effort: "${effort}" is not supported for this model`);
  need(
    thinking?.type !== 'disabled' || !among('xhigh max', effort),
    `output_config.effort: "${effort}" needs thinking`,
  );
}

function checkTools({ tools = [], tool_choice: choice }: Body, model: Served) {
  for (const [index, tool] of tools.entries()) {
    need(/^[\w-]{1,128}$/.test(tool.name ?? ''), `tools.${index}.name: should match ^[a-zA-Z0-9_-]{1,128}$`);
    if (tool.type && tool.type !== 'custom') {
      need(
        !(tool.allowed_domains && tool.blocked_domains),
        `tools.${index}: allow or block domains, not both`,
      );
      continue;
    }
    const schema = tool.input_schema;
    need(schema?.type === 'object', `tools.${index}.input_schema.type: Input should be 'object'`);
    need(
      !(schema.oneOf || schema.allOf || schema.anyOf),
      `tools.${index}.input_schema: does not support oneOf, allOf, or anyOf at the top level`,
    );
  }
  need(new Set(tools.map((tool) => tool.name)).size === tools.length, 'tools: Tool names must be unique.');
  need(model.forcedTools || !among('any tool', choice?.type), 'tool_choice: not supported for this model');
}

function checkMessages({ messages }: Body, model: Served) {
  need(messages?.length > 0, 'messages: at least one message is required');
  need(messages.length <= 100_000, 'messages: at most 100000 messages are allowed');
  for (const [index, { role, content, ...rest }] of messages.entries()) {
    need(among('user assistant system', role), `messages.${index}.role: unexpected role "${role}"`);
    need(Object.keys(rest).length === 0, `messages.${index}: Extra inputs are not permitted`);
    need(content?.length > 0, `messages.${index}: all messages must have non-empty content`);
    const next = messages[index + 1]?.role;
    need(
      role !== 'assistant' || !isThinking(blocksOf(content).at(-1)),
      `messages.${index}: The final block in an assistant message cannot be thinking`,
    );
    need(
      role !== 'system' ||
        (model.current && messages[index - 1]?.role === 'user' && (next ?? 'assistant') === 'assistant'),
      `messages.${index}: a system message must follow a user message and be last or precede an assistant message`,
    );
  }
}

function checkBlock(role: string, path: string, block: Block) {
  need(among(BLOCKS_BY_ROLE[role], block.type), `${path}: a ${block.type} block is not allowed here`);
  for (const key of Object.keys(block)) {
    need(
      among(`type cache_control ${FIELDS[block.type]}`, key),
      `${path}.${key}: Extra inputs are not permitted`,
    );
  }
  if (block.type === 'text') {
    need(block.text?.trim(), `${path}: text content blocks must contain non-whitespace text`);
    need(role === 'assistant' || !block.citations?.length, `${path}.citations: not allowed on user text`);
  } else if (block.type === 'tool_use') {
    need(/^[\w-]+$/.test(block.id ?? ''), `${path}.id: String should match pattern '^[a-zA-Z0-9_-]+$'`);
    need(block.name, `${path}.name: Field required`);
    need(block.input?.constructor === Object, `${path}.input: Input should be a valid dictionary`);
  } else if (block.type === 'tool_result') {
    need(!block.is_error || block.content?.length, `${path}: content cannot be empty if is_error is true`);
    if (!Array.isArray(block.content)) return;
    for (const [index, each] of block.content.entries())
      checkBlock('result', `${path}.content.${index}`, each);
  }
}

/** Consecutive messages of one role are one turn. */
function turnsOf(prompt: Item[]) {
  const turns: Item[][] = [];
  for (const item of prompt.filter(({ path }) => path.startsWith('messages'))) {
    if (turns.at(-1)?.[0].role === item.role) turns.at(-1).push(item);
    else turns.push([item]);
  }
  return turns;
}

function checkTurns(prompt: Item[], model: Served) {
  const turns = turnsOf(prompt);
  const ids = new Set<string>();
  const calls = new Set<string>();
  const searches = new Set<string>();
  const needAnswered = (path: string) =>
    need(
      calls.size === 0,
      `${path}: tool_use ids were found without tool_result blocks immediately after: ${[...calls].join(', ')}`,
    );

  for (const turn of turns) {
    for (const { role, path, block } of turn) {
      if (block.type === 'tool_result') {
        need(
          calls.delete(block.tool_use_id),
          `${path}: unexpected tool_use_id in tool_result: ${block.tool_use_id}`,
        );
      } else if (role !== 'assistant') {
        needAnswered(path);
        need(searches.size === 0, `${path}: a server tool use was found without its result block`);
      } else if (block.type === 'web_search_tool_result') {
        need(searches.delete(block.tool_use_id), `${path}: unexpected tool_use_id in web_search_tool_result`);
      } else if (block.id) {
        need(!ids.has(block.id), `${path}: tool_use ids must be unique`);
        ids.add(block.id);
        (block.type === 'tool_use' ? calls : searches).add(block.id);
      }
    }
    if (turn[0].role !== 'assistant' || turn === turns.at(-1)) needAnswered(turn[0].path);
  }
  const last = turns.at(-1);
  const paused = last.some(({ block }) => block.type === 'server_tool_use');
  need(
    last[0].role !== 'assistant' || paused || !model.current,
    'This model does not support assistant message prefill. The conversation must end with a user message.',
  );
}

function measure(path: string, data: string) {
  try {
    return imageSize(Buffer.from(data, 'base64'));
  } catch {
    throw new Refusal(`${path}: Could not process image`);
  }
}

function checkImages(prompt: Item[], model: Served) {
  const images = prompt.flatMap(({ path, block }) =>
    withNested(block).flatMap(({ type, source }) => (type === 'image' ? [{ path, source }] : [])),
  );
  const most = model.current ? 600 : 100;
  need(images.length <= most, `too many images: ${images.length} > ${most}`);
  const side = images.length > 20 ? 2000 : 8000;
  for (const { path, source } of images.filter((image) => image.source.type === 'base64')) {
    need(source.data.length <= 10 * 1024 * 1024, `${path}: image exceeds 10 MB maximum`);
    const { width, height, type } = measure(path, source.data);
    need(IMAGE_TYPES[type] === source.media_type, `${path}: Image does not match the provided media type`);
    need(
      Math.max(width, height) <= side,
      `${path}: image dimensions exceed max allowed size: ${side} pixels`,
    );
  }
}

function checkBreakpoints(body: Body, prompt: Item[]) {
  const marked = [...prompt.flatMap(({ block }) => withNested(block)), body].filter(
    (each) => each.cache_control,
  );
  need(
    marked.length <= 4,
    `A maximum of 4 blocks with cache_control may be provided. Found ${marked.length}.`,
  );
  need(!marked.some(isThinking), 'thinking.cache_control: Extra inputs are not permitted');
  const lifetimes = marked.map((each) => each.cache_control.ttl ?? '5m').join();
  need(!lifetimes.includes('5m,1h'), "a ttl='1h' cache_control block must not come after a ttl='5m' one");
}

function checkThinking(prompt: Item[], model: Served) {
  const binding = new Binding();
  for (const item of prompt) {
    const state = isThinking(item.block) ? binding.check(item.block) : 'valid';
    const invalid = `${item.path}: Invalid \`signature\` in \`thinking\` block`;
    need(state !== 'altered', invalid);
    need(state !== 'moved' || !model.current, `${invalid}. The block is bound to a different conversation.`);
    binding.add(item);
  }
}
