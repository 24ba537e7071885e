// What well-known programs do with their arguments.
import { gitEffects } from './git.ts';
import { flagValues, hasFlag, isSystemProgram, literal, programName, splitArguments } from './words.ts';
import type { Arguments, Word } from './words.ts';

/** Which files a program skips as it goes down a folder. */
export interface Descent {
  skipsHidden?: boolean;
  skipsIgnored?: boolean;
  only?: string[];
  except?: string[];
  exceptFolders?: string[];
}

export interface FileUse {
  path: Word;
  /** `list` learns only names and sizes. */
  kind: 'list' | 'read' | 'write' | 'remove';
  descent?: Descent;
  /** The file or folder that it is copied to. */
  copiedTo?: Word;
}

export interface Effects {
  /** `files`: it changes the files in `uses` and does nothing else. */
  changes: 'nothing' | 'files' | 'anything';
  uses: FileUse[];
}

interface Program {
  valued?: string;
  /** Flags with which it writes, runs other programs, or takes file names from elsewhere. */
  unsafe?: string;
  uses(args: Arguments): FileUse[];
  changes?(args: Arguments): Effects['changes'];
}

const as = (kind: FileUse['kind'], words: Word[], descent?: Descent): FileUse[] =>
  words.map((path) => ({ path, kind, descent }));
const orHere = (words: Word[]) => (words.length > 0 ? words : [literal('.')]);
const texts = (words: Word[]) => words.map((word) => word.text);

const noFiles: Program = { uses: () => [] };
const lister = (valued?: string, unsafe?: string): Program => ({
  valued,
  unsafe,
  uses: (args) => as('list', orHere(args.operands)),
});
const measurer = (valued: string): Program => ({
  valued: `${valued} --files0-from`,
  uses: (args) => [...as('list', orHere(args.operands)), ...as('read', flagValues(args, '--files0-from'))],
});
const reader = (valued?: string, unsafe?: string): Program => ({
  valued,
  unsafe,
  uses: (args) => as('read', args.operands),
});
const writer = (kind: FileUse['kind'], valued?: string): Program => ({
  valued,
  uses: (args) => as(kind, args.operands, kind === 'remove' ? {} : undefined),
  changes: () => 'files',
});
/** A second operand is where it writes. */
const filter = (valued: string): Program => ({
  valued,
  uses: ({ operands }) => [...as('read', operands.slice(0, 1)), ...as('write', operands.slice(1))],
  changes: ({ operands }) => (operands.length > 1 || operands[0]?.glob ? 'anything' : 'nothing'),
});

/** For programs whose first operand is a pattern or a script, unless a flag gave one. */
function inputs(args: Arguments): Word[] {
  const given = args.flags.some(({ name }) =>
    /^(-[ef]|--(regexp|expression|file|files|from-file))$/.test(name),
  );
  return given || args.operands[0]?.glob ? args.operands : args.operands.slice(1);
}
const scriptFiles = (args: Arguments) => as('read', flagValues(args, '-f --file --from-file'));

const grep: Program = {
  valued: '-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context',
  uses(args) {
    if (!hasFlag(args, '-r -R -d --recursive --dereference-recursive --directories')) {
      return [...scriptFiles(args), ...as('read', inputs(args))];
    }
    const only = texts(flagValues(args, '--include'));
    const except = texts(flagValues(args, '--exclude'));
    const exceptFolders = texts(flagValues(args, '--exclude-dir'));
    return [...scriptFiles(args), ...as('read', orHere(inputs(args)), { only, except, exceptFolders })];
  },
};

const ripgrep: Program = {
  valued:
    '-e -f -g -t -T -m -A -B -C -M -j -r -E -d --regexp --file --glob --iglob --type --type-not --max-count --max-depth --context --replace --sort --color',
  unsafe: '--pre --hostname-bin -z --search-zip -L --follow',
  uses(args) {
    if (args.flags.some(({ name }) => name === '--files')) return as('list', orHere(args.operands));
    const globs = texts(flagValues(args, '-g --glob --iglob'));
    const only = globs.filter((glob) => !glob.startsWith('!'));
    const widened =
      only.length > 0 ||
      args.flags.some(({ name }) => /^(-[u.]|--(hidden|unrestricted|no-ignore.*))$/.test(name));
    const except = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    const descent = {
      skipsHidden: !widened,
      skipsIgnored: !widened,
      only: only.some((glob) => glob.includes('/')) || hasFlag(args, '--iglob') ? [] : only,
      except,
      exceptFolders: except,
    };
    return [...scriptFiles(args), ...as('read', orHere(inputs(args)), descent)];
  },
};

