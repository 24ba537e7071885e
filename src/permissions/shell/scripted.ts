// Programs that run a script over files. One is read-only only if its script plainly is.
import { as, inputs, nothingIf, scriptFiles, type Program } from './program.ts';
import { flagValues, hasFlag, literal, type Arguments } from './words.ts';

const filesOf = (args: Arguments) => [
  ...scriptFiles(args),
  ...as(hasFlag(args, '-i -I --in-place --inplace') ? 'write' : 'read', inputs(args)),
];

const BRACKETS = String.raw`\[(?!\^?\])(?:\[:\w+:\]|[^\]\n[])+\]`;
const SED_ADDRESS = String.raw`(?:\d+|\$|/(?:[^/\\\n[]|\\.|${BRACKETS})*/)`;
const SED_SUBSTITUTE = String.raw`s([/|#,@:])(?:(?!\1)[^\\\n[]|\\.|${BRACKETS})*\1(?:(?!\1)[^\\\n]|\\.)*\1[gipI\d]*`;
/** Only printing, deleting and substituting: sed's other commands can write files and run programs. */
const PLAIN_SED = new RegExp(
  String.raw`^(?: *(?:${SED_ADDRESS}(?:,(?:${SED_ADDRESS}|\+\d+))?!? *)?(?:\{|(?:[pdq=}]|${SED_SUBSTITUTE}) *(?:;|$|(?=\}))))+$`,
);

export const sed: Program = {
  valued: '-e -f --expression --file',
  // The ending of a backup is part of the flag or, on macOS, the empty word after it.
  respell: (words) =>
    words.flatMap((word, at) => {
      if (word.text === '' && words[at - 1]?.text === '-i') return [];
      return /^-i\.\w+$/.test(word.text) ? literal('-i') : word;
    }),
  uses: filesOf,
  changes(args) {
    const given = flagValues(args, '-e --expression');
    const scripts = given.length > 0 ? given : args.operands.slice(0, 1);
    const isPlain =
      args.flags.every(({ name }) => /^(-[nErsuzei]|--expression)$/.test(name)) &&
      scripts.every((script) => !script.glob && PLAIN_SED.test(script.text));
    return isPlain && hasFlag(args, '-i') ? 'files' : nothingIf(isPlain);
  },
};

/** All that lets awk run a program, open a file or see the environment. Only a `print` can be redirected. */
const AWK_REACHES_OUT = /system|getline|ENVIRON|ARG[CV]|SYMTAB|@|\\\r?\n|print.*[>|]/s;

export const awk: Program = {
  valued: '-f -F -v -e -i',
  uses: filesOf,
  changes: ({ flags, operands: [script] }) =>
    nothingIf(
      flags.every(({ name }) => name === '-F' || name === '-v') &&
        script !== undefined &&
        !script.glob &&
        !AWK_REACHES_OUT.test(script.text),
    ),
};

export const jq: Program = {
  unsafe: '-f -L --from-file',
  uses: (args) =>
    as('read', hasFlag(args, '-f --from-file') ? args.operands : inputs({ ...args, flags: [] })),
  changes: ({ operands }) =>
    nothingIf(!operands.some((word) => /(?<![.\w])(env|import|include)\b|\$ENV/.test(word.text))),
};

export const yq: Program = { uses: filesOf, changes: () => 'anything' };

export const perl: Program = {
  valued: '-e -I -M',
  uses: (args) => (hasFlag(args, '-i') ? as('write', inputs(args)) : []),
  changes: () => 'anything',
};
