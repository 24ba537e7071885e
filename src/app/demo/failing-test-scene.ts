// Fixes that make a failing test worse until Mulligan stops the turn, and the right fix once there is a lesson.
import { edit, Interruption, must, read, type Scene } from './scene.ts';

const SCORE = 'src/score.js';

/** Each breaks one more test. */
const WRONG_FIXES = [
  {
    say: 'It wants a positive number and gets a negative one. I will take the absolute value.',
    from: 'strokes(holes) - par(holes)',
    to: 'Math.abs(strokes(holes) - par(holes))',
  },
  {
    say: 'Worse. Perhaps a hole that was not played should score ten.',
    from: 'strokes ?? 0',
    to: 'strokes ?? 10',
  },
  {
    say: 'Worse again. The special case for even par may be in the way.',
    from: "return 'E'",
    to: "return 'even'",
  },
  { say: 'Then it must be the plus sign.', from: '`+${difference}`', to: '`${difference} over`' },
  { say: 'Or every hole is a par four.', from: '(hole) => hole.par', to: '() => 4' },
];

const RIGHT_FIX = {
  from: '  const difference = strokes(holes) - par(holes);',
  to: '  const played = holes.filter((hole) => hole.strokes !== null);\n  const difference = strokes(played) - par(played);',
};

export const TESTS_LESSON = `**Goal**
Make the failing test in test/score.test.js pass.

**Constraints**
The tests that pass must keep passing.

**Tried, and why it failed**
Changing the sign, the wording and the sums. Each broke another test, because none is the cause.

**Changes dropped**
All those edits to src/score.js.

**Next plan**
againstPar counts the par of holes that were not played. Leave those holes out.`;

const OPENING =
  'I am about to get this wrong, and **Always allow** will save you some clicks. When Mulligan stops me and proposes a rewind, apply it, then tell me to go on. First, to see what fails.';

export function* failingTestScene(hasLesson: boolean): Scene {
  if (yield* testsPass(hasLesson ? 'This time I have a lesson to go on.' : OPENING)) {
    return 'All the tests pass, and that is the end of my script. The timeline still has every branch. For real work, open a folder of your own and set an API key.';
  }
  const source = yield* read('The tests are all about `src/score.js`.', SCORE);
  const guesses = WRONG_FIXES.filter(({ to }) => source.includes(to));
  if (hasLesson) return yield* fixProperly(guesses);
  if (guesses.length > 0) return yield* proposeRewind();

  for (const { say, from, to } of WRONG_FIXES) {
    yield* edit(say, SCORE, from, to);
    yield* testsPass('');
  }
  return yield* proposeRewind();
}

function* proposeRewind(): Scene {
  const listed = yield* must(
    'My guesses are still in the code, and they only made it worse.',
    'ListCheckpoints',
    {},
  );
  const firstGuess = /^(\d+)\. Edit: .*score\.js/m.exec(listed)?.[1];
  if (!firstGuess)
    return 'They were made on another branch. Press **Esc** twice, click the first of them and rewind the code.';
  yield* must('', 'ProposeRewind', {
    checkpoint: Number(firstGuess),
    before: true,
    reason: 'Every edit since then broke another test.',
    lesson: TESTS_LESSON,
  });
  return 'Apply the rewind, then tell me to go on. Without the lesson I would only repeat myself.';
}

function* fixProperly(guesses: typeof WRONG_FIXES): Scene {
  for (const { from, to } of guesses)
    yield* edit('One of my guesses is still here. Out it goes.', SCORE, to, from);
  const reason =
    'The lesson says that the sign and the wording are not the cause. Holes that were not played are.';
  yield* edit(reason, SCORE, RIGHT_FIX.from, RIGHT_FIX.to);
  return (yield* testsPass(''))
    ? 'All the tests pass. The rewind dropped my guesses and kept what they taught me, so one edit was enough.'
    : 'A test still fails, which my script did not foresee. Rewind to the first prompt to start over.';
}

function* testsPass(say: string): Scene<boolean> {
  const { text, failed } = yield {
    say,
    call: { name: 'Bash', input: { command: 'node --test', description: 'Run the tests' } },
  };
  if (failed && !/\bfail \d/.test(text)) {
    throw new Interruption(
      'The tests did not run. This part of the demo needs your approval, and Node.js on the PATH.',
    );
  }
  return !failed;
}
