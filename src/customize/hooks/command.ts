import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { untilAborted } from '../../platform/abort.ts';
import { killTree } from '../../platform/kill.ts';
import { findShell } from '../../platform/shell.ts';
import { expandVariables, optionVariable } from '../variables.ts';
import type { Handler } from './config.ts';
import type { Answer } from './outcome.ts';

const MAX_OUTPUT_BYTES = 1024 * 1024;
const GRACE_MS = 250;

type CommandHandler = Extract<Handler, { type: 'command' }>;

/** Keeps the start of a stream and drains the rest. */
export function collect(stream: Readable): () => string {
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    if (size < MAX_OUTPUT_BYTES) chunks.push(chunk);
    size += chunk.length;
  });
  return () => new TextDecoder().decode(Buffer.concat(chunks));
}

function commandLine(
  { command, args, shell }: CommandHandler,
  variables: NodeJS.ProcessEnv,
): [string, string[]] {
  const expand = (text: string) => expandVariables(text, variables);
  if (args) return [expand(command), args.map(expand)];
  const windows = process.platform === 'win32';
  const found = shell === 'bash' || windows ? findShell() : { kind: 'bash', program: '/bin/sh' };
  if (shell !== 'powershell' && found.kind === 'bash') return [found.program, ['-c', command]];
  const program = found.kind === 'powershell' ? found.program : windows ? 'powershell.exe' : 'pwsh';
  return [program, ['-NoProfile', '-NonInteractive', '-Command', command]];
}

export async function runCommand(
  handler: CommandHandler,
  input: string,
  { cwd, env, variables }: { cwd: string; env: NodeJS.ProcessEnv; variables: Record<string, string> },
  signal: AbortSignal,
): Promise<Answer> {
  signal.throwIfAborted();
  const options = Object.entries(env).filter(([name]) => name.startsWith(optionVariable('')));
  const child = spawn(...commandLine(handler, { ...Object.fromEntries(options), ...variables }), {
    cwd,
    env: { ...env, ...variables },
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  // A hook need not read its input.
  child.stdin.on('error', () => child.stdin.destroy()).end(input);
  const closed = new Promise((resolve) => child.once('close', resolve));
  // Something that it left running may hold the pipes open.
  const settled = () => Promise.race([closed, delay(GRACE_MS, undefined, { ref: false })]);
  try {
    await untilAborted(once(child, 'exit'), signal);
    await settled();
    return { code: child.exitCode ?? 1, stdout: stdout(), stderr: stderr() };
  } catch (error) {
    if (child.pid !== undefined) await killTree(child.pid, settled);
    throw error;
  } finally {
    child.stdout.destroy();
    child.stderr.destroy();
  }
}
