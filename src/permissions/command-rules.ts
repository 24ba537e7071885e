// Matching Bash rules. An allow rule is read narrowly and a deny or ask rule widely.
import { matchesWildcard } from '../customize/wildcard.ts';
import { matchesPrefixRule } from './rule-book.ts';
import type { Invocation } from './shell/script.ts';
import { programName, type Word } from './shell/words.ts';

/** Other spellings of the flags and subcommands that people most often forbid. */
const SYNONYMS = new Map<string, Record<string, string>>([
  ['rm', { '-R': '-r', '--recursive': '-r', '--force': '-f' }],
  ['git', { '--force': '-f', '--force-with-lease': '-f', '--delete': '-d' }],
  ['chmod', { '--recursive': '-R' }],
  ['chown', { '--recursive': '-R' }],
  [
    'npm',
    {
      i: 'install',
      add: 'install',
      rm: 'uninstall',
      remove: 'uninstall',
      'run-script': 'run',
      '--global': '-g',
    },
  ],
]);

/** These take a subcommand, which makes a prefix worth remembering. */
const HAS_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|bun|cargo|go|make|just|dotnet|mvn|gradle|gradlew|pip3?|uv|poetry|bundle|composer|rake|swift|npx|bunx|docker|gh)$/;
/** With these, what matters comes one word later. */
const NAMES_A_TARGET = /^(run|run-script|exec|dlx|compose|pr|issue)$/;
/** A prefix of these would allow anything at all, or much that cannot be undone. */
const TOO_BROAD =
  /^(git (push|reset|clean|checkout|restore|config|rebase|branch|stash|submodule|bisect)|docker (run|exec|rm|compose (run|exec|down))|gh (api|repo|release|secret|auth)|(go|cargo|bun) run|\S+( \S+)? (node|tsx|python3?|bash|sh))\b/;
const INTERPRETERS = /^(python[\d.]*|node|deno|ruby|perl|php|(ba|z|da)?sh|psql|mysql|sqlite3)$/;
const CHECKERS =
  /^(pytest|jest|vitest|mocha|tsc|eslint|oxlint|prettier|ruff|mypy|black|rspec|phpunit|shellcheck|mkdir|touch)$/;

const typed = (words: readonly Word[]) => words.map((word) => word.source);
const unquoted = (words: readonly Word[]) =>
  words.map((word) => (/\s/.test(word.text) ? word.source : word.text));

export function spell({ assignments, words }: Invocation): string {
  return [...assignments, ...typed(words)].join(' ');
}

export function isExactly(specifier: string, command: string): boolean {
  return specifier.replaceAll('\\*', '*') === command.trim();
}

export function allowsInvocation(specifier: string, invocation: Invocation): boolean {
  const { words, assignments, approval } = invocation;
  if (isExactly(specifier, spell(invocation))) return true;
  if (approval === 'exact' || words[0]?.dynamic) return false;
  // Assignments must be spelled out by the rule: a star after `A=1` must not swallow the program.
  const written = specifier.split(' ', assignments.length);
  if (
    !assignments.every(
      (assignment, i) =>
        matchesWildcard(written[i]?.replace(/:\*$/, '') ?? '', assignment) && written[i]?.includes('='),
    )
  )
    return false;
  const rest = specifier.split(' ').slice(assignments.length).join(' ');
  if (assignments.length > 0 && rest.startsWith('*')) return false;
  return [typed(words), unquoted(words)].some((spelling) => matchesPrefixRule(rest, spelling.join(' ')));
}

export function restrictsInvocation(specifier: string, invocation: Invocation): boolean | 'maybe' {
  const [program, ...args] = invocation.words;
  if (!program) return false;
  const name = programName(program);
  const texts = args.map((word) => word.text);
  const spellings = [
    spell(invocation),
    typed(invocation.words).join(' '),
    [program.text, ...texts].join(' '),
    [name, ...texts].join(' '),
  ];
  if (spellings.some((spelling) => matchesPrefixRule(specifier, spelling))) return true;
  if (program.glob || (program.dynamic && /[$`]/.test(name))) return 'maybe';

  const [ruleProgram = '', ...ruleArgs] = specifier.replace(/:\*$/, ' *').replace(/["']/g, '').split(/\s+/);
  if (programName({ ...program, text: ruleProgram }) !== name.replace(/@.*/, '')) return false;
  const open = specifier.endsWith('*');
  if (ruleArgs.at(-1) === '*') ruleArgs.pop();
  const synonyms = new Map(Object.entries(SYNONYMS.get(name) ?? {}));
  const canonical = (token: string) => synonyms.get(token) ?? token;
  const flagsIn = (tokens: string[]) =>
    tokens
      .filter(isFlag)
      .flatMap((flag) =>
        /^-[a-z]+$/i.test(flag)
          ? (flag.match(/\w/g)?.map((letter) => `-${letter}`) ?? [])
          : [flag, flag.replace(/=.*/, '')],
      )
      .map(canonical);
  const present = flagsIn(texts);
  if (name === 'git' && texts.includes('push') && texts.some((text) => text.startsWith('+')))
    present.push('-f');
  const wanted = flagsIn(ruleArgs.map((token) => token.replace(/^(-[a-z]+|--force)\*$/i, '$1')));
  if (!wanted.every((flag) => present.some((given) => matchesWildcard(flag, given)))) return false;

  /** Whether the rule's operands lead the command's. A word after a flag may be that flag's value. */
  const operands = ruleArgs.filter((token) => !isFlag(token)).map(canonical);
  let [matched, verdict]: [number, true | 'maybe'] = [0, true];
  for (const [i, word] of args.entries()) {
    if (isFlag(word.text)) continue;
    const next = operands[matched];
    if (next !== undefined && matchesWildcard(next, canonical(word.text))) matched++;
    else if (next === undefined && open) break;
    else if (
      /^-[^=]+$/.test(texts[i - 1] ?? '') &&
      ((matched === 0 && next !== undefined) || i < args.length - 1)
    )
      continue;
    else if (next !== undefined && word.dynamic && /^[$`]/.test(word.text))
      [matched, verdict] = [operands.length, 'maybe'];
    else return false;
  }
  return matched === operands.length && verdict;
}

const isFlag = (text: string) => /^-./.test(text);

/** The rule that "always" would save. */
export function ruleForInvocation(invocation: Invocation): string | undefined {
  const { words, assignments, approval } = invocation;
  const name = programName(words[0]);
  const length = CHECKERS.test(name)
    ? 1
    : !HAS_SUBCOMMANDS.test(name)
      ? 0
      : NAMES_A_TARGET.test(words[1]?.text ?? '')
        ? 3
        : 2;
  const prefix = typed(words.slice(0, length));
  const isPlain = prefix.length === length && prefix.every((word) => /^[\w./@][\w./:@-]*$/.test(word));
  if (
    length > 0 &&
    isPlain &&
    approval === 'rule' &&
    assignments.length === 0 &&
    !TOO_BROAD.test(prefix.join(' '))
  ) {
    return `Bash(${prefix.join(' ')}:*)`;
  }
  // The same words could do something else next time.
  const runsInput = INTERPRETERS.test(name) && words.slice(1).every((word) => word.text.startsWith('-'));
  if (runsInput || words.some((word) => word.dynamic) || name === ':') return undefined;
  const command = spell(invocation);
  return command.length > 200 || /\n|\\\*/.test(command)
    ? undefined
    : `Bash(${command.replaceAll('*', '\\*')})`;
}
