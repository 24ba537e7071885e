// Builds the attempts of a turn, numbered from 1.
import { readFileSync } from 'node:fs';

export const fixture = (runner, state) =>
  readFileSync(
    new URL(`../../fixtures/test-output/${runner}/${state}.txt`, import.meta.url),
    'utf8',
  ).replaceAll('\r\n', '\n');

export const turn = (...steps) =>
  steps.flat(Infinity).map((step, index) => ({
    checkpoint: index + 1,
    label: '',
    input: {},
    cwd: '/project',
    status: 'done',
    output: '',
    writes: [],
    changed: Boolean(step.writes),
    ...step,
  }));

export const bash = (command, exitCode = 0, output = '', more = {}) => ({
  tool: 'Bash',
  input: { command },
  label: command,
  status: exitCode === 0 ? 'done' : 'failed',
  exitCode,
  output,
  ...more,
});

export const read = (name = 'a.js') => ({
  tool: 'Read',
  input: { file_path: name },
  label: name,
  output: '1\ttext',
});

let version = 0;
export const edit = (name = 'calc.js', before = `v${version}`, after = `v${++version}`) => ({
  tool: 'Edit',
  input: { file_path: name, old_string: before, new_string: after },
  label: name,
  writes: [{ path: `/project/${name}`, before, after }],
});

/** A pytest run in which the first `failures` of `total` tests fail. */
export function tests(failures, total = 20) {
  const names = Array.from(
    { length: failures },
    (_, index) => `FAILED test_a.py::test_${index} - assert 1 == 2\n`,
  );
  const summary = `${failures > 0 ? `${failures} failed, ` : ''}${total - failures} passed in 0.${10 + (version++ % 90)}s`;
  return bash('pytest', Math.min(1, failures), names.join('') + summary);
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
