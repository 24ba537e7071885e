import type { Effects, FileUse } from './programs.ts';
import { flagValues, hasFlag, literal, splitArguments, type Arguments, type Word } from './words.ts';

const GLOBAL_VALUED = '-C -c --git-dir --work-tree --namespace --config-env';
const SHOWS_CONTENTS = /^(diff|show|log|blame|annotate|grep|cat-file|diff-tree|whatchanged)$/;
const SHOWS_NAMES =
  /^(status|ls-files|ls-tree|rev-parse|rev-list|describe|shortlog|merge-base|name-rev|show-ref|for-each-ref|count-objects|check-ignore|cherry|version)$/;
const UNSAFE =
  '--output --ext-diff --textconv --filters --open-files-in-pager -O --contents --show-signature --help';
const LISTING_FLAGS =
  /^(-[arvln\d]|--(all|remotes|verbose|list|show-current|contains|merged|no-merged|sort|format|points-at|no-color))$/;

/** The subcommand and what follows it, past options such as `-C dir`. */
export function splitGit(words: readonly Word[]): { global: Arguments; subcommand: string; args: Arguments } {
  const global = splitArguments(words, GLOBAL_VALUED, true);
  const [subcommand, ...rest] = global.operands;
  const valued = subcommand?.text === 'grep' ? '-e -f -A -B -C' : '-S -G -L --grep --author --since --until';
  return { global, subcommand: subcommand?.text ?? '', args: splitArguments(rest, valued) };
}

/** Where `-C` takes it. */
export function gitDirectory(words: readonly Word[]): string {
  const steps = flagValues(splitGit(words).global, '-C').map((word) => word.text);
  return steps.reduce((from, step) => (/^([a-z]:)?[\\/]/i.test(step) ? step : `${from}/${step}`), '.');
}

export function gitEffects(words: readonly Word[]): Effects | undefined {
  const { global, subcommand, args } = splitGit(words);
  if (!onlyLooks(subcommand, args)) return undefined;
  const directory = gitDirectory(words);
  const at = (word: Word): Word => {
    // `HEAD:.env` and `1,5:.env` name a file too.
    const text = word.text.replace(/^(?![a-z]:[\\/])[^:]*:(\d:)?/i, '');
    return { ...word, glob: undefined, text: /^([a-z]:)?[\\/]/i.test(text) ? text : `${directory}/${text}` };
  };
  const uses: FileUse[] = [{ kind: 'list', path: literal(directory) }];
  if (SHOWS_CONTENTS.test(subcommand)) {
    const searches = subcommand === 'grep';
    const named = [
      ...args.operands.slice(searches && !hasFlag(args, '-e -f') ? 1 : 0),
      ...flagValues(args, '-L -f'),
    ];
    const skipsIgnored = !hasFlag(args, '--no-index --no-exclude-standard');
    const descent = searches || !skipsIgnored ? { skipsIgnored } : undefined;
    if (searches && named.length === 0) named.push(literal('.'));
    uses.push(...named.map((word): FileUse => ({ kind: 'read', path: at(word), descent })));
  }
  const plain = global.flags.every(({ name }) => /^(-C|-P|--no-pager|--no-optional-locks)$/.test(name));
  return { changes: plain && !hasFlag(args, UNSAFE) ? 'nothing' : 'anything', uses };
}

function onlyLooks(subcommand: string, args: Arguments): boolean {
  const first = args.operands[0]?.text;
  switch (subcommand) {
    case 'branch':
    case 'tag':
      return (
        args.flags.every(({ name }) => LISTING_FLAGS.test(name)) &&
        (first === undefined || hasFlag(args, '-l --list --contains --merged --no-merged --points-at'))
      );
    case 'remote':
      return first === undefined || first === 'get-url';
    case 'stash':
    case 'worktree':
      return first === 'list' && args.flags.every(({ name }) => name === '--porcelain');
    case 'reflog':
      return first === undefined || first === 'show';
    case 'config':
      return (
        args.operands.length === 1 &&
        /^(user\.(name|email)|core\.\w+)$/.test(first ?? '') &&
        args.flags.every(({ name }) => name === '--get')
      );
    default:
      return SHOWS_CONTENTS.test(subcommand) || SHOWS_NAMES.test(subcommand);
  }
}
