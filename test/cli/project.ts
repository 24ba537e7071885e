// A folder, a stand-in and the bundled command line that talks to it.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { project } from '../support/app.ts';
import { createCli } from '../support/cli.ts';
import { walkTree } from '../support/tree.ts';

export async function cliProject(files = {}, { env = {}, standIn = {} } = {}) {
  const p = await project(files, standIn);
  const variables = { ANTHROPIC_API_KEY: p.api.apiKey, ANTHROPIC_BASE_URL: p.api.url, ...env };
  const cli = await createCli({ cwd: p.root, env: variables });

  /** Runs a command that must succeed, and gives what it printed. */
  async function ok(...args) {
    const { code, stdout, stderr } = await cli.run(...args);
    expect({ code, args, stderr: code === 0 ? '' : stderr }).toEqual({ code: 0, args, stderr: '' });
    return stdout;
  }

  return {
    ...p,
    ...cli,
    ok,
    json: async (...args) => JSON.parse(await ok(...args, '--json')),
    /** Runs a command that must fail, with a message rather than a stack, and gives the message. */
    async fails(...args) {
      const { code, stderr } = await cli.run(...args);
      expect({ code, args }).toEqual({ code: 1, args });
      expect(stderr).not.toMatch(/^\s+at /m);
      return stderr;
    },
    /** A turn in the latest session, or the first, in which everything is allowed. */
    turn(prompt, ...replies) {
      const isFirst = p.api.requests.length === 0;
      p.api.reply(...replies);
      return ok('run', prompt, '--permission-mode', 'bypassPermissions', ...(isFirst ? [] : ['--continue']));
    },
    /** The same home and API from another folder, or with other variables. */
    from: (cwd, more = {}) => createCli({ cwd, home: cli.home, env: { ...variables, ...more } }),
    tree: () => walkTree(p.root),
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
        cwd: p.root,
        encoding: 'utf8',
        stdio: 'pipe',
      }),
  };
}

/** How a spawned command ended. */
export async function outcomeOf(child) {
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return { code, stdout, stderr };
}
