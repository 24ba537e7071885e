// Programs that go down folders to search them.
import { as, inputs, nothingIf, orHere, scriptFiles, type Effects, type Program } from './program.ts';
import { flagValues, hasFlag, texts, type Word } from './words.ts';

const VALUED_IN_BOTH =
  '-e -f -m -d -A -B -C --regexp --file --max-count --context --after-context --before-context';

export const grep: Program = {
  valued: `${VALUED_IN_BOTH} -D --include --exclude --exclude-dir --exclude-from --binary-files --directories --devices --label --group-separator`,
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

/** What a glob asks of a file's own name. A slash inside braces or brackets makes that any name. */
const namePattern = (glob: string) =>
  /\{[^}]*\/|\[[^\]]*\//.test(glob) ? '*' : glob.replace(/.*\//s, '') || '*';

export const ripgrep: Program = {
  valued: `${VALUED_IN_BOTH} -g -t -T -M -j -r -E --glob --iglob --type --type-not --type-add --max-depth --max-columns --max-filesize --replace --sort --sortr --color --colors --threads --encoding --engine --ignore-file --context-separator`,
  unsafe: '--pre --hostname-bin -z --search-zip -L --follow',
  uses(args) {
    if (args.flags.some(({ name }) => name === '--files')) return as('list', orHere(args.operands));
    const globs = texts(flagValues(args, '-g --glob --iglob'));
    const wanted = globs.filter((glob) => !glob.startsWith('!'));
    const widened =
      wanted.length > 0 ||
      args.flags.some(({ name }) => /^(-[u.]|--(hidden|unrestricted|no-ignore.*))$/.test(name));
    const except = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
    const descent = {
      skipsHidden: !widened,
      skipsIgnored: !widened,
      only: args.flags.some(({ name }) => /^--(iglob|glob-case-insensitive)$/.test(name))
        ? []
        : wanted.map(namePattern),
      except,
      exceptFolders: except,
    };
    return [...scriptFiles(args), ...as('read', orHere(inputs(args)), descent)];
  },
};

export function findEffects(words: Word[]): Effects {
  const rest = words.filter((word) => !/^(-[HLPEXdsx]|--)$/.test(word.text));
  const end = rest.findIndex((word) => /^[-(!]/.test(word.text));
  const has = (action: RegExp) => words.some((word) => action.test(word.text));
  return {
    changes: nothingIf(!has(/^-((exec|ok)(dir)?$|delete|fprint|fls|files0)/)),
    uses: as(has(/^-delete$/) ? 'remove' : 'list', orHere(rest.slice(0, end < 0 ? undefined : end))),
  };
}
