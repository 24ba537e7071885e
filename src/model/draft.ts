import { randomUUID } from 'node:crypto';
import type {
  ContentBlock,
  ContentBlockParam,
  MessageParam,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
  Usage as ApiUsage,
} from '@anthropic-ai/sdk/resources/messages';
import { blocksOf, isThinking } from './blocks.ts';
import type { ModelEvent, ModelReply } from './model.ts';

/** A block as it arrives. */
interface Piece {
  block: ContentBlock;
  json: string;
}

/**
 * A reply being put together from its events. The SDK's own helper will not do: it completes the JSON of a call
 * that was cut off, so that it looks whole.
 */
export class Draft {
  readonly pieces: Piece[] = [];
  usage: Partial<ApiUsage> = {};
  /** The model as the server names it. */
  model?: string;
  stopReason?: StopReason;
  stopDetails?: string;
  private readonly byIndex = new Map<number, Piece>();

  /** Returns what the event has to show. */
  add(event: RawMessageStreamEvent): ModelEvent | undefined {
    switch (event.type) {
      case 'message_start':
        this.model = event.message.model;
        this.usage = { ...event.message.usage };
        return { type: 'began' };
      case 'content_block_start':
        return this.open(event.index, event.content_block);
      case 'content_block_delta': {
        const piece = this.byIndex.get(event.index);
        return piece && extend(piece, event.delta);
      }
      case 'message_delta': {
        const counts = Object.entries(event.usage ?? {}).filter(([, count]) => count !== null);
        Object.assign(this.usage, Object.fromEntries(counts));
        this.stopReason = event.delta.stop_reason ?? this.stopReason;
        this.stopDetails = event.delta.stop_details?.explanation ?? undefined;
        return undefined;
      }
      case 'message_stop':
        this.stopReason ??= 'end_turn';
        return undefined;
      default:
        return undefined;
    }
  }

  private open(index: number, block: ContentBlock): ModelEvent | undefined {
    const piece = { block, json: '' };
    this.pieces.push(piece);
    this.byIndex.set(index, piece);
    return block.type === 'text' && block.text ? { type: 'text', text: block.text } : undefined;
  }
}

function extend(piece: Piece, delta: RawContentBlockDelta): ModelEvent | undefined {
  const { block } = piece;
  if (delta.type === 'text_delta' && block.type === 'text') {
    block.text = (block.text ?? '') + delta.text;
    return { type: 'text', text: delta.text };
  }
  if (delta.type === 'thinking_delta' && block.type === 'thinking') {
    block.thinking = (block.thinking ?? '') + delta.thinking;
    return { type: 'thinking', text: delta.thinking };
  }
  if (delta.type === 'input_json_delta') piece.json += delta.partial_json;
  else if (delta.type === 'signature_delta' && block.type === 'thinking') block.signature = delta.signature;
  else if (delta.type === 'citations_delta' && block.type === 'text')
    (block.citations ??= []).push(delta.citation);
  return undefined;
}

/** Nothing unless the input is a whole JSON object. */
function parseInput(json: string, given: unknown): object | undefined {
  try {
    const input: unknown = json.trim()
      ? JSON.parse(json, (_key, value: unknown) => (typeof value === 'string' ? value.toWellFormed() : value))
      : (given ?? {});
    return typeof input === 'object' && input !== null && !Array.isArray(input) ? input : undefined;
  } catch {
    return undefined;
  }
}

function callIds(history: MessageParam[]): Set<string> {
  return new Set(history.flatMap(blocksOf).flatMap((block) => (block.type === 'tool_use' ? [block.id] : [])));
}

/** Makes what arrived safe to send back after `history`. With `resuming`, a paused server call stays. */
export function settle(
  pieces: Piece[],
  stopReason: ModelReply['stopReason'],
  history: MessageParam[],
  resuming = false,
): Pick<ModelReply, 'content' | 'cutCalls'> {
  const content: ContentBlockParam[] = [];
  const cutCalls: string[] = [];
  if (stopReason === 'refusal' || stopReason === 'schema_enforcement_failed') return { content, cutCalls };

  const truncated = !['tool_use', 'end_turn', 'stop_sequence', 'pause_turn'].includes(stopReason);
  const answered = new Set(
    pieces.map(({ block }) => ('tool_use_id' in block ? block.tool_use_id : undefined)),
  );
  const usedIds = callIds(history);
  // Thinking is signed over all that precedes it, so none can follow a block that was changed or left out.
  let intact = true;

  for (const piece of pieces) {
    const { block, json } = piece;
    if (block.type === 'text') {
      const text = (block.text ?? '').toWellFormed();
      intact &&= text === (block.text ?? '');
      if (text.trim())
        content.push({ type: 'text', text, ...(block.citations?.length && { citations: block.citations }) });
    } else if (block.type === 'thinking' || block.type === 'redacted_thinking') {
      intact &&= block.type === 'redacted_thinking' || Boolean(block.signature);
      if (intact) content.push(block);
    } else if (block.type === 'server_tool_use') {
      if (resuming || answered.has(block.id))
        content.push({ ...block, input: parseInput(json, block.input) ?? {} });
      else intact = false;
    } else if (block.type !== 'tool_use') {
      content.push(block);
    } else if (stopReason === 'stopped') {
      intact = false;
    } else {
      const input = truncated && piece === pieces.at(-1) ? undefined : parseInput(json, block.input);
      const usable = /^[\w-]+$/.test(block.id ?? '') && !usedIds.has(block.id);
      const id = usable ? block.id : `toolu_${randomUUID().replaceAll('-', '')}`;
      usedIds.add(id);
      if (!input) cutCalls.push(id);
      intact &&= usable && input !== undefined;
      content.push({ type: 'tool_use', id, name: block.name || 'unnamed', input: input ?? {} });
    }
  }
  return { content: content.slice(0, content.findLastIndex((block) => !isThinking(block)) + 1), cutCalls };
}
