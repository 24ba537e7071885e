// Programs that run other programs.
import {
  UNKNOWN_WORD,
  hasFlag,
  isSystemProgram,
  programName,
  splitArguments,
  texts,
  type Word,
} from './words.ts';

export interface Wrapped {
  commands: Word[][];
  /** Shell source that it runs. */
  scripts: Word[];
  /** `NAME=value` for the commands. */
  assignments: string[];
  /**
   * `transparent`: only what is inside needs approval. `runner`: the whole is approved like any command.
   * `opaque`: only a rule that spells out the whole approves it.
   */
  kind: 'transparent' | 'runner' | 'opaque';
  /** It runs shell source from its standard input. */
  runsInput?: boolean;
}

interface Wrapper {
  kind: Wrapped['kind'];
  valued?: string;
  /** The only flags that leave it transparent. */
  harmless?: string;
  /** Operands of its own before the command. */
  skip?: number;
  /** It joins its operands and hands them to a shell. */
  joins?: boolean;
}

const WRAPPERS = new Map<string, Wrapper>(
  Object.entries({
    timeout: {
      kind: 'transparent',
      valued: '-s -k --signal --kill-after',
      harmless: '-s -k -v --signal --kill-after --foreground --preserve-status --verbose',
      skip: 1,
    },
    time: { kind: 'transparent', valued: '-f -o --format --output', harmless: '-p -v' },
    nice: { kind: 'transparent', valued: '-n --adjustment', harmless: '-n --adjustment' },
    stdbuf: { kind: 'transparent', valued: '-i -o -e', harmless: '-i -o -e' },
    nohup: { kind: 'transparent' },
    command: { kind: 'transparent', harmless: '-p' },
    builtin: { kind: 'transparent' },
    noglob: { kind: 'transparent' },
    env: { kind: 'transparent', valued: '-u -C -S --unset --chdir --split-string' },
    xargs: {
      kind: 'transparent',
      valued: '-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs',
      harmless: '-0 -r -n -P --null --no-run-if-empty',
    },
    sudo: { kind: 'runner', valued: '-u -g -h -p -C -D -R -T -U --user --group' },
    doas: { kind: 'runner', valued: '-u -C' },
    npx: { kind: 'runner', valued: '-p --package' },
    bunx: { kind: 'runner' },
    uvx: { kind: 'runner', valued: '--from --with' },
    'cross-env': { kind: 'runner' },
    dotenv: { kind: 'runner', valued: '-e -v -c -f' },
    busybox: { kind: 'runner' },
    exec: { kind: 'opaque', valued: '-a' },
    coproc: { kind: 'opaque' },
    setsid: { kind: 'opaque' },
    caffeinate: { kind: 'opaque', valued: '-t -w' },
    strace: { kind: 'opaque', valued: '-e -o -p -s' },
    ionice: { kind: 'opaque', valued: '-c -n -p --class --classdata' },
    taskset: { kind: 'opaque', skip: 1 },
    chroot: { kind: 'opaque', skip: 1 },
    flock: { kind: 'opaque', valued: '-w -E --timeout', skip: 1 },
    watch: { kind: 'opaque', valued: '-n --interval', joins: true },
    parallel: { kind: 'opaque', valued: '-j -n --jobs', joins: true },
    eval: { kind: 'opaque', joins: true },
    trap: { kind: 'opaque', joins: true },
  } satisfies Record<string, Wrapper>),
);

const SHELLS = new Set(['sh', 'bash', 'zsh', 'dash', 'ksh', 'fish', 'su']);
const RUNS_PROGRAM = /^((npm|pnpm|yarn|bundle) exec|(pnpm|yarn) dlx|bun x|(uv|poetry|pipenv|pdm|pipx) run)$/;
const RUNNER: Wrapper = {
  kind: 'runner',
  valued:
    '-C -F -p --filter --dir --prefix --cwd --package --with --python --project --directory --extra --group --env-file',
};
const NOTHING = { commands: [], scripts: [], assignments: [] };

