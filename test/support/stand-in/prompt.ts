import { hash } from 'node:crypto';

/** JSON as it came over the wire: the stand-in checks its shape and does not assume it. */
export type Block = ReturnType<typeof JSON.parse>;

export interface Body {
  model: string;
  max_tokens: number;
  messages: { role: string; content: Block }[];
  system?: Block;
  tools?: Block[];
  stream?: boolean;
  thinking?: Block;
  output_config?: Block;
  tool_choice?: Block;
  cache_control?: Block;
}

/** One block of the prompt, in the order that the model reads them. */
export interface Item {
  /** `tools`, `prompt` for the top-level system prompt, or a message's role. */
  role: string;
  path: string;
  block: Block;
  /** The same for blocks that the API treats alike. */
  digest: string;
  tokens: number;
}

const IMAGE_TOKENS = 1200;
const DOCUMENT_TOKENS = 1500;

export const digest = (...parts: unknown[]) => hash('sha256', JSON.stringify(parts)).slice(0, 24);

export const blocksOf = (content: Block): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

export const isThinking = (block: Block) => block.type === 'thinking' || block.type === 'redacted_thinking';

/** A block and those nested in it. */
export const withNested = (block: Block): Block[] =>
  block.type === 'tool_result' ? [block, ...blocksOf(block.content)] : [block];

export function textOf(messages: Body['messages']) {
  return messages
    .flatMap((message) => blocksOf(message.content).flatMap(withNested))
    .flatMap((block) => (block.type === 'text' ? [block.text] : []))
    .join('\n');
}

function sortKeys(_key: string, value: Block) {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  const entries = Object.entries(value).filter(([key]) => key !== 'cache_control');
  return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function tokensOf(block: Block): number {
  if (block.type === 'image') return IMAGE_TOKENS;
  if (block.type === 'document' && block.source?.type === 'base64') return DOCUMENT_TOKENS;
  if (block.type === 'tool_result')
    return blocksOf(block.content).reduce((sum, each) => sum + tokensOf(each), 4);
  const text = block.text ?? block.thinking ?? JSON.stringify(block, sortKeys);
  return Math.ceil(Buffer.byteLength(String(text)) / 4);
}

export function toItem(role: string, path: string, block: Block): Item {
  const essential = { ...block, caller: undefined, citations: block.citations ?? undefined };
  return {
    role,
    path,
    block,
    digest: digest(role, JSON.stringify(essential, sortKeys)),
    tokens: tokensOf(block),
  };
}

export function flatten(body: Body): Item[] {
  return [
    ...(body.tools ?? []).map((tool, index) => toItem('tools', `tools.${index}`, tool)),
    ...blocksOf(body.system).map((block, index) => toItem('prompt', `system.${index}`, block)),
    ...(body.messages ?? []).flatMap(({ role, content }, at) =>
      blocksOf(content).map((block, index) => toItem(role, `messages.${at}.content.${index}`, block)),
    ),
  ];
}

/**
 * Follows a prompt and signs thinking at the point reached. A signature has three parts: the block's own text,
 * all that precedes it but thinking, and the thinking block before it. So the oldest or the newest thinking can
 * be left out, and none from the middle.
 */
export class Binding {
  private prefix = '';
  private previous = 'first';

  add({ block, role, digest: own }: Item) {
    if (isThinking(block)) this.previous = digest(block.signature ?? block.data);
    else if (role === 'tools' ? !block.defer_loading : block.text?.trim() !== '') {
      this.prefix = digest(this.prefix, own);
    }
  }

  sign(text = '') {
    return [digest(text), this.prefix, this.previous].join('.');
  }

  check(block: Block): 'valid' | 'altered' | 'moved' {
    const [text, prefix, previous] = String(block.signature ?? block.data).split('.');
    if (text !== digest(block.thinking ?? '')) return 'altered';
    return prefix === this.prefix && ['first', previous].includes(this.previous) ? 'valid' : 'moved';
  }
}
