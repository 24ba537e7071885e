import { z } from 'zod';
import { conversationOnly, defineTool } from './define.ts';
import type { Tasks } from './shell/tasks.ts';

export function createTaskStopTool(tasks: Tasks) {
  return defineTool({
    name: 'TaskStop',
    description:
      'Ends a background command that you started, with the processes under it. Use it rather than kill, and end servers and watchers once you no longer need them.',
    input: z.object({ task_id: z.string().describe('The id that Bash returned.') }),
    label: ({ task_id }) => task_id,
    isReadOnly: () => false,
    prepare: ({ task_id }) =>
      conversationOnly(async () => {
        const { command, running } = tasks.get(task_id);
        if (!running) return { content: `${task_id} had already ended.` };
        return (await command.stop())
          ? { content: `Stopped ${task_id}.` }
          : {
              content: `Some processes of ${task_id} had detached themselves, and are still running. Tell the user.`,
              isError: true,
            };
      }),
  });
}
