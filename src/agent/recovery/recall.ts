import { t } from '@vscode/l10n';
import { z } from 'zod';
import { clipEnd, clipMiddle } from '../../text/clip.ts';
import { conversationOnly, defineTool } from '../../tools/define.ts';
import { loadFile } from '../../tools/files/load.ts';
import type { Buffers, Tool } from '../../tools/tool.ts';
import type { Attempt } from './attempt.ts';
import { REPLAY_CAPACITY, type ReplayBuffer } from './replay-buffer.ts';

export const RECALL_TOOL = 'Recall';
const DEFAULT_COUNT = 5;
const MAX_RESULT_CHARS = 40_000;

const input = z.object({
  count: z
    .int()
    .min(1)
    .max(REPLAY_CAPACITY)
    .optional()
    .describe(`How many of the latest matches. Default: ${DEFAULT_COUNT}.`),
  tool: z.string().optional().describe('Only calls of this tool.'),
  query: z
    .string()
    .optional()
    .describe('Only calls whose input holds this text, such as a path or part of a command.'),
  checkpoint: z.int().optional().describe('Only the call that made this checkpoint.'),
});
type Input = z.infer<typeof input>;

const description = `Shows earlier tool calls of this conversation with their results, without running anything again. It holds the last ${REPLAY_CAPACITY}, even those that a summary has replaced. Use it to get back an exact error or a test log that is no longer in view, above all when the command is slow or has effects.

A result is marked if its file has changed since; then read the file instead. The more calls you ask for, the shorter each is cut, so give checkpoint to see one in full.`;

function matches(attempt: Attempt, { tool, query, checkpoint }: Input): boolean {
  const values = Object.values(attempt.input).map((value) =>
    typeof value === 'string' ? value : JSON.stringify(value),
  );
  return (
    attempt.tool !== RECALL_TOOL &&
    (!tool || attempt.tool.toLowerCase() === tool.toLowerCase()) &&
    (checkpoint === undefined || attempt.checkpoint === checkpoint) &&
    (!query || values.join('\n').toLowerCase().includes(query.toLowerCase()))
  );
}

async function staleness(attempt: Attempt, all: Attempt[], buffers: Buffers | undefined): Promise<string[]> {
  if (!attempt.seen) {
    const changed = all.some((later) => later.checkpoint > attempt.checkpoint && later.changed);
    return changed ? ['[Files in the workspace have changed since.]'] : [];
  }
  const notes = [];
  for (const [path, hash] of Object.entries(attempt.seen)) {
    // A file that can no longer be loaded has changed too.
    const now = await loadFile(path, buffers).catch(() => undefined);
    if (now?.hash !== hash) notes.push(`[Out of date: ${path} has changed since.]`);
  }
  return notes;
}

export function createRecallTool(buffer: ReplayBuffer): Tool<Input> {
  return defineTool({
    name: RECALL_TOOL,
    description,
    input,
    label: ({ tool, query }) => [tool, query].filter(Boolean).join(' ') || t('Recent calls'),
    isReadOnly: () => true,
    prepare: (request, { buffers }) =>
      conversationOnly(async () => {
        const all = buffer.attempts();
        const found = all
          .filter((attempt) => matches(attempt, request))
          .slice(-(request.count ?? DEFAULT_COUNT));
        if (found.length === 0) return { content: `None of the last ${all.length} calls matches.` };
        const room = Math.floor(MAX_RESULT_CHARS / found.length);
        const entries = [];
        for (const attempt of found) {
          const call = clipEnd(JSON.stringify(attempt.input), Math.min(1000, Math.floor(room / 2)));
          const heading = `## Checkpoint ${attempt.checkpoint}: ${attempt.tool} ${call} (${attempt.status})`;
          const notes = await staleness(attempt, all, buffers);
          entries.push([heading, ...notes, clipMiddle(attempt.output, room)].join('\n'));
        }
        return {
          content: entries.join('\n\n'),
          summary: found.length === 1 ? t('1 call') : t('{0} calls', found.length),
        };
      }),
  });
}
