import { t } from '@vscode/l10n';
import { z } from 'zod';
import { Todo } from '../protocol/interaction.ts';
import { conversationOnly, defineTool } from './define.ts';

const description = `Sets the task list that the user sees beside the conversation. Use it for work of three or more distinct steps, or when the user asks for several things; skip it for anything small.

- Each call replaces the whole list. An empty list clears it.
- content says what to do ("Run the tests"); activeForm is shown while it is under way ("Running the tests").
- Keep one task in_progress, and update the list as each one ends. A task is completed only when it is really done: not while its tests fail, or part of it is missing.`;

export const todoWriteTool = defineTool({
  name: 'TodoWrite',
  description,
  input: z.object({ todos: z.array(Todo).max(100) }),
  label: ({ todos }) => todos.find((todo) => todo.status === 'in_progress')?.activeForm ?? t('Task list'),
  isReadOnly: () => false,
  prepare: ({ todos }) =>
    conversationOnly(() => {
      const done = todos.filter((todo) => todo.status === 'completed').length;
      return {
        content: `The list is updated: ${done} of ${todos.length} completed.`,
        summary: t('{0} of {1} done', done, todos.length),
        state: { todos },
      };
    }),
});