const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\\n[]|\\.|\[[^\]/\n[]+\])*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@])(?:(?!\1)[^\\\n[]|\\.|\[(?:(?!\1)[^\]\n[])+\])*\1(?:(?!\1)[^\\\n]|\\.)*\1[gipI\d]*`;
/** Only printing, deleting and substituting: sed's other commands can write files and run programs. */
const PLAIN_SED = new RegExp(
  String.raw`^(?: *(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?!?)?(?:[pdq=]|${SED_SUBSTITUTE}) *(?:;|$))+$`,
);

const sed: Program = {
  valued: '-e -f --expression --file',
  uses: (args) => [
    ...scriptFiles(args),
    ...as(hasFlag(args, '-i -I --in-place') ? 'write' : 'read', inputs(args)),
  ],
  changes(args) {
    const given = flagValues(args, '-e --expression');
    const scripts = given.length > 0 ? given : args.operands.slice(0, 1);
    const plainFlags = args.flags.every(
      ({ name, value }) => /^(-[nErsuze]|--expression)$/.test(name) || (name === '-i' && !value),
    );
    if (!plainFlags || !scripts.every((script) => !script.glob && PLAIN_SED.test(script.text)))
      return 'anything';
    return hasFlag(args, '-i') ? 'files' : 'nothing';
  },
};

const copier = (moves: boolean): Program => ({
  valued: '-t -S --target-directory --suffix',
  unsafe: '-s -l -b --symbolic-link --link --backup --parents',
  uses(args) {
    const sources = [...args.operands];
    const target = flagValues(args, '-t --target-directory')[0] ?? sources.pop();
    if (!target) return [];
    const read = as('read', sources, {}).map((use) => ({ ...use, copiedTo: target }));
    return [...read, ...as('remove', moves ? sources : [], {}), ...as('write', [target])];
  },
  changes: () => 'files',
});

const unpredictable = (program: Program): Program => ({ ...program, changes: () => 'anything' });
const scripted: Program = {
  valued: '-f -F -v -e',
  uses: (args) => [...scriptFiles(args), ...as('read', inputs(args))],
};

const PROGRAMS = new Map(
  Object.entries<Program>({
    'echo true false : pwd whoami id uname basename dirname seq sleep tr which type nproc uptime expr exit':
      noFiles,
    printf: { ...noFiles, unsafe: '-v' },
    test: { ...noFiles, unsafe: '-v' },
    set: {
      ...noFiles,
      changes: (args) =>
        /^(-[euxo])+(pipefail)?$/.test(
          [...args.flags.map(({ name }) => name), ...texts(args.operands)].join(''),
        )
          ? 'nothing'
          : 'anything',
    },
    command: { ...noFiles, changes: (args) => (hasFlag(args, '-v -V') ? 'nothing' : 'anything') },
    date: {
      ...noFiles,
      valued: '-d -r -I --date',
      unsafe: '-s -f --set --file',
      changes: ({ operands }) =>
        operands.every((word) => word.text.startsWith('+')) ? 'nothing' : 'anything',
    },
    cd: {
      uses: ({ operands }) =>
        as('list', operands.length > 0 ? operands : [{ ...literal('~'), dynamic: true }]),
    },
    'ls df realpath readlink': lister(),
    stat: lister('-c --format --printf'),
    du: measurer('-d --max-depth --exclude'),
    wc: measurer(''),
    tree: lister('', '-o -R --fromfile'),
    file: lister('', '-C -f -m -z -Z --compile --files-from --magic-file --uncompress'),
    'cat tac nl rev od hexdump strings cmp comm paste fold column expand cksum md5sum sha1sum sha256sum sha512sum shasum':
      reader(),
    'head tail': reader('-n -c --lines --bytes'),
    cut: reader('-d -f -c -b --delimiter --fields'),
    base64: reader('-w', '-o --output'),
    sort: {
      ...reader(
        '-k -t -S -o --output',
        '-o -T --output --compress-program --files0-from --temporary-directory',
      ),
      uses: (args) => [...as('read', args.operands), ...as('write', flagValues(args, '-o --output'))],
    },
    diff: {
      valued: '-U -x',
      unsafe: '-l --paginate',
      uses: (args) => as('read', [...args.operands, ...flagValues(args, '--from-file --to-file')], {}),
    },
    uniq: filter('-f -s -w'),
    'grep egrep fgrep': grep,
    rg: ripgrep,
    sed,
    jq: {
      uses: (args) =>
        as('read', hasFlag(args, '-f --from-file') ? args.operands : inputs({ ...args, flags: [] })),
      unsafe: '-f -L --from-file',
      changes: ({ operands }) =>
        operands.some((word) => /(?<![.\w])(env|import|include)\b|\$ENV/.test(word.text))
          ? 'anything'
          : 'nothing',
    },
    mkdir: writer('write', '-m --mode'),
    touch: writer('write', '-d -t -r'),
    tee: writer('write'),
    'rm rmdir unlink': writer('remove'),
    cp: copier(false),
    mv: copier(true),
    'ln install rsync scp': unpredictable(copier(false)),
    'truncate shred': unpredictable(writer('write', '-s -n')),
    'chmod chown': unpredictable({ uses: ({ operands }) => as('write', operands.slice(1)) }),
    'less more bat xxd zcat source .': unpredictable(reader()),
    'awk gawk yq': unpredictable(scripted),
    dd: unpredictable({
      uses: ({ operands }) =>
        operands.flatMap((word) => {
          const [, direction, file] = /^([io])f=(.*)/s.exec(word.text) ?? [];
          return file ? as(direction === 'i' ? 'read' : 'write', [{ ...word, text: file }]) : [];
        }),
    }),
  }).flatMap(([names, program]) => names.split(' ').map((name) => [name, program] as const)),
);

const ASKS_VERSION = /^(node|npm|python3?|ruby|java|gcc|clang|make|git|bash) --version$/;

/** Gives nothing for a program that is not known. */
export function effectsOf(words: readonly Word[]): Effects | undefined {
  const name = programName(words[0]);
  const rest = words.slice(1);
  if (ASKS_VERSION.test(words.map((word) => word.text).join(' '))) return { changes: 'nothing', uses: [] };

  const program = PROGRAMS.get(name);
  const effects =
    name === 'git'
      ? gitEffects(rest)
      : name === 'find'
        ? findEffects(rest)
        : program && describe(program, rest);
  if (!effects) return undefined;
  // A word that is known only at run time may turn out to be any flag, or several.
  const flagsMatter = !program || program.unsafe !== undefined || program.changes !== undefined;
  const mayHideFlags = flagsMatter && rest.some((word) => word.dynamic || /^[-*?[]/.test(word.glob ?? ''));
  return isSystemProgram(words[0]) && !mayHideFlags ? effects : { ...effects, changes: 'anything' };
}

function describe(program: Program, words: Word[]): Effects {
  const args = splitArguments(words, program.valued);
  const unsafe = program.unsafe !== undefined && hasFlag(args, program.unsafe);
  return { changes: unsafe ? 'anything' : (program.changes?.(args) ?? 'nothing'), uses: program.uses(args) };
}

function findEffects(words: Word[]): Effects {
  const rest = words.filter((word) => !/^(-[HLPEXdsx]|--)$/.test(word.text));
  const end = rest.findIndex((word) => /^[-(!]/.test(word.text));
  const acts = words.some((word) => /^-(exec|ok|delete|fprint|fls|files0)/.test(word.text));
  return {
    changes: acts ? 'anything' : 'nothing',
    uses: as('list', orHere(rest.slice(0, end < 0 ? undefined : end))),
  };
}
