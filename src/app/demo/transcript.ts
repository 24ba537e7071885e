// What the demo's script can learn from a request.
import type { MessageParam } from '@anthropic-ai/sdk/resources/messages';
import { textOf } from '../../agent/context.ts';
import { blocksOf } from '../../model/blocks.ts';

export interface CallResult {
  text: string;
  failed: boolean;
}

const NOTICE = /^<mulligan-notice>/;
const LESSON = /^<mulligan-notice>\s*An earlier attempt at this task went wrong/;
const ASIDE = /^<mulligan-notice>.*Call no tools\.\s*<\/mulligan-notice>$/s;

function userTexts(message: MessageParam | undefined): string[] {
  if (message?.role !== 'user') return [];
  return blocksOf(message).flatMap((block) => (block.type === 'text' ? [block.text] : []));
}

export function promptsIn(message: MessageParam): string[] {
  return userTexts(message).filter((text) => !NOTICE.test(text));
}

/** What the user has said, oldest first: prompts, and the lessons that they kept. */
export function guidanceIn(messages: MessageParam[]): { text: string; isLesson: boolean }[] {
  return messages
    .flatMap(userTexts)
    .filter((text) => LESSON.test(text) || !NOTICE.test(text))
    .map((text) => ({ text, isLesson: LESSON.test(text) }));
}

/** The results of the calls made since the user last spoke. */
export function resultsOfTurn(messages: MessageParam[]): CallResult[] {
  const start = messages.findLastIndex((message) => guidanceIn([message]).length > 0);
  return messages
    .slice(start + 1)
    .flatMap(blocksOf)
    .filter((block) => block.type === 'tool_result')
    .map(({ content = [], is_error: failed = false }) => ({
      text: typeof content === 'string' ? content : textOf(content.filter((block) => block.type === 'text')),
      failed,
    }));
}

/** The instruction, when the request asks about the conversation instead of going on with it. */
export function asideIn(messages: MessageParam[]): string | undefined {
  const last = userTexts(messages.at(-1)).at(-1);
  return last !== undefined && ASIDE.test(last) ? last : undefined;
}
