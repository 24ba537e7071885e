import { describe, expect, test } from 'vitest';
import { detectStuck } from '../../../src/agent/recovery/stuck.ts';
import { bash, edit, fixture, read, tests, times, turn } from './attempts.ts';

/** What is decided after each step, leaving out the steps at which nothing is. */
function verdicts(...steps) {
  const attempts = turn(steps);
  return attempts
    .flatMap((_, index) => detectStuck(attempts.slice(0, index + 1)) ?? [])
    .map(({ kind, action, occurrences }) => `${kind} ${action} ${occurrences}`);
}

const escalation = (kind) => [`${kind} warn 3`, `${kind} warn 4`, `${kind} stop 5`];
const flip = (index) => (index % 2 === 0 ? edit('a.js', 'A', 'B') : edit('a.js', 'B', 'A'));
const refused = bash('curl localhost:3000', 7, 'Connection refused');
const logs = (index) => ({
  writes: [{ path: '/project/build.log', before: `${index}`, after: `${index + 1}` }],
});

describe('the model is warned at the third time, and the turn stops at the fifth', () => {
  test.each([
    ['one command', (index) => bash('make', 2, `12:00:0${index} error after ${index}.5s`)],
    ['one command with reads between', () => [bash('make', 2, 'error'), read()]],
    [
      'two commands in turn, counted apart',
      (index) => [bash('make', 2, 'error'), bash(`ls ${index}`, 2, 'error')],
    ],
    ['a command that rewrites its own log', (index) => bash('make', 2, 'error', logs(index))],
    [
      'a command described anew',
      (index) => bash('make', 2, 'error', { input: { command: 'make', description: `${index}` } }),
    ],
    [
      'an edit that does not match',
      () => ({ ...read(), tool: 'Edit', status: 'failed', errorKind: 'missingContext' }),
    ],
    ['a denied call', () => bash('git push', 0, 'Denied.', { status: 'denied', exitCode: undefined })],
    ['the same failing tests', () => [bash('sleep 1'), tests(2)]],
  ])('%s', (_name, step) => {
    expect(verdicts(times(5, step))).toEqual(escalation('repeating'));
  });

  test('a file that flips between two contents', () => {
    expect(verdicts(times(6, (index) => [flip(index), tests(1)]))).toEqual(escalation('flipping'));
  });

  test('tests that get worse, also with a level round and a typo between', () => {
    const typo = bash('pytest', 2, fixture('pytest', 'broken'));
    const runs = [tests(1), tests(2), tests(2), tests(3), typo, tests(4), tests(6), tests(7)];
    expect(verdicts(runs.map((run) => [edit(), run]))).toEqual(escalation('worsening'));
  });
});

const goRun = (failures) =>
  bash(
    'go test',
    1,
    `${times(failures, (index) => `--- FAIL: Test${index} (0.00s)\n`).join('')}FAIL\tcalc\t0.1s\n`,
  );

test.each([
  ['steady progress', times(10, (index) => [edit(), tests(9 - index)])],
  ['new ideas for one stubborn test', times(10, () => [edit(), tests(1)])],
  [
    'a rough path that improves',
    [9, 10, 11, 6, 7, 8, 3, 4, 5, 0].map((failures) => [edit(), tests(failures)]),
  ],
  [
    'a red-green cycle',
    times(10, (index) => [edit('test_a.py'), tests(1, index + 2), edit(), tests(0, index + 2)]),
  ],
  ['breaking and mending', times(10, () => [edit(), tests(3), edit(), tests(0)])],
  [
    'tests and stubs written ahead',
    times(10, (index) => [edit('test_a.py'), edit(), tests(index + 1, index + 5)]),
  ],
  [
    'Go tests and stubs written ahead',
    times(10, (index) => [edit('a_test.go'), edit('a.go'), goRun(index + 1)]),
  ],
  [
    'showing that each test fails without the fix',
    times(10, (index) => [flip(index), tests(1 - (index % 2))]),
  ],
  [
    'probes that are each taken out again',
    times(10, (index) => [edit('a.js', 'A', `${index}`), edit('a.js', `${index}`, 'A')]),
  ],
  [
    'polling with a sleep in the command',
    times(10, () => bash('sleep 2 && curl localhost:3000', 7, 'refused')),
  ],
  ['polling with a sleep between', times(10, () => [refused, bash('sleep 2')])],
  [
    'polling a server just started',
    [bash('npm start', 0, '', { status: 'background' }), times(10, () => refused)],
  ],
  ['polling checks', times(10, () => bash('gh pr checks', 8, 'build pending'))],
  ['polling that succeeds', times(10, () => bash('git status', 0, 'clean'))],
  ['a failure that moves on', times(10, (index) => bash('./migrate', 1, `${index} of 10 done`))],
  ['a call that fails only now and then', times(10, (index) => bash('make', index % 2, 'out'))],
  ['a run after each of the user’s edits', times(10, () => bash('make', 2, 'error', { changed: true }))],
])('%s is not stuck', (_name, steps) => {
  expect(verdicts(steps)).toEqual([]);
});

test('the stop says where it is stuck, what was tried and where to go back to', () => {
  const stuck = detectStuck(
    turn(
      read(),
      tests(1),
      times(5, (index) => [edit(), tests(index + 2)]),
    ),
  );
  expect(stuck.proposal).toEqual({ number: 2 });
  expect(stuck.forUser).toBe(`Mulligan is stuck. The tests got worse in 5 rounds, from 1 failing to 6.
It tried:
• Edit calc.js (#3, #5, #7, #9, #11)
• Bash pytest (#4, #6, #8, #10, #12)
It proposes a rewind to checkpoint 2.`);
});

test('it proposes the last green run, or else the moment before the trouble began', () => {
  const proposal = (...steps) => detectStuck(turn(steps)).proposal;
  expect(
    proposal(
      edit(),
      tests(0),
      edit(),
      times(3, () => tests(1)),
    ),
  ).toEqual({ number: 2 });
  expect(
    proposal(
      edit(),
      times(3, () => bash('make', 2)),
    ),
  ).toEqual({ number: 2, before: true });
  expect(proposal(read(), read(), times(4, flip))).toEqual({ number: 3, before: true });
});

test('only recent attempts are looked at', () => {
  const attempts = turn(
    times(5000, () => read()),
    times(3, () => bash('make', 2)),
  );
  const touched = new Set();
  const watched = new Proxy(attempts, { get: (target, key) => (touched.add(key), target[key]) });
  expect(detectStuck(watched).occurrences).toBe(3);
  expect(touched.size).toBeLessThan(140);
});
