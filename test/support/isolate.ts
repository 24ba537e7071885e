// Runs before each test file, so that no test can reach the real user's data, key or API address.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { homeVariables } from './home.ts';

for (const name of Object.keys(process.env)) {
  if (/^(ANTHROPIC_|CLAUDE|OTEL_|VSCODE_|GIT_|(HTTPS?|ALL)_PROXY$)/i.test(name)) delete process.env[name];
}
Object.assign(process.env, homeVariables(mkdtempSync(join(process.env.MULLIGAN_TEST_RUN, 'home-'))));
