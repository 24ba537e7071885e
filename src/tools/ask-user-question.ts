import { t } from '@vscode/l10n';
import { z } from 'zod';
import { Question } from '../protocol/interaction.ts';
import { conversationOnly, defineTool } from './define.ts';

const description = `Asks the user up to four multiple-choice questions, and waits for the answers. Use it when a choice is theirs to make and would change what you build. Do not ask what the code can tell you, or for leave to go on; to have a plan approved, use ExitPlanMode.

- Give each question a header of a word or two, and two to four distinct options, each with a line on what follows from it. Put the one that you recommend first, and say so in its description.
- The user can always answer in their own words, so add no "Other".
- Set multiSelect when several options can hold together.`;

export const askUserQuestionTool = defineTool({
  name: 'AskUserQuestion',
  description,
  input: z.object({ questions: z.array(Question).min(1).max(4) }),
  label: ({ questions }) => questions[0]?.question ?? '',
  isReadOnly: () => false,
  prepare: ({ questions }, context) =>
    conversationOnly(async () => {
      const answers = await context.askUser(questions);
      if (!answers) {
        return {
          content:
            'No answer was given. Do not ask again. Go on with the most cautious reasonable choice and say which it was, or stop if no choice is safe.',
          summary: t('Not answered'),
        };
      }
      const pairs = questions.map(
        ({ question }, index) => `${question}\nAnswer: ${answers[index]?.join('; ') || '(none)'}`,
      );
      return { content: pairs.join('\n\n'), summary: t('Answered') };
    }),
});
