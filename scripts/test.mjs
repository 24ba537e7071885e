// npm test                 the linter, the format check, the type checker and every test
// npm test -- <filter…>    only the tests that vitest picks with these arguments
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ensureDependencies, readJson } from './lib/dependencies.mjs';
import { root } from './lib/places.mjs';
import { ensureChromium, ensureCodeServer, ensureNode, withOnPath } from './lib/programs.mjs';
import { main, succeeds } from './lib/run.mjs';

const CHECKS = {
  'the linter': ['oxlint/bin/oxlint', '--deny-warnings'],
  'the format check': ['prettier/bin/prettier.cjs', '--check', '--log-level=warn', '.'],
  'the type check of src': ['typescript/bin/tsc', '-p', '.'],
  'the type check of webview': ['typescript/bin/tsc', '-p', 'webview'],
};
const REPORT = join(root, 'test-results', 'report.json');

await main(async () => {
  ensureDependencies();
  const filters = process.argv.slice(2);
  const codeServer = await ensureCodeServer();
  const node = await ensureNode(codeServer);
  const missing = [
    !codeServer && 'code-server (install micromamba, and it is fetched from conda-forge)',
    !(await ensureChromium()) && 'Chromium or Chrome (on the PATH, or named by MULLIGAN_CHROMIUM)',
  ].filter(Boolean);
  const tool = ([script, ...args]) =>
    succeeds(node, [join(root, 'node_modules', script), ...args], { env: withOnPath(node) });

  const problems = [];
  for (const [name, command] of filters.length > 0 ? [] : Object.entries(CHECKS)) {
    console.log(`Running ${name}…`);
    if (!tool(command)) problems.push(name);
  }

  rmSync(REPORT, { force: true });
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${REPORT}`];
  const projects = missing.length > 0 ? ['--project=core'] : [];
  const testsPassed = tool(['vitest/vitest.mjs', 'run', ...reporters, ...projects, ...filters]);
  const {
    numPassedTests = 0,
    numFailedTests = 0,
    numPendingTests = 0,
  } = existsSync(REPORT) ? readJson(REPORT) : {};
  if (!testsPassed && numFailedTests === 0) problems.push('the test run, outside any one test');

  if (missing.length > 0) {
    console.log(`The editor tests were NOT RUN. They need ${missing.join(' and ')}.`);
    if (process.env.CI) problems.push('the editor tests, which must run in CI');
  }
  for (const problem of problems) console.log(`Failed: ${problem}`);
  const failed = numFailedTests + problems.length;
  console.log(
    `${numPassedTests} passed, ${failed} failed${numPendingTests > 0 ? `, ${numPendingTests} skipped` : ''}`,
  );
  if (failed > 0) process.exitCode = 1;
});
