// What stands around a command in the shell that runs it.
import type { Shell } from '../../platform/shell.ts';

/** No one is there to answer a pager, an editor or a password prompt. */
export const UNATTENDED: NodeJS.ProcessEnv = {
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  GH_PAGER: 'cat',
  MANPAGER: 'cat',
  AWS_PAGER: '',
  EDITOR: 'false',
  VISUAL: 'false',
  GIT_EDITOR: 'true',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  GH_PROMPT_DISABLED: '1',
  DEBIAN_FRONTEND: 'noninteractive',
  TERM: 'dumb',
  NO_COLOR: '1',
  PYTHONUNBUFFERED: '1',
};

/**
 * Sends all output through one real pipe, so that it stays in order and `> /dev/stderr` works, which it does not
 * on the sockets that Node hands out. The first stderr becomes descriptor 97. Every descendant inherits that,
 * so it stays open just as long as one of them lives.
 */
const REDIRECT = `exec 97>&2 > >(trap '' TERM; command -p cat) 2>&1; exec "$BASH" -c "$1" bash "$2"`;

const RUN = [
  `trap '{ printf "\\0"; builtin pwd ${process.platform === 'win32' ? '-W' : '-P'}; } >&97' EXIT`,
  'eval "shift; $1"',
].join('; ');

function powershellScript(command: string): string {
  return [
    '[Console]::OutputEncoding = [Text.Encoding]::UTF8',
    "$ProgressPreference = 'SilentlyContinue'",
    `try { & ([scriptblock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${Buffer.from(command).toString('base64')}')))) 2>&1 | Out-String -Stream }`,
    'catch { $_ | Out-String; exit 1 }',
    'finally { [Console]::Error.Write([char]0 + $PWD.Path) }',
    'if ($null -ne $LASTEXITCODE) { exit $LASTEXITCODE }',
    'exit [int]($Error.Count -gt 0)',
  ].join('\n');
}

/** With these the shell prints the command's output on stdout, and a NUL and its last directory on stderr. */
export function shellArguments(shell: Shell, command: string): string[] {
  return shell.kind === 'bash'
    ? ['-c', REDIRECT, 'bash', RUN, command]
    : ['-NoProfile', '-NonInteractive', '-Command', powershellScript(command)];
}
