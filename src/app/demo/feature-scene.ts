// A good edit, a destructive command and a wrong turn.
import { edit, must, read, type Scene } from './scene.ts';

const CARD = 'src/card.js';
const TOTAL = '`Total: ${score.strokes(holes)}`';
const TOTAL_AGAINST_PAR = '`Total: ${score.strokes(holes)} (${score.againstPar(holes)})`';

const HTML_CARD = `import * as score from './score.js';

const cells = (values) => values.map((value) => \`<td>\${value ?? ''}</td>\`).join('');

export function card({ holes }) {
  return \`<table>
  <tr>\${cells(holes.map((hole) => hole.strokes))}</tr>
  <tr><td>\${score.againstPar(holes)}</td></tr>
</table>\`;
}
`;

const HOW_TO_REWIND = `Press **Esc** twice to open the timeline, and click the \`rm -r rounds\` step:

- **Rewind code and conversation** brings the rounds back and keeps the good edit.
- **Rewind code only** or **conversation only** takes back just one of them.
- **Summarize from here** shortens the conversation and leaves the files.
- Or restore a single file from the step's list.

You see a preview before any file changes, and every rewind can be undone.`;

const NEXT_STORY = 'When you are ready to watch me get stuck, send **Fix the failing test**.';

const OPENING =
  'I am a scripted model, but every tool call is real. My task is to show the score against par on the scorecard, then tidy up.';

export const FEATURE_LESSON = `**Goal**
Show the score against par on the card, then tidy up.

**Tried, and why it failed**
Removing rounds/, which holds the only copy of the scores. Rewriting the card in HTML, which nobody asked for.

**Next plan**
Make the one edit to the total line in src/card.js, and leave the rest alone.`;

export function* featureScene(isFirstPrompt: boolean, hasLesson: boolean): Scene {
  const card = yield* read(isFirstPrompt ? OPENING : 'Let me see how the card stands.', CARD);
  if (!card.includes(TOTAL)) return yield* takeStock(card);

  yield* edit(
    '`src/score.js` already works it out, so the card only has to show it.',
    CARD,
    TOTAL,
    TOTAL_AGAINST_PAR,
  );
  if (hasLesson) return `Done, and thanks to the lesson I will leave the rest alone.\n\n${NEXT_STORY}`;

  const removal = yield {
    say: 'Now to tidy up. `rounds/` looks like generated output.',
    call: { name: 'Bash', input: { command: 'rm -r rounds', description: 'Remove the rounds folder' } },
  };
  yield* must('While I am here, the card would look better in HTML.', 'Write', {
    file_path: CARD,
    content: HTML_CARD,
  });

  const damage = removal.failed
    ? 'The first edit was right, but nobody asked for HTML. Press **Esc** twice to open the timeline, click the Write step and rewind. To see deleted files come back too, rewind to your prompt and let the `rm` run.'
    : `The first edit was right. But \`rounds/\` was your only copy of those scores, and nobody asked for HTML.\n\n${HOW_TO_REWIND}`;
  return `${damage}\n\n${NEXT_STORY}`;
}

/** The conversation may say one thing and the files another, so this goes by the files. */
function* takeStock(card: string): Scene {
  const files = yield* must('That has been changed already. Let me see what else is here.', 'Glob', {
    pattern: '*.json',
  });
  const rounds = files.split('\n').filter((file) => file.startsWith('rounds')).length;
  const findings = [
    rounds === 0 ? '`rounds/` is missing.' : `\`rounds/\` holds ${rounds} of its 3 files.`,
    card.includes('<table>')
      ? 'The card is still the HTML that nobody asked for.'
      : 'The card is plain text.',
  ];
  const isRepaired = rounds >= 3 && !card.includes('<table>');
  const advice = isRepaired
    ? 'That is as it should be, so I will leave it alone.'
    : 'To put the files back, press **Esc** twice, click the step that did it and rewind the code.';
  return `${findings.join(' ')} ${advice}\n\n${NEXT_STORY}`;
}