export function unwrap(words: readonly Word[]): Wrapped | undefined {
  const name = programName(words[0]);
  if (SHELLS.has(name)) return unwrapShell(words);
  if (name === 'find') return unwrapFind(words);
  const [wrapper, rest] = wrapperOf(name, words.slice(1));
  if (!wrapper) return undefined;

  const args = splitArguments(rest, wrapper.valued, true);
  if (name === 'command' && hasFlag(args, '-v -V')) return undefined;
  const command = args.operands.slice(wrapper.skip);
  const assignments: string[] = [];
  while (command[0] && /^\w+=/.test(command[0].text)) assignments.push(command.shift()?.text ?? '');
  const scripts = args.flags.flatMap((flag) => (name === 'env' && flag.name === '-S' && flag.value) || []);
  if (command.length + scripts.length === 0) return undefined;

  const harmless = wrapper.harmless?.split(' ') ?? [];
  const plain =
    isSystemProgram(words[0]) &&
    args.flags.every((flag) => harmless.includes(flag.name)) &&
    words.slice(0, words.length - command.length).every((word) => !word.dynamic && !word.glob);
  const kind = wrapper.kind === 'transparent' && !plain ? 'opaque' : wrapper.kind;
  if (name === 'flock' && command[0]?.text === '-c') return { ...NOTHING, kind, scripts: command.slice(1) };
  if (wrapper.joins) {
    const text = texts(command).join(' ');
    return {
      ...NOTHING,
      kind,
      scripts: [{ source: text, text, dynamic: command.some((word) => word.dynamic) }],
    };
  }
  return { kind, assignments, scripts, commands: [name === 'xargs' ? [...command, UNKNOWN_WORD] : command] };
}

/** Some programs are wrappers only with a certain subcommand. Gives the words after it too. */
function wrapperOf(name: string, args: Word[]): [Wrapper | undefined, Word[]] {
  if (/^python[\d.]*$/.test(name)) {
    const at = args.findIndex(({ text }) => text === '-m' || !text.startsWith('-'));
    return [args[at]?.text === '-m' ? RUNNER : undefined, args.slice(at + 1)];
  }
  const [subcommand, ...rest] = splitArguments(args, RUNNER.valued, true).operands;
  const invoked = `${name} ${subcommand?.text}`;
  if (invoked === 'git submodule' && rest[0]?.text === 'foreach')
    return [{ kind: 'runner', joins: true }, rest.slice(1)];
  return RUNS_PROGRAM.test(invoked) ? [RUNNER, rest] : [WRAPPERS.get(name), args];
}

function unwrapShell(words: readonly Word[]): Wrapped | undefined {
  const at = words.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word.text));
  const script = at > 0 ? words.slice(at + 1).find((word) => !word.text.startsWith('-')) : undefined;
  if (!script) {
    const args = splitArguments(words.slice(1), '-o', true);
    const runsInput = hasFlag(args, '-s') || (args.operands.length === 0 && !hasFlag(args, '--version'));
    return runsInput ? { ...NOTHING, kind: 'opaque', runsInput } : undefined;
  }
  const plain =
    isSystemProgram(words[0]) &&
    /^(ba)?sh$/.test(programName(words[0])) &&
    words.length === 3 &&
    words[1]?.text === '-c';
  return {
    ...NOTHING,
    kind: plain && !script.dynamic && !script.glob ? 'transparent' : 'opaque',
    scripts: [script],
  };
}

function unwrapFind(words: readonly Word[]): Wrapped | undefined {
  const commands = words.flatMap((word, at) => {
    if (!/^-(exec|ok)(dir)?$/.test(word.text)) return [];
    const end = words.findIndex((later, i) => i > at && /^[;+]$/.test(later.text));
    return [
      words.slice(at + 1, end < 0 ? undefined : end).map((arg) => (arg.text === '{}' ? UNKNOWN_WORD : arg)),
    ];
  });
  const acts = commands.length > 0 || words.some((word) => word.text === '-delete');
  return acts ? { ...NOTHING, kind: 'opaque', commands } : undefined;
}
