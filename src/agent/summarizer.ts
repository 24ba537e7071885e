// Asks the model about its own conversation, outside of it: for a compaction, a summary or a lesson.
import type { ContentBlockParam, MessageParam } from '@anthropic-ai/sdk/resources/messages';
import { t } from '@vscode/l10n';
import { blocksOf } from '../model/blocks.ts';
import { ModelError, type ModelReply, type ModelRequest } from '../model/model.ts';
import { UserError } from '../platform/errors.ts';
import { clipText } from './clip.ts';
import { noticeBlock, type Prefix, textBlock, textOf } from './context.ts';

const TRIES = 3;

export interface Summarizer {
  /** With the conversation's model and effort, or the cache would be lost. */
  respond(prefix: Prefix & Pick<ModelRequest, 'small'>): Promise<ModelReply>;
  contextWindow: number;
  signal: AbortSignal;
}

/** The first try reuses the cached conversation. If that is too long or gives no text, later ones send a shortened copy. */
export async function askAbout(
  context: Prefix,
  instruction: string,
  summarizer: Summarizer,
): Promise<string> {
  const ask = noticeBlock(`${instruction}\n\nAnswer with that text alone. Call no tools.`);
  let budget = summarizer.contextWindow;
  let cause = '';
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const request = attempt === 0 ? withRequest(context, ask) : flattened(context, ask, budget);
    try {
      const reply = await summarizer.respond(request);
      summarizer.signal.throwIfAborted();
      const text = textOf(reply.content).trim();
      if (text && reply.stopReason === 'end_turn') return text;
      cause = t('the model gave no complete summary');
    } catch (error) {
      if (
        !(error instanceof ModelError) ||
        (error.kind !== 'promptTooLong' && error.kind !== 'thinkingMismatch')
      )
        throw error;
      cause = error.message;
      budget = Math.min(budget, error.tokens?.limit ?? budget);
    }
    budget /= 2;
  }
  throw new UserError(
    t(
      'Summarizing failed three times ({0}). Nothing was lost. Rewind the conversation to an earlier point, choose a model with a larger window, or start a new session.',
      cause,
    ),
  );
}

function withRequest(context: Prefix, ask: ContentBlockParam): Prefix {
  const last = context.messages.at(-1);
  const messages: MessageParam[] =
    last?.role === 'user'
      ? context.messages.with(-1, { role: 'user', content: [...blocksOf(last), ask] })
      : [...context.messages, { role: 'user', content: [ask] }];
  return { ...context, messages };
}

function flattened(context: Prefix, ask: ContentBlockParam, budget: number): Prefix {
  const perCall = Math.max(100, budget / context.messages.length);
  const describe = (block: ContentBlockParam): string[] => {
    if (block.type === 'text') return [block.text];
    if (block.type === 'tool_use')
      return [`Called ${block.name}: ${clipText(JSON.stringify(block.input), perCall)}`];
    if (block.type !== 'tool_result' || !Array.isArray(block.content)) return [];
    return [`Result: ${clipText(textOf(block.content as ContentBlockParam[]), perCall)}`];
  };
  const transcript = context.messages
    .map((message) => `## ${message.role}\n${blocksOf(message).flatMap(describe).join('\n')}`)
    .join('\n\n');
  return {
    system: [
      'You are given a shortened record of a session between a user and a coding agent, and a request about it.',
    ],
    tools: [],
    messages: [{ role: 'user', content: [textBlock(clipText(transcript, budget)), ask] }],
  };
}
