import type {
  CacheControlEphemeral,
  ContentBlockParam,
  MessageParam,
  TextBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import { blocksOf, isThinking } from './blocks.ts';

/** How many blocks before a mark the API still looks for a cached prefix. */
const LOOKBACK = 20;
/** The API takes four marks, and the system prompt has one. */
const MESSAGE_MARKS = 3;

/** Which blocks to mark, by their index among all blocks, and whether for an hour. */
function chooseMarks(messages: MessageParam[]): Map<number, boolean> {
  const beforePrompts: number[] = [];
  let index = 0;
  let tail = -1;
  let previousTail = -1;
  let inPrompt = false;
  let inReply = false;
  for (const message of messages) {
    if (message.role === 'assistant' && !inReply) previousTail = tail;
    inReply = message.role === 'assistant';
    for (const block of blocksOf(message)) {
      const isPrompt = message.role === 'user' && block.type !== 'tool_result';
      if (isPrompt && !inPrompt) beforePrompts.push(tail);
      inPrompt = isPrompt;
      if (!isThinking(block)) tail = index;
      index++;
    }
  }

  const [latest = -1, earlier = -1] = beforePrompts.slice(-2).reverse();
  const outOfReach = tail - previousTail >= LOOKBACK ? previousTail : -1;
  const chosen = [...new Set([tail, latest, outOfReach, earlier])].filter((at) => at >= 0);
  return new Map(chosen.slice(0, MESSAGE_MARKS).map((at) => [at, at <= latest]));
}

/**
 * Marks the end of the request, which the next step reads, and the points that a rewind goes back to: the end of
 * the system prompt and the blocks just before the last two prompts. Those are kept for an hour. That is cheap,
 * as only what is new since the last hit is billed at the higher rate.
 */
export function markForCache(system: TextBlockParam[], messages: MessageParam[], hourAllowed: boolean) {
  const mark = (long: boolean): { cache_control: CacheControlEphemeral } => ({
    cache_control: long && hourAllowed ? { type: 'ephemeral', ttl: '1h' } : { type: 'ephemeral' },
  });
  const marks = chooseMarks(messages);
  let index = 0;
  const visit = (block: ContentBlockParam) => {
    const long = marks.get(index++);
    return long === undefined ? block : { ...block, ...mark(long) };
  };
  return {
    system: system.map((block, at) => (at === system.length - 1 ? { ...block, ...mark(true) } : block)),
    // Marking changes no block's type, so each still suits its message's role.
    messages: messages.map((each) => ({ ...each, content: blocksOf(each).map(visit) }) as MessageParam),
  };
}
