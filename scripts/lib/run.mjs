import { spawnSync } from 'node:child_process';
import { root } from './places.mjs';

/** A failure that its message explains in full, so no stack trace is shown. */
export class ScriptError extends Error {}

/** Runs a script's body and reports a `ScriptError` as a plain message. */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof ScriptError) && !error.code?.startsWith?.('ERR_PARSE_ARGS')) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/** Runs a program on this terminal and says whether it succeeded. */
export function succeeds(program, args, options) {
  return spawnSync(program, args, { cwd: root, stdio: 'inherit', ...options }).status === 0;
}

export function run(program, args, options) {
  if (!succeeds(program, args, options)) throw new ScriptError(`This failed: ${program} ${args.join(' ')}`);
}

export function npm(args, options) {
  // npm is a batch file on Windows, which only a shell can start.
  run('npm', args, { shell: process.platform === 'win32', ...options });
}
