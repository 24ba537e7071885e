import { t } from '@vscode/l10n';
import { z } from 'zod';
import { conversationOnly, defineTool } from './define.ts';

export const enterPlanModeTool = defineTool({
  name: 'EnterPlanMode',
  description:
    'Switches to plan mode, in which you can read and search but change nothing until the user approves a plan. ' +
    'Use it before a large change, or one with several reasonable designs between which the user would want to choose. ' +
    'Do not use it for a small or clearly specified change, or to answer a question.',
  input: z.object({}),
  label: () => t('Plan mode'),
  isReadOnly: () => false,
  prepare: (_input, context) =>
    conversationOnly(() => {
      context.enterPlanMode();
      return {
        content:
          'Plan mode is on. Study the code, settle open choices with AskUserQuestion, then present your plan with ExitPlanMode. Change nothing until it is approved.',
      };
    }),
});
