// Matching deny and ask rules for Bash. They are read widely: for what they mean, however a command spells it.
import { matchesWildcard } from '../customize/wildcard.ts';
import { isExactly, spell } from './command-rules.ts';
import { matchesPrefixRule } from './rule-book.ts';
import type { Invocation } from './shell/script.ts';
import { literal, programName, texts, type Word } from './shell/words.ts';

/** Other spellings of the flags and subcommands that people most often forbid, by program or by subcommand. */
const SYNONYMS: Record<string, Record<string, string>> = {
  rm: { '-R': '-r', '--recursive': '-r', '--force': '-f' },
  git: { '--force': '-f', '--force-with-lease': '-f', '--delete': '-d' },
  'git add': { '--all': '-A' },
  'git branch': { '-D': '-d -f' },
  'git commit': { '--no-verify': '-n', '--all': '-a' },
  chmod: { '--recursive': '-R' },
  chown: { '--recursive': '-R' },
  npm: {
    i: 'install',
    add: 'install',
    rm: 'uninstall',
    remove: 'uninstall',
    'run-script': 'run',
    '--global': '-g',
  },
};

/** These run a script or an installed program by its bare name, unless they have a subcommand of that name. */
const RUNS_BY_NAME = /^(pnpm|yarn|bun)$/;
const OWN_SUBCOMMANDS = /^(rm|install|link|unlink|patch|env|ls|test)$/;

const isFlag = (text: string) => /^-./.test(text);
/** `pip` for `pip3`, and `prisma` for `prisma@5`. */
const withoutVersion = (program: Word) => programName(program).replace(/@.*|(?<=^(python|pip))[\d.]+$/, '');

/** For a rule that reaches over more than one program's words, such as `curl * | sh` or `*DROP TABLE*`. */
export function restrictsLine(specifier: string, command: string): boolean {
  if (isExactly(specifier, command)) return true;
  if (specifier.startsWith('*')) return matchesPrefixRule(specifier, command.trim());
  const anywhere = `* ${specifier}${specifier.endsWith('*') ? '' : ' *'}`;
  return /\s[|&<>]/.test(specifier) && matchesPrefixRule(anywhere, ` ${command.replaceAll('\n', ' ')}`);
}

export function restrictsInvocation(specifier: string, invocation: Invocation): boolean | 'maybe' {
  const [program, ...args] = invocation.words;
  if (!program) return false;
  const name = programName(program);
  const spellings = [
    spell(invocation),
    spell({ ...invocation, assignments: [] }),
    texts(invocation.words).join(' '),
    [name, ...texts(args)].join(' '),
  ];
  // `npm run deploy:*` is also how one would write the scripts whose names start with `deploy:`.
  const matches = (spelling: string) =>
    matchesPrefixRule(specifier, spelling) || matchesWildcard(specifier, spelling);
  if (spellings.some(matches)) return true;
  if (program.glob || (program.dynamic && /[$`]/.test(name))) return 'maybe';

  const [ruleProgram = '', ...ruleArgs] = specifier.replace(/:\*$/, ' *').replace(/["']/g, '').split(/\s+/);
  if (ruleArgs.at(-1) === '*') ruleArgs.pop();
  const rule = { name: withoutVersion(literal(ruleProgram)), args: ruleArgs, open: specifier.endsWith('*') };
  if (rule.name === withoutVersion(program)) return meansTheSame(rule, args);
  const at = RUNS_BY_NAME.test(name) && !OWN_SUBCOMMANDS.test(rule.name) ? args.findIndex(leads) : -1;
  return args[at]?.text === rule.name && meansTheSame(rule, args.slice(at + 1));
}

/** Neither a flag, nor a word that only says what would be understood without it. */
const leads = ({ text }: Word) => !isFlag(text) && text !== 'run';

interface SplitRule {
  name: string;
  args: string[];
  /** It ends in a star. */
  open: boolean;
}

function meansTheSame({ name, args: ruleArgs, open }: SplitRule, args: Word[]): boolean | 'maybe' {
  const subcommand = ruleArgs.find((token) => !isFlag(token));
  const synonyms = new Map(Object.entries({ ...SYNONYMS[name], ...SYNONYMS[`${name} ${subcommand}`] }));
  const canonical = (token: string) => synonyms.get(token) ?? token;
  const flagsIn = (tokens: string[]) =>
    tokens
      .filter(isFlag)
      .flatMap((flag) =>
        /^-[a-z]+$/i.test(flag)
          ? Array.from(flag.slice(1), (letter) => `-${letter}`)
          : [flag, flag.replace(/=.*/, '')],
      )
      .flatMap((flag) => canonical(flag).split(' '));

  const present = flagsIn(texts(args));
  if (name === 'git' && subcommand === 'push' && args.some(({ text }) => text.startsWith('+')))
    present.push('-f');
  const wanted = flagsIn(ruleArgs.map((token) => token.replace(/^(-[a-z]+|--force)\*$/i, '$1')));
  if (!wanted.every((flag) => present.some((given) => matchesWildcard(flag, given)))) return false;

  // `cargo +nightly publish` is `cargo publish`, and `yarn run deploy` is `yarn deploy`.
  const counts = (text: string) =>
    !(name === 'cargo' && text.startsWith('+')) && !(RUNS_BY_NAME.test(name) && text === 'run');
  const operands = ruleArgs.filter((token) => !isFlag(token) && counts(token)).map(canonical);
  const given = args
    .filter(({ text }) => counts(text))
    .map((word) => ({ ...word, text: canonical(word.text) }));
  // Each of make's targets runs, wherever it stands.
  const isTarget = (operand: string) => given.some(({ text }) => matchesWildcard(operand, text));
  if (name === 'make' && operands.length > 0 && operands.every(isTarget)) return true;
  return startsWith(given, operands, open);
}

/** Whether `operands` lead those among `args`. A word after a flag may be that flag's value. */
function startsWith(args: Word[], operands: string[], open: boolean): boolean | 'maybe' {
  let matched = 0;
  let verdict: true | 'maybe' = true;
  for (const [at, word] of args.entries()) {
    if (isFlag(word.text)) continue;
    const next = operands[matched];
    const followsFlag = /^-[^=]+$/.test(args[at - 1]?.text ?? '');
    if (next === undefined && open) break;
    if (next !== undefined && matchesWildcard(next, word.text)) matched++;
    else if (followsFlag && ((matched === 0 && next !== undefined) || at < args.length - 1)) continue;
    else if (next !== undefined && word.dynamic && /^[$`]/.test(word.text))
      [matched, verdict] = [operands.length, 'maybe'];
    else return false;
  }
  return matched === operands.length && verdict;
}
