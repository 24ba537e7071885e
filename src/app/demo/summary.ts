import type { MessageParam } from '@anthropic-ai/sdk/resources/messages';
import { z } from 'zod';
import { blocksOf } from '../../model/blocks.ts';
import { promptsIn } from './transcript.ts';

const Subject = z.object({ file_path: z.string(), command: z.string(), pattern: z.string() }).partial();

/** Lists what happened, from the prompt or call that `instruction` quotes, or else from the start. */
export function summarize(messages: MessageParam[], instruction: string): string {
  const blocks = messages.flatMap(blocksOf);
  const failed = new Set(
    blocks.flatMap((block) => (block.type === 'tool_result' && block.is_error ? [block.tool_use_id] : [])),
  );
  const events = messages.flatMap((message) => [
    ...promptsIn(message).map((text) => ({ quote: JSON.stringify(text), line: `You asked: ${text}` })),
    ...blocksOf(message)
      .filter((block) => block.type === 'tool_use')
      .map(({ id, name, input }) => {
        const subject = Object.values(Subject.parse(input)).join(' ');
        return {
          quote: JSON.stringify(input),
          line: `${name} \`${subject}\`${failed.has(id) ? ', which failed' : ''}`,
        };
      }),
  ]);
  const first = events.findIndex(({ quote }) => instruction.includes(quote.slice(0, 150)));
  const lines = events.slice(Math.max(0, first)).map(({ line }) => `- ${line}`);
  return ['A scripted summary of what happened:', ...lines].join('\n');
}
