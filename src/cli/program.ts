// The commands and their options.
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, UserError } from '../platform/errors.ts';
import type { PermissionMode } from '../protocol/interaction.ts';
import * as history from './history.ts';
import { restore, rewind } from './rewind.ts';
import { run } from './run.ts';
import { Interrupted } from './signals.ts';
import { store, STORE_ACTIONS } from './store.ts';
import { remark } from './terminal.ts';

/** Named here, as loading the protocol's schemas would double the time that `store` and `--help` take. */
const PERMISSION_MODES: Record<PermissionMode, true> = {
  default: true,
  acceptEdits: true,
  plan: true,
  dontAsk: true,
  auto: true,
  bypassPermissions: true,
};

function checkpointNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a checkpoint number. "mulligan checkpoints" lists them.');
}

function amount(text: string): number {
  if (text.trim() !== '' && Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
  throw new InvalidArgumentError('It must be a number, 0 or more.');
}

/** A script's unset variable must not quietly mean the current folder. */
function filled(text: string): string {
  if (text !== '') return text;
  throw new InvalidArgumentError('It must not be empty.');
}

function withCommonOptions(command: Command): Command {
  return command
    .optionsGroup('Common options:')
    .option('--workspace <dir>', 'the project folder (default: the current one)', filled)
    .option('--storage <dir>', 'keep history here instead of in the usual place', filled)
    .option('--session <id>', 'the session to use, or the start of its id (default: the latest)', filled)
    .option('--json', 'print the result as JSON')
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--trust-workspace', "trust the folder, and approve its settings' rules, hooks and MCP servers")
    .addOption(
      new Option(
        '--on-conflict <choice>',
        "keep a conflicting file as it is, or take the checkpoint's version",
      ).choices(['keep', 'take']),
    );
}

function buildProgram(): Command {
  const program = new Command('mulligan')
    .description('A coding agent that can be rewound to any step.')
    .version(manifest.version)
    .enablePositionalOptions()
    .exitOverride();
  const command = (name: string, description: string, act: (...args: never[]) => Promise<void>) =>
    program
      .command(name)
      .description(description)
      .action(act as () => Promise<void>);
  const number = (name: string) => new Argument(name, 'a checkpoint number').argParser(checkpointNumber);

  command('run', 'run one turn; what would need approval is denied', run)
    .argument('<prompt>', 'what to do; - reads it from standard input')
    .option('--continue', 'go on with the latest session')
    .addOption(
      new Option('--permission-mode <mode>', 'what may run unasked').choices(Object.keys(PERMISSION_MODES)),
    )
    .option('--model <id>', 'the model to use', filled);
  command('sessions', "list this workspace's sessions, newest first", history.sessions);
  command('checkpoints', "list a session's checkpoints", history.checkpoints);
  command('checkpoint', 'take a checkpoint now; needs no API key', history.checkpoint).argument('[name]');
  command('diff', 'compare a checkpoint with now, or with another', history.diff)
    .addArgument(number('<N>'))
    .addArgument(number('[M]'));
  command('rewind', 'go back to a checkpoint', rewind)
    .addArgument(number('<N>'))
    .addOption(
      new Option('--mode <mode>', 'what to rewind')
        .choices(['both', 'code', 'conversation', 'summarize'])
        .default('both'),
    )
    .option('--before', 'go to just before step N')
    .option('--exact', 'put back the whole workspace, whoever changed it')
    .option(
      '--file <path>',
      'restore only this file or folder; may be repeated',
      (file: string, earlier?: string[]) => [...(earlier ?? []), filled(file)],
    );
  command('undo', 'take back the last rewind', (options) => restore({ kind: 'undo' }, options));
  command('revert', 'take back step N alone', (step: number, options) =>
    restore({ kind: 'revert', number: step }, options),
  ).addArgument(number('<N>'));
  command('merge', "bring a worktree's changes back", (worktree: string | undefined, options) =>
    restore({ kind: 'merge', worktree }, options),
  ).argument('[worktree]');
  command('export', 'save a session as one file', history.exportSession)
    .argument('<file>')
    .option('--with-output', 'keep what commands printed, which can show ignored files');
  command('import', 'add an exported session; changes no workspace file', history.importSession).argument(
    '<file>',
  );
  command('store', 'look after the file history', store)
    .addArgument(new Argument('<action>').choices(STORE_ACTIONS))
    .argument('[folder]', 'adopt: where the project was, if several histories are on offer')
    .option('--retention-days <days>', 'prune: drop what is older than this', amount)
    .option('--max-size-mb <megabytes>', 'prune: drop the oldest until history fits in this', amount);
  for (const each of [program, ...program.commands]) withCommonOptions(each);
  return program;
}

/** Any option may stand before its command, which commander would not allow. */
function commandFirst(program: Command, args: string[]): string[] {
  const options = program.commands.flatMap((command) => command.options);
  let index = 0;
  for (let flag; (flag = args[index])?.startsWith('-') && flag !== '--';)
    index += options.some(({ long, required }) => long === flag && required) ? 2 : 1;
  const name = args[index];
  return name === undefined || name === '--' ? args : [name, ...args.toSpliced(index, 1)];
}

/** Resolves to the exit code. */
export async function main(argv: string[]): Promise<number> {
  try {
    const program = buildProgram();
    await program.parseAsync(commandFirst(program, argv.slice(2)), { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    if (error instanceof Interrupted) return error.exitCode;
    const isDefect = error instanceof Error && !(error instanceof UserError) && !('syscall' in error);
    remark(`mulligan: ${isDefect ? error.stack : messageOf(error)}`);
    return 1;
  }
}
