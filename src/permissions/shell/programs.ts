// What well-known programs do with their arguments.
import { gitEffects } from './git.ts';
import { as, nothingIf, orHere, type Effects, type FileUse, type Program } from './program.ts';
import { awk, jq, perl, sed, yq } from './scripted.ts';
import { findEffects, grep, ripgrep } from './searchers.ts';
import { isHarmlessVariable } from './variables.ts';
import {
  flagValues,
  hasFlag,
  isSystemProgram,
  literal,
  programName,
  splitArguments,
  texts,
} from './words.ts';
import type { Word } from './words.ts';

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
  changes: ({ operands }) => nothingIf(operands.length <= 1 && !operands[0]?.glob),
});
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
const downloader = (output: string, valued: string) =>
  unpredictable({ valued: `${output} ${valued}`, uses: (args) => as('write', flagValues(args, output)) });

const PROGRAMS = new Map(
  Object.entries<Program>({
    'echo true false : pwd whoami id uname basename dirname seq sleep tr which type nproc uptime expr exit':
      {},
    printf: { unsafe: '-v', flagsFirst: true },
    test: { unsafe: '-v' },
    read: {
      valued: '-d',
      changes: ({ flags, operands }) =>
        nothingIf(
          flags.every(({ name }) => name === '-r' || name === '-d') &&
            operands.every((word) => isHarmlessVariable(word.source)),
        ),
    },
    set: {
      changes: ({ flags, operands }) =>
        nothingIf(
          /^(-[euxo])+(pipefail)?$/.test([...flags.map(({ name }) => name), ...texts(operands)].join('')),
        ),
    },
    command: { changes: (args) => nothingIf(hasFlag(args, '-v -V')) },
    hostname: { changes: ({ flags, operands }) => nothingIf(flags.length + operands.length === 0) },
    date: {
      valued: '-d -r -I --date',
      unsafe: '-s -f --set --file',
      changes: ({ operands }) => nothingIf(operands.every((word) => word.text.startsWith('+'))),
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
    'cat tac nl rev od hexdump strings cmp comm fold expand cksum md5sum sha1sum sha256sum sha512sum shasum':
      reader(),
    'head tail': reader('-n -c --lines --bytes'),
    cut: reader('-d -f -c -b --delimiter --fields'),
    paste: reader('-d'),
    column: reader('-s'),
    base64: reader('-w', '-o --output'),
    sort: {
      valued: '-k -t -S -o --output',
      unsafe: '-o -T --output --compress-program --files0-from --temporary-directory',
      uses: (args) => [...as('read', args.operands), ...as('write', flagValues(args, '-o --output'))],
    },
    diff: {
      valued: '-U -x',
      unsafe: '-l --paginate',
      uses: (args) => as('read', [...args.operands, ...flagValues(args, '--from-file --to-file')], {}),
    },
    uniq: filter('-f -s -w'),
    xxd: {
      ...filter('-l -s -c -g -o'),
      // It has no bundles: `-ps` is one flag.
      respell: (words) => words.filter((word) => !/^-[^-\dlscgo]\w/.test(word.text)),
    },
    'grep egrep fgrep': grep,
    rg: ripgrep,
    'awk gawk': awk,
    sed,
    jq,
    yq,
    perl,
    mkdir: writer('write', '-m --mode'),
    touch: writer('write', '-d -t -r'),
    tee: writer('write'),
    'rm rmdir unlink': writer('remove'),
    cp: copier(false),
    mv: copier(true),
    'ln install rsync scp': unpredictable(copier(false)),
    'truncate shred': unpredictable(writer('write', '-s -n')),
    // A mode such as `-x` passes for a flag.
    'chmod chown': unpredictable({
      uses: (args) => as('write', args.operands.slice(hasFlag(args, '-r -w -x') ? 0 : 1)),
    }),
    'less more bat zcat source .': unpredictable(reader()),
    curl: downloader('-o --output', '-A -b -c -d -e -F -H -T -u -w -X'),
    wget: downloader('-O --output-document', '-P -U'),
    dd: unpredictable({
      uses: ({ operands }) =>
        operands.flatMap((word) => {
          const [, direction, file] = /^([io])f=(.*)/s.exec(word.text) ?? [];
          return file ? as(direction === 'i' ? 'read' : 'write', [{ ...word, text: file }]) : [];
        }),
    }),
  }).flatMap(([names, program]) => names.split(' ').map((name) => [name, program] as const)),
);

const ASKS_VERSION =
  /^((node|npm|python3?|ruby|java|gcc|clang|make|git|bash) --version|(node|npm|ruby) -v|python3? -V|java -version)$/;

/** Gives nothing for a program that is not known. */
export function effectsOf(words: readonly Word[]): Effects | undefined {
  if (ASKS_VERSION.test(texts(words).join(' '))) return { changes: 'nothing', uses: [] };
  const name = programName(words[0]);
  const rest = words.slice(1);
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
  const possibleFlags = program?.flagsFirst ? rest.slice(0, 1) : rest;
  const mayHideFlags =
    flagsMatter && possibleFlags.some((word) => word.dynamic || /^[-*?[]/.test(word.glob ?? ''));
  return isSystemProgram(words[0]) && !mayHideFlags ? effects : { ...effects, changes: 'anything' };
}

function describe(program: Program, words: Word[]): Effects {
  const args = splitArguments(program.respell?.(words) ?? words, program.valued, program.flagsFirst);
  const unsafe = program.unsafe !== undefined && hasFlag(args, program.unsafe);
  const changes = unsafe ? 'anything' : (program.changes?.(args) ?? 'nothing');
  const uses = program.uses?.(args) ?? [];
  if (!program.uses || changes !== 'nothing') return { changes, uses };
  // Outside quotes, a pattern or a flag's value may fall into several words, and the later ones name files.
  const loose = words.filter(
    (word) => word.dynamic && !word.source.endsWith('"') && !uses.some((use) => use.path === word),
  );
  return { changes, uses: [...uses, ...as('read', loose)] };
}
