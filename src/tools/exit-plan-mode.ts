import { t } from '@vscode/l10n';
import { z } from 'zod';
import { clipEnd } from '../text/clip.ts';
import { conversationOnly, defineTool } from './define.ts';

export const exitPlanModeTool = defineTool({
  name: 'ExitPlanMode',
  description:
    'Shows the user your plan and waits for their decision. If they approve, plan mode ends and you carry the plan out. ' +
    'Use it only in plan mode, once you know what you would change; if the task was only to find something out, just answer. ' +
    'The plan should stand on its own: the approach and why, the files to change, and how you will check the result.',
  input: z.object({ plan: z.string().trim().min(1).describe('The plan, in Markdown.') }),
  label: ({ plan }) => clipEnd(plan.replace(/^#+\s*/, '').replace(/\n.*/s, ''), 100),
  isReadOnly: () => false,
  prepare: ({ plan }, context) =>
    conversationOnly(async () => {
      const { approved, feedback } = await context.proposePlan(plan);
      const said = feedback ? ` They said: ${feedback}` : '';
      if (approved)
        return { content: `The user approved the plan. Carry it out now.${said}`, summary: t('Approved') };
      const next = feedback
        ? 'Revise it and present it again.'
        : 'Stop, and ask what they would like changed.';
      return {
        content: `The plan was not approved, so change nothing. ${next}${said}`,
        summary: t('Not approved'),
      };
    }),
});
