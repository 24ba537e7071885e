// The commands and their options.
import { Argument, Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { messageOf, UserError } from '../platform/errors.ts';
import { PermissionMode } from '../protocol/interaction.ts';
import * as history from './history.ts';
import { restore, rewind } from './rewind.ts';
import { run } from './run.ts';
import { store, STORE_ACTIONS } from './store.ts';
import { remark } from './terminal.ts';

function checkpointNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a checkpoint number. "mulligan checkpoints" lists them.');
}

function amount(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a number, 0 or more.');
}

function buildProgram(): Command {
  const program = new Command('mulligan')
    .description('A coding agent that can be rewound to any step.')
    .version(manifest.version)
    .option('--workspace <dir>', 'the project folder (default: the current one)')
    .option('--storage <dir>', 'keep history here instead of in the usual place')
    .option('--session <id>', 'the session to use (default: the latest)')
    .option('--json', 'print the result as JSON')
    .option('-y, --yes', 'do not ask for confirmation')
    .option('--trust-workspace', "trust the folder, and approve its settings' rules, hooks and MCP servers")
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();

  const command = (name: string, description: string, act: (...args: never[]) => Promise<void>) =>
    program
      .command(name)
      .description(description)
      .action(function () {
        return act(...([...this.processedArgs, this.optsWithGlobals()] as never[]));
      });
  const number = (name: string) => new Argument(name, 'a checkpoint number').argParser(checkpointNumber);
  const onConflict = () =>
    new Option('--on-conflict <choice>', "keep the file as it is, or take the checkpoint's version").choices([
      'keep',
      'take',
    ]);

  command('run', 'run one turn; what would need approval is denied', run)
    .argument('<prompt>')
    .option('--continue', 'go on with the latest session')
    .addOption(new Option('--permission-mode <mode>', 'what may run unasked').choices(PermissionMode.options))
    .option('--model <id>', 'the model to use');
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
      'restore only this file; may be repeated',
      (file: string, earlier: string[] = []) => [...earlier, file],
    )
    .addOption(onConflict());
  command('undo', 'take back the last rewind', (options) => restore({ kind: 'undo' }, options)).addOption(
    onConflict(),
  );
  command('revert', 'take back step N alone', (step: number, options) =>
    restore({ kind: 'revert', number: step }, options),
  )
    .addArgument(number('<N>'))
    .addOption(onConflict());
  command('export', 'save a session as one file', history.exportSession).argument('<file>');
  command('import', 'add an exported session; changes no workspace file', history.importSession).argument(
    '<file>',
  );
  command('store', 'look after the file history', store)
    .addArgument(new Argument('<action>').choices(STORE_ACTIONS))
    .option('--retention-days <days>', 'prune: drop what is older than this', amount)
    .option('--max-size-mb <megabytes>', 'prune: drop the oldest until history fits in this', amount);
  return program;
}

/** Resolves to the exit code. */
export async function main(argv: string[]): Promise<number> {
  try {
    await buildProgram().parseAsync(argv);
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode;
    remark(
      `mulligan: ${error instanceof UserError || !(error instanceof Error) ? messageOf(error) : error.stack}`,
    );
    return 1;
  }
}
