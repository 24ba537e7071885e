import { once } from 'node:events';
import { z } from 'zod';
import { conversationOnly, defineTool } from './define.ts';
import { settlesWithin } from './shell/command.ts';
import type { Tasks } from './shell/tasks.ts';

export function createTaskOutputTool(tasks: Tasks) {
  return defineTool({
    name: 'TaskOutput',
    description:
      'Shows what a background command has printed so far, and whether it is still running. Use it to see that a server has started, or to read its log. ' +
      'To wait for a command when you have nothing else to do, give timeout instead of calling this repeatedly.',
    input: z.object({
      task_id: z.string().describe('The id that Bash returned.'),
      timeout: z
        .int()
        .min(0)
        .max(600_000)
        .optional()
        .describe('Milliseconds to wait for the command to end. Default: 0.'),
    }),
    label: ({ task_id }) => task_id,
    isReadOnly: () => true,
    prepare: ({ task_id, timeout = 0 }, { signal }) =>
      conversationOnly(async () => {
        signal.throwIfAborted();
        await settlesWithin(
          Promise.race([tasks.get(task_id).command.closed, once(signal, 'abort')]),
          timeout,
        );
        const { command, running } = tasks.get(task_id);
        const ending = running ? undefined : await command.ended;
        const how = ending?.endedBy ? 'Stopped' : `Ended with exit code ${ending?.exitCode}`;
        return { content: `${command.output.text() || '(no output)'}\n[${running ? 'Still running' : how}]` };
      }),
  });
}
