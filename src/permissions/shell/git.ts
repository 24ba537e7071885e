import { as, nothingIf, orHere, type Effects, type FileUse } from './program.ts';
import { flagValues, hasFlag, literal, splitArguments, texts, type Arguments, type Word } from './words.ts';

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env';
const VALUED: Record<string, string> = {
  grep: '-e -f -m -A -B -C',
  branch: '--sort --format',
  tag: '--sort --format',
  restore: '-s --source',
};
const LOG_VALUED = '-S -G -L --grep --author --since --until';

const SHOWS_CONTENTS =
  /^(diff(-tree|-index|-files)?|range-diff|show|log|blame|annotate|grep|cat-file|whatchanged)$/;
const SHOWS_NAMES =
  /^(status|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|merge-base|name-rev|show-ref|show-branch|for-each-ref|count-objects|check-ignore|check-attr|cherry|version)$/;
const UNSAFE =
  '--output --ext-diff --textconv --filters --open-files-in-pager -O --contents --show-signature --help';
const EXCLUSION = /^:([!^]|\(exclude)/;
const LISTING_FLAGS =
  /^(-[arvln\d]|--(all|remotes|verbose|list|show-current|contains|merged|no-merged|sort|format|points-at|no-color))$/;

interface GitCall {
  global: Arguments;
  subcommand: string;
  /** What follows the subcommand. */
  rest: Word[];
  args: Arguments;
}

/** Finds the subcommand past options such as `-C dir`. */
export function splitGit(words: readonly Word[]): GitCall {
  const global = splitArguments(words, GLOBAL_VALUED, true);
  const [first, ...rest] = global.operands;
  const subcommand = first?.text ?? '';
  const valued = Object.hasOwn(VALUED, subcommand) ? VALUED[subcommand] : LOG_VALUED;
  return { global, subcommand, rest, args: splitArguments(rest, valued) };
}

/** Where `-C` takes it. */
export function gitDirectory(words: readonly Word[]): string {
  return texts(flagValues(splitGit(words).global, '-C')).reduce(joined, '.');
}

const joined = (folder: string, name: string) => (/^([a-z]:)?[\\/]/i.test(name) ? name : `${folder}/${name}`);

export function gitEffects(words: readonly Word[]): Effects | undefined {
  const call = splitGit(words);
  const directory = gitDirectory(words);
  const located = (use: FileUse): FileUse => {
    // `HEAD:.env` and `1,5:.env` name a file too.
    const name = use.path.text.replace(/^(?![a-z]:[\\/]).*:/is, '');
    return {
      ...use,
      path: { ...use.path, glob: undefined, oneOf: undefined, text: joined(directory, name) },
    };
  };
  if (!onlyLooks(call)) {
    const uses = as('write', overwritten(call)).map(located);
    return uses.length > 0 ? { changes: 'anything', uses } : undefined;
  }
  const isPlain = call.global.flags.every(
    ({ name, value }) =>
      /^(-C|-P|--no-pager|--no-optional-locks)$/.test(name) ||
      (name === '-c' && /^(color\.\w+|core\.quotepath)=\w+$/i.test(value?.text ?? '')),
  );
  return {
    changes: nothingIf(isPlain && !hasFlag(call.args, UNSAFE)),
    uses: [...as('list', [literal(directory)]), ...shown(call).map(located)],
  };
}

function shown({ subcommand, args }: GitCall): FileUse[] {
  if (!SHOWS_CONTENTS.test(subcommand)) return [];
  const searches = subcommand === 'grep';
  const named = [
    ...args.operands.slice(searches && !hasFlag(args, '-e -f') ? 1 : 0),
    ...flagValues(args, '-L -f'),
  ].filter(({ text }) => !EXCLUSION.test(text));
  const skipsIgnored = !hasFlag(args, '--no-index --no-exclude-standard');
  return as(
    'read',
    searches ? orHere(named) : named,
    searches || !skipsIgnored ? { skipsIgnored } : undefined,
  );
}

/** The working files that it names in order to change them. */
function overwritten({ subcommand, rest, args }: GitCall): Word[] {
  if (subcommand === 'checkout')
    return texts(rest).includes('--') ? rest.slice(texts(rest).indexOf('--') + 1) : [];
  const onlyIndex = hasFlag(args, '--cached --staged -S') && !hasFlag(args, '--worktree -W');
  return /^(rm|mv|restore)$/.test(subcommand) && !onlyIndex ? args.operands : [];
}

export function onlyLooks({ subcommand, rest, args }: GitCall): boolean {
  const operands = texts(args.operands);
  const hasOnlyFlags = (allowed: RegExp) => args.flags.every(({ name }) => allowed.test(name));
  // After a flag or `--`, the same word would be a message or a path.
  const action = rest[0]?.text ?? '';
  switch (subcommand) {
    case 'branch':
    case 'tag':
      return (
        hasOnlyFlags(LISTING_FLAGS) &&
        (operands.length === 0 || hasFlag(args, '-l --list --contains --merged --no-merged --points-at'))
      );
    case 'remote':
      return operands.length === 0 || action === 'get-url';
    case 'stash':
    case 'worktree':
      return action === 'list' || action === 'show';
    case 'submodule':
      return action === 'status';
    case 'reflog':
      return action === 'show' || operands.every((operand) => /^(\d+|HEAD)$/.test(operand));
    case 'symbolic-ref':
      return operands.length === 1 && hasOnlyFlags(/^(-q|--quiet|--short)$/);
    case 'config':
      return (
        operands.length === 1 &&
        /^(user\.(name|email)|core\.\w+|remote\.\w+\.url|init\.defaultBranch)$/i.test(operands[0] ?? '') &&
        hasOnlyFlags(/^--(get|global|local)$/)
      );
    default:
      return SHOWS_CONTENTS.test(subcommand) || SHOWS_NAMES.test(subcommand);
  }
}
