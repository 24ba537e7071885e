import { describe, expect, test } from 'vitest';
import { readTestOutput } from '../../../src/agent/recovery/test-output.ts';
import { testMarkOf } from '../../../src/agent/recovery/test-runs.ts';
import { workbench } from '../../tools/workbench.ts';
import { bash, fixture, turn } from './attempts.ts';

const PYTEST = ['test_calc.py::test_adds', 'test_calc.py::test_multiplies[two - three]'];
const GO = ['TestAdds', 'TestMultiplies/small_numbers'];

describe.each([
  ['vitest', ['calc.test.js > calc > adds', 'calc.test.js > calc > multiplies'], 3],
  ['jest', ['./calc.test.js › calc › adds', './calc.test.js › calc › multiplies'], 3],
  ['node-tap', ['adds', 'multiplies'], 3],
  ['node-spec', ['adds', 'multiplies'], 3],
  ['pytest', PYTEST, 3],
  ['pytest-quiet', PYTEST, 3],
  ['go', GO, undefined],
  ['go-verbose', GO, undefined],
  ['cargo', ['tests::adds', 'tests::multiplies'], 2],
  ['cargo-quiet', ['tests::adds', 'tests::multiplies'], 2],
])('%s', (runner, failed, total) => {
  const report = (state) => readTestOutput(fixture(runner, state));
  const run = (state) => bash('./check', state === 'pass' ? 0 : 1, fixture(runner, state));

  test('passes, failures and code that does not load are read', () => {
    expect(report('pass')).toEqual({ failures: 0, passes: total, failed: [], broken: false });
    expect(report('both')).toEqual({ failures: 2, passes: total && total - 2, failed, broken: false });
    expect(report('broken')).toMatchObject({ failures: 1, broken: true });
  });

  test.each([
    ['both', 'adds', 'fewer'],
    ['adds', 'pass', 'fewer'],
    ['adds', 'adds', 'same'],
    ['adds', 'multiplies', 'different'],
    ['adds', 'both', 'more'],
    ['pass', 'adds', 'more'],
    ['both', 'broken', 'more'],
  ])('from %s to %s is %s', (before, now, trend) => {
    expect(testMarkOf(turn(run(before), run(now))).trend).toBe(trend);
  });

  test('a failure is seen though a pipe hides the exit code and the start', () => {
    const tail = fixture(runner, 'both').split('\n').slice(-45).join('\n');
    expect(testMarkOf(turn(bash('npm test 2>&1 | tail -45', 0, tail))).passed).toBe(false);
  });
});

test.each([
  'npm test',
  'npm run test:unit -- -t "a; b"',
  'pnpm --filter web test',
  'cd app && CI=1 timeout 60 npx mocha',
  'uv run python -m unittest',
  './node_modules/.bin/ava',
  './gradlew test',
  'make -j4 test',
  'bash scripts/run-tests.sh',
  'dotnet test && echo done',
  'set -o pipefail; rspec | tail',
  "cat > a <<'END'\nit's\nEND\nnpm test",
])('%j goes by its exit code', (command) => {
  expect([0, 1].map((code) => testMarkOf(turn(bash(command, code, 'words')))?.passed)).toEqual([true, false]);
});

test.each([
  ['npm install jest', ''],
  ['npm run build', ''],
  ['test -f a', ''],
  ['git commit -m "fix; npm test passes"', ''],
  ["cat > run <<'END'\nnpm test\nEND", ''],
  ['pytest --version', ''],
  ['cargo test --no-run', ''],
  ['npm test | head -1', '> calc@1.0.0 test'],
  ['npm test || true', ''],
  ['node --test', '# pass 0\n# fail 0\n'],
  ['cat old.log | tail', fixture('jest', 'pass')],
])('%j is never taken for passing tests', (command, output) => {
  expect(testMarkOf(turn(bash(command, 0, output)))).toBeUndefined();
});

test('only runs of the same tests are compared, however their output is filtered', () => {
  const [one, two] = ['adds', 'both'].map((state) => fixture('pytest', state));
  const trend = (...steps) => testMarkOf(turn(bash('pytest', 1, two), steps)).trend;
  expect(trend(bash('sed -i s/a/b/ calc.py && pytest 2>&1 | tail -20', 0, one))).toBe('fewer');
  expect(trend(bash('pytest -k adds', 1, one))).toBeUndefined();
  expect(trend(bash('pytest', 1, one, { cwd: '/project/other' }))).toBeUndefined();
  expect(trend(bash('(cd other && pytest -q)', 1, one))).toBeUndefined();
});

test('an unknown runner is compared by its output, without the times', () => {
  const trend = (output) =>
    testMarkOf(turn(bash('make test', 2, 'a failed in 3.1s'), bash('make test', 2, output))).trend;
  expect([trend('a failed in 12.9s'), trend('b failed in 3.1s')]).toEqual(['same', 'different']);
});

test.skipIf(process.platform === 'win32')('a real run is counted though its middle is cut', async () => {
  const source =
    "for (let n = 0; n < 200; n++) require('node:test')('case ' + n, () => require('assert')(n % 2));";
  const command = `'${process.execPath}' --test`;
  const { content, exitCode } = await workbench({ 'a.test.js': source }).call('Bash', { command });
  expect(content).toContain('bytes left out');
  expect(testMarkOf(turn(bash(command, exitCode, content)))).toMatchObject({ passed: false, failures: 100 });
});
