import { t } from '@vscode/l10n';
import { z } from 'zod';
import { realTarget } from '../customize/real-target.ts';
import { isReadOnlyCommand } from '../permissions/shell/index.ts';
import { findShell, type Shell } from '../platform/shell.ts';
import { clipEnd } from '../text/clip.ts';
import { defineTool } from './define.ts';
import { statIfPresent } from './files/load.ts';
import { Command, type Ending } from './shell/command.ts';
import type { Tasks } from './shell/tasks.ts';
import type { Tool, ToolContext, ToolOutput } from './tool.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_TIMEOUT_MS = 600_000;
/** What one argument of a process can hold, with room to spare. */
const MAX_COMMAND_BYTES = process.platform === 'win32' ? 20_000 : 100_000;
/** A new directory or a background job. A false match only keeps a call from running beside others. */
const MAY_LEAVE_STATE = /\b(?:cd|pushd|popd)\b|(?<![&<>|])&(?![&>])/;

const input = z.object({
  command: z
    .string()
    .refine(
      (command) => command.trim() !== '' && !command.includes('\0'),
      'Give a command, with no NUL character',
    )
    .refine(
      (command) => Buffer.byteLength(command) <= MAX_COMMAND_BYTES,
      'The command is too long. Put it in a file with Write, and run that',
    )
    .describe('The command to run.'),
  description: z.string().optional().describe('What it does, in a few plain words for the user.'),
  timeout: z
    .int()
    .min(1)
    .max(MAX_TIMEOUT_MS)
    .optional()
    .describe(`Milliseconds until it is ended. Default: ${DEFAULT_TIMEOUT_MS}, and none in the background.`),
  run_in_background: z.boolean().optional().describe('Return at once, and leave the command running.'),
});
type Input = z.infer<typeof input>;

function describe(shell: Shell): string {
  const language =
    shell.kind === 'bash' ? 'Bash' : 'PowerShell (this machine has no Bash, so write PowerShell)';
  return `Runs a command in ${language} on the user's machine, and returns its output and exit code. Use it for builds, tests, git and package managers. To read, search or change files, use Read, Grep, Glob, Edit and Write.

- Each call is a new shell. The working directory carries over to later calls, for every tool; variables and functions do not. Prefer paths to cd.
- There is no terminal and no input. Give the flags that avoid prompts, editors and watch modes, such as git commit -m or --yes.
- Output and errors come as one stream. Past 30 KB only the start and the end are kept, so there is no need to pipe into head or tail, which would hide the exit code.
- For a server, a watcher or a job of more than ten minutes, set run_in_background instead of adding &. You get a task id at once, and the result joins the conversation when the command ends; do not poll for it. TaskOutput shows the output so far, and TaskStop ends it.
- There is no sandbox. The user can rewind what a command does to files in the workspace, but not a push, a network request, a database change, or a change to ignored folders or outside the workspace. Do what is hard to undo only when it was asked for.`;
}

function resultOf(command: Command, { exitCode, endedBy }: Ending, notes: string[]): ToolOutput {
  const outcomes = {
    timeout: [
      'The command timed out and was ended. If it waits for input, give it flags that avoid that; if it needs longer, raise timeout or run it in the background.',
      t('Timed out'),
    ],
    stop: ['The command was stopped before it finished.', t('Stopped')],
    failed: [`Exit code ${exitCode}`, t('Exit code {0}', exitCode)],
    succeeded: [],
  };
  const [outcome, summary] = outcomes[endedBy ?? (exitCode === 0 ? 'succeeded' : 'failed')];
  const remarks = (outcome ? [outcome, ...notes] : notes).map((note) => `[${note}]`);
  return {
    content: [command.output.text() || '(no output)', ...remarks].join('\n'),
    isError: outcome !== undefined,
    summary,
    ...(endedBy ? { killed: true } : { exitCode }),
  };
}

function survivorNotes({ survivors, endedBy }: Ending, taskId: () => string): string[] {
  if (!survivors) return [];
  return endedBy
    ? ['Some processes that it started had detached themselves, and are still running. Tell the user.']
    : [
        `Processes that it started are still running, as ${taskId()}. End them with TaskStop when you are done.`,
      ];
}

async function runCommand(
  request: Input,
  shell: Shell,
  tasks: Tasks,
  context: ToolContext,
): Promise<ToolOutput> {
  const { signal, state, roots } = context;
  if (!(await statIfPresent(state.cwd))?.isDirectory()) {
    const cwd = roots[0] ?? state.cwd;
    const content = `The command did not run, because the working directory ${state.cwd} is gone. It is now ${cwd}.`;
    return { content, isError: true, state: { cwd } };
  }
  const launch = { shell, command: request.command, cwd: state.cwd, env: await context.environment() };
  const line = clipEnd(request.command, 100);
  signal.throwIfAborted();

  if (request.run_in_background) {
    tasks.checkRoom();
    const command = await Command.start({ ...launch, timeoutMs: request.timeout });
    const id = tasks.add(command, line);
    const done = command.ended.then((ending) =>
      resultOf(
        command,
        ending,
        survivorNotes(ending, () => id),
      ),
    );
    return {
      content: `Running in the background as ${id}. You will be given the result when it ends.`,
      summary: t('In the background'),
      background: { id, done },
    };
  }

  const command = await Command.start({
    ...launch,
    timeoutMs: request.timeout ?? DEFAULT_TIMEOUT_MS,
    onOutput: (text) => context.onOutput(text),
  });
  const stop = () => void command.stop();
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const ending = await command.ended;
  signal.removeEventListener('abort', stop);

  const notes = survivorNotes(ending, () => tasks.add(command, line));
  const { cwd } = ending;
  if (ending.endedBy || cwd === undefined || cwd === realTarget(state.cwd))
    return resultOf(command, ending, notes);
  return { ...resultOf(command, ending, [...notes, `The working directory is now ${cwd}`]), state: { cwd } };
}

export function createBashTool(tasks: Tasks): Tool<Input> {
  const shell = findShell();
  const changesNoFile = async ({ command, run_in_background }: Input) =>
    shell.kind === 'bash' && !run_in_background && (await isReadOnlyCommand(command));
  return defineTool({
    name: 'Bash',
    description: describe(shell),
    input,
    label: ({ command }) => clipEnd(command.trim().replaceAll(/\s*\n\s*/g, ' ⏎ '), 200),
    isReadOnly: async (request) => !MAY_LEAVE_STATE.test(request.command) && (await changesNoFile(request)),
    prepare: async (request, context) => ({
      access: { kind: 'command', command: request.command, cwd: context.state.cwd, shell: shell.kind },
      writes: (await changesNoFile(request)) ? 'nothing' : 'anything',
      run: () => runCommand(request, shell, tasks, context),
    }),
  });
}
