import { expect, test } from 'vitest';
import { failureForModel } from '../../../src/agent/recovery/failure-text.ts';
import { failureOf } from '../../../src/agent/recovery/failure.ts';
import { draftLesson, lessonPrompt } from '../../../src/agent/recovery/lesson.ts';
import { bash, edit, read, tests, times, turn } from './attempts.ts';

const failed = (errorKind) => ({ ...read(), status: 'failed', errorKind, output: 'No good.\nMore.' });
const denied = bash('git push', 0, 'The user said: not yet.', { status: 'denied', exitCode: undefined });

test.each([
  ['transient', 'transient', [failed('transient')]],
  ['transient', 'transient', [bash('npm install', 1, 'npm error code ECONNRESET')]],
  ['badParameters', 'recoverable', [failed('badParameters')]],
  ['missingContext', 'recoverable', [failed('missingContext')]],
  ['missingContext', 'recoverable', [bash('cat a', 1, 'cat: a: No such file or directory')]],
  ['commandFailed', 'recoverable', [bash('make', 2, 'a.c:1: error: expected ;')]],
  ['commandFailed', 'recoverable', [bash('pytest', 127, 'bash: pytest: command not found')]],
  ['commandFailed', 'recoverable', [bash('make && grep ok log', 1, 'make: Error 1')]],
  ['commandFailed', 'needsUser', [bash('git fetch', 128, 'Permission denied (publickey).')]],
  ['commandFailed', 'terminal', [bash('cp a b', 1, 'cp: No space left on device')]],
  ['permissionDenied', 'needsUser', [denied]],
  ['testFailed', 'recoverable', [tests(1)]],
  ['testFailed', 'recoverable', [tests(0, 5), edit('test_a.py'), edit(), tests(1, 6)]],
  ['testFailed', 'recoverable', [tests(0), tests(1)]],
  ['wrongDirection', 'recoverable', [tests(1), edit(), tests(3)]],
])('%s, %s (case %#)', (type, nature, steps) => {
  expect(failureOf(turn(steps))).toMatchObject({ type, nature });
});

test.each([
  ['a success', bash('ls')],
  ['a search with no match', bash('cd src && cat a | grep -c x', 1, '0')],
  ['a difference', bash('diff a b', 1, '1c1')],
  ['a stopped call', bash('npm test', 0, '', { status: 'stopped', exitCode: undefined })],
])('%s is no failure', (_name, step) => {
  expect(failureOf(turn(step))).toBeUndefined();
});

test('an event holds the action, the evidence and how often it has happened', () => {
  const build = (seconds) => bash('make', 2, `cc a.c\na.c:1: error: expected ;\nDone in ${seconds}s`);
  const event = failureOf(turn(build(1), bash('make', 2, 'another error'), edit(), build(2)));
  expect(event).toMatchObject({
    checkpoint: 4,
    action: 'Bash make',
    evidence: 'a.c:1: error: expected ;',
    occurrences: 2,
  });
  expect(failureForModel(event)).toBe(
    'Failure: the command failed. It has failed this way 2 times. Options: read the code or output involved; correct the call.',
  );
});

test('the model is told the trend, and that a denial is a boundary', () => {
  expect(failureForModel(failureOf(turn(tests(3), edit(), tests(1))))).toContain('Fewer fail');
  expect(failureForModel(failureOf(turn(denied)))).toMatch(/boundary.*lower risk/);
});

test('a lesson is drafted from the failures alone', () => {
  const source = {
    prompts: ["Fix the sum. Don't change the tests.", 'Try again'],
    attempts: turn(tests(1), failed('badParameters'), edit('calc.js', 'a + b', 'a - b'), tests(2), denied),
    changes: [{ name: 'calc.js', added: 1, removed: 1 }],
  };
  expect(draftLesson(source)).toBe(`**Goal**
Fix the sum. Don't change the tests.

**Constraints**
- Don't change the tests.
- Not allowed: Bash git push. The user said: not yet.

**Tried, and why it failed**
- Bash pytest. Tests failed: 1 failing: test_a.py::test_0
- Edit calc.js (\`a + b\` → \`a - b\`), Bash pytest. Tests got worse: 2 failing: test_a.py::test_0; test_a.py::test_1

**Changes dropped**
- calc.js (+1 −1)

**Next plan**
Find the cause before changing anything, and take none of the routes above.`);
  expect(lessonPrompt(source)).toContain(draftLesson(source));
});

test('a lesson stays short however much is dropped, and whole when nothing is', () => {
  const attempts = turn(times(500, (index) => [edit(), bash(`make ${index}`, 1, 'error '.repeat(500))]));
  expect(draftLesson({ prompts: ['word '.repeat(9000)], attempts, changes: [] }).length).toBeLessThan(7000);
  expect(draftLesson({ prompts: [], attempts: [], changes: [] })).toContain('No step failed.');
});
