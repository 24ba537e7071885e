// The real, bundled command line, run as a child process.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { build } from '../../esbuild.mjs';
import { homeVariables } from './home.ts';
import { noApiUrl } from './no-api.ts';
import { oncePerRun } from './once-per-run.ts';

async function builtCli() {
  const folder = await oncePerRun('cli', async (outdir) => {
    await build({ outdir, parts: ['cli'] });
    await writeFile(join(outdir, 'package.json'), '{ "type": "module" }');
  });
  return join(folder, 'cli.js');
}

interface CliOptions {
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** A new, empty one by default. Give an editor's `home` to share its stores. */
  home?: string;
  /** Another cli.js than this checkout's. */
  script?: string;
}

export async function createCli(options: CliOptions) {
  const script = options.script ?? (await builtCli());
  const home = options.home ?? (await mkdtemp(join(homedir(), 'cli-')));
  const env = {
    ...process.env,
    ...homeVariables(home),
    ANTHROPIC_BASE_URL: await noApiUrl(),
    ...options.env,
  };
  const start = (...args: string[]) => spawn(process.execPath, [script, ...args], { cwd: options.cwd, env });

  return {
    home,
    /** For a test that types into the process, or kills it. */
    spawn: start,
    /** Runs to the end with nothing on standard input. */
    async run(...args: string[]) {
      const child = start(...args);
      child.stdin.end();
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, 'close'),
      ]);
      return { code, stdout, stderr };
    },
  };
}
