import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rgPath } from '@vscode/ripgrep';
import { ToolError, type ToolContext } from '../tool.ts';

const TIME_LIMIT_MS = 60_000;
const MAX_OUTPUT_BYTES = 32_000_000;

/** Hidden files are searched, ignored ones are not (git or no git), and a NUL ends each path. */
const COMMON_ARGUMENTS = [
  '--no-config',
  '--no-messages',
  '--no-require-git',
  '--null',
  '--hidden',
  // Plain names are matched faster than one pattern with braces.
  ...['.git', '.hg', '.svn', '.jj'].map((name) => `--glob=!${name}`),
];

export interface SearchOutput {
  text: string;
  /** False if it was stopped for its time or its size, and `text` may end in the middle of an entry. */
  complete: boolean;
}

/** Runs ripgrep in `folder`. Unless `args` names a file, it searches the folder and prints relative paths. */
export async function ripgrep(
  args: string[],
  folder: string,
  context: ToolContext,
  timeout = TIME_LIMIT_MS,
): Promise<SearchOutput> {
  const child = spawn(rgPath, [...COMMON_ARGUMENTS, ...args, ...(args.includes('--') ? [] : ['.'])], {
    cwd: folder,
    env: await context.environment(),
    stdio: ['ignore', 'pipe', 'pipe'],
    signal: context.signal,
    timeout,
    windowsHide: true,
  });
  const chunks: Buffer[] = [];
  let size = 0;
  let complaint = '';
  child.stdout.on('data', (chunk: Buffer) => {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_OUTPUT_BYTES) child.kill();
  });
  child.stderr
    .setEncoding('utf8')
    .on('data', (text: string) => (complaint = (complaint + text).slice(0, 2000)));
  await once(child, 'close');
  if (child.exitCode === 2 && size === 0 && complaint !== '') {
    throw new ToolError(
      'badParameters',
      `${complaint.trim()}\nCorrect the search. Escape ( [ { . * + ? | to match them as text.`,
    );
  }
  return { text: Buffer.concat(chunks).toString(), complete: !child.killed };
}
